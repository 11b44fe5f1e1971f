// The C API of the walker's own library. The runtime does not contain this.
#include "base/os/System.h"
#include "walker/CodeMap.h"
#include "walker/Cursor.h"

#include <stillpoint/abi/Layout.h>
#include <stillpoint/walker.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

using namespace stillpoint::walker;

struct StillFrames : CallState<CalleeSavedCount> {};

namespace {

/// Turns everything but ambiguous words into single slots.
struct SlotVisitor {
  void root(uintptr_t *Slot) const {
    if (User.root)
      User.root(reinterpret_cast<void **>(Slot), User.context);
  }

  void object(void *Address, const StillLayout &Layout, uint64_t Count) const {
    stillpoint::contract::forEachReferenceOfArray(
        Layout, reinterpret_cast<uintptr_t>(Address), Count,
        [&](uint64_t Place) { root(slotAt(Place)); });
    stillpoint::contract::forEachAmbiguousWord(
        Layout, reinterpret_cast<uintptr_t>(Address), Count,
        [&](uint64_t Place) { ambiguous(slotAt(Place), 1); });
  }

  void ambiguous(const uintptr_t *Words, uint64_t Count) const {
    if (User.ambiguous)
      User.ambiguous(reinterpret_cast<void *const *>(Words), Count,
                     User.context);
    else if (User.root)
      stillpoint::fatal(
          "a frame has words that may or may not be references, but the "
          "StillRootVisitor has no `ambiguous` function");
  }

  StillRootVisitor User;
};

struct GlobalLists {
  struct Counted {
    const StillGlobal *End;
    unsigned References;
  };
  std::mutex Lock;
  std::map<const StillGlobal *, Counted> ByBegin;
};

GlobalLists &globalLists() {
  static auto *Lists = new GlobalLists;
  return *Lists;
}

void walkGlobals(const StillRootVisitor &Visitor, bool ThreadLocal) {
  std::scoped_lock Guard(globalLists().Lock);
  for (const auto &[Begin, List] : globalLists().ByBegin)
    for (const StillGlobal &Global : std::span(Begin, List.End))
      if ((Global.locate != nullptr) == ThreadLocal) {
        void *Address = ThreadLocal ? Global.locate() : Global.address;
        if (Global.layout)
          SlotVisitor{Visitor}.object(Address, *Global.layout, Global.count);
        else
          SlotVisitor{Visitor}.ambiguous(static_cast<uintptr_t *>(Address),
                                         Global.count);
      }
}

} // namespace

uint64_t still_walk_frames(StillFrames *Frames,
                           const StillRootVisitor *Visitor) {
  SlotVisitor Visit{*Visitor};
  RegisterHomes Homes{};
  Cursor At(*Frames, Homes);
  RootBuffer Buffer; // NOLINT(*-member-init)
  size_t Countdown = SIZE_MAX;
  for (const Descriptor *Frame = nullptr; (Frame = At.describe());
       --Countdown) {
    if (Frame->Flags & Descriptor::HasObjects)
      visitObjects(*Frame->Rest, At.bases(), Visit);
    At.visitRoots(*Frame, Visit);
    At.step(*Frame);
    for (uintptr_t *Slot :
         At.skipPlainFrames(UINTPTR_MAX, 0, Countdown, Buffer))
      Visit.root(Slot);
  }
  return SIZE_MAX - Countdown;
}

void still_walk_globals(const StillRootVisitor *Visitor) {
  walkGlobals(*Visitor, false);
}

void still_walk_thread_locals(const StillRootVisitor *Visitor) {
  walkGlobals(*Visitor, true);
}

void still_register_module(const StillModule *Module) {
  if (Module->version != STILL_CONTRACT_VERSION)
    stillpoint::fatal(
        "a module was compiled for another contract version than this "
        "walker's; rebuild it");
  CodeMap::add(Module->index_begin, Module->index_end);
  if (Module->globals_begin == Module->globals_end)
    return;
  std::scoped_lock Guard(globalLists().Lock);
  GlobalLists::Counted &List = globalLists().ByBegin[Module->globals_begin];
  List = {Module->globals_end, List.References + 1};
}

void still_unregister_module(const StillModule *Module) {
  CodeMap::remove(Module->index_begin, Module->index_end);
  if (Module->globals_begin == Module->globals_end)
    return;
  std::scoped_lock Guard(globalLists().Lock);
  auto &Lists = globalLists().ByBegin;
  if (--Lists[Module->globals_begin].References == 0)
    Lists.erase(Module->globals_begin);
}
