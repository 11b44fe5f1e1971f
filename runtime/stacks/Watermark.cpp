#include "stacks/Watermark.h"

#include "arch/Stubs.h"
#include "base/Assert.h"
#include "walker/CodeMap.h"

#include <mutex>
#include <unordered_map>
#include <vector>

#include <unwind.h>

namespace stillpoint::watermark {

#ifdef __ELF__

namespace {

uintptr_t trampoline(size_t Index) {
  return reinterpret_cast<uintptr_t>(&still_trampolines) +
         (Index * STILL_TRAMPOLINE_BYTES);
}

/// Behind Lock, since workers mark different stacks at once.
struct Trampolines {
  std::mutex Lock;
  std::unordered_map<uintptr_t, size_t> BySite;
  std::vector<size_t> Freed;
};

Trampolines &trampolines() {
  static auto *Pool = new Trampolines;
  return *Pool;
}

} // namespace

void mark(uintptr_t *Slot, const walker::Descriptor &Frame) {
  if (!Slot || Frame.Flags & walker::Descriptor::IsAlias)
    return;
  const uintptr_t Site = Frame.Rest->ReturnAddress;
  STILL_ASSERT(*Slot == Site, "the slot holds the frame's return address");
  Trampolines &Pool = trampolines();
  std::scoped_lock Guard(Pool.Lock);
  auto Known = Pool.BySite.find(Site);
  if (Known == Pool.BySite.end()) {
    size_t Index = Pool.BySite.size();
    if (!Pool.Freed.empty()) {
      Index = Pool.Freed.back();
      Pool.Freed.pop_back();
    } else if (Index == STILL_TRAMPOLINE_COUNT) {
      return;
    }
    still_trampoline_targets[Index] = Site;
    walker::CodeMap::addAlias(trampoline(Index), Frame);
    Known = Pool.BySite.emplace(Site, Index).first;
  }
  // The stack's thread may be in native code that is unwinding it. It sees the
  // target, through the address dependency, if it sees the mark.
  std::atomic_ref(*Slot).store(trampoline(Known->second),
                               std::memory_order_release);
}

void forgetRemovedSites() {
  Trampolines &Pool = trampolines();
  std::erase_if(Pool.BySite, [&](const auto &Entry) {
    bool Removed =
        !walker::CodeMap::cache().findCached(trampoline(Entry.second));
    if (Removed)
      Pool.Freed.push_back(Entry.second);
    return Removed;
  });
}

/// A trampoline's frame is empty, so the unwinder takes it for the frame that
/// it returns to. If that has the handler, unwind again from there.
extern "C" _Unwind_Reason_Code
still_trampoline_personality(int /*Version*/, _Unwind_Action Actions,
                             uint64_t /*Class*/, _Unwind_Exception *Exception,
                             _Unwind_Context *Context) {
  if (!(Actions & _UA_HANDLER_FRAME))
    return _URC_CONTINUE_UNWIND;
  size_t Index =
      (_Unwind_GetIP(Context) - trampoline(0)) / STILL_TRAMPOLINE_BYTES;
  STILL_ASSERT(Index < STILL_TRAMPOLINE_COUNT, "the frame is a trampoline's");
  _Unwind_SetGR(Context, __builtin_eh_return_data_regno(0),
                reinterpret_cast<uintptr_t>(Exception));
  _Unwind_SetGR(Context, __builtin_eh_return_data_regno(1),
                still_trampoline_targets[Index]);
  _Unwind_SetIP(Context, reinterpret_cast<uintptr_t>(&still_resume_unwinding));
  return _URC_INSTALL_CONTEXT;
}

#else

// Other systems' unwind tables cannot describe a trampoline.
void mark(uintptr_t *, const walker::Descriptor &) {}
void forgetRemovedSites() {}

#endif

} // namespace stillpoint::watermark
