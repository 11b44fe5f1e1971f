// Handles are cut from pages. A minor collection scans only the pages that have
// been written since the last, and each thread keeps some free handles.
#include "collector/Mutator.h"
#include "collector/Roots.h"

#include <stillpoint/native.h>

using namespace stillpoint;
using namespace stillpoint::heap;

struct StillHandle {
  /// Null while it is free.
  StillRef Value;
};

namespace {

constexpr size_t HandlesPerPage = 63;
constexpr size_t HandlePageBytes = 1024;

struct alignas(HandlePageBytes) HandlePage {
  static HandlePage &of(StillHandle *Handle) {
    return *reinterpret_cast<HandlePage *>(addressOf(Handle) &
                                           -HandlePageBytes);
  }

  std::array<StillHandle, HandlesPerPage> Handles;
  /// The next in each handle's scope or free list; or itself, if it pins.
  std::array<StillHandle *, HandlesPerPage> Links;
  /// Whoever sets it lists the page. A pause clears it.
  std::atomic<bool> IsWritten;
};

StillHandle *&linkOf(StillHandle *Handle) {
  HandlePage &Page = HandlePage::of(Handle);
  return Page.Links[Handle - Page.Handles.data()];
}

/// Running threads take Lock. A stop's leader needs none.
struct HandlePages {
  std::mutex Lock;
  std::vector<HandlePage *> All;
  std::vector<HandlePage *> Written;
  /// Lists of free handles, with their lengths.
  std::vector<std::pair<StillHandle *, size_t>> Free;
};

HandlePages &handlePages() {
  static auto *Only = new HandlePages;
  return *Only;
}

void takeFreeHandles(Mutator &Self) {
  HandlePages &Pages = handlePages();
  std::scoped_lock Guard(Pages.Lock);
  if (!Pages.Free.empty()) {
    std::tie(Self.FreeHandles, Self.FreeHandleCount) = Pages.Free.back();
    Pages.Free.pop_back();
    return;
  }
  for (StillHandle &Handle : Pages.All.emplace_back(new HandlePage{})->Handles)
    linkOf(&Handle) = std::exchange(Self.FreeHandles, &Handle);
  Self.FreeHandleCount = HandlesPerPage;
}

} // namespace

void heap::gatherHandles(RootSet &Roots) {
  HandlePages &Pages = handlePages();
  const bool Young = Roots.Reach == RootSet::Extent::Changed;
  for (HandlePage *Page : Young ? Pages.Written : Pages.All) {
    still_visit(&Roots, Page->Handles.data(), HandlesPerPage);
    for (StillHandle &Handle : Page->Handles)
      if (linkOf(&Handle) == &Handle)
        Roots.pin(addressOf(Handle.Value));
  }
  for (; Young && !Pages.Written.empty(); Pages.Written.pop_back())
    Pages.Written.back()->IsWritten.store(false, std::memory_order_relaxed);
}

void heap::returnHandles(Mutator &Leaving) {
  if (!Leaving.FreeHandles)
    return;
  std::scoped_lock Guard(handlePages().Lock);
  handlePages().Free.emplace_back(std::exchange(Leaving.FreeHandles, nullptr),
                                  std::exchange(Leaving.FreeHandleCount, 0));
}

StillRef still_handle_get(const StillHandle *Handle) {
  RuntimeScope Running;
  return Running.result(__atomic_load_n(&Handle->Value, __ATOMIC_ACQUIRE));
}

void still_handle_set(StillHandle *Handle, StillRef Reference) {
  RuntimeScope Running;
  __atomic_store_n(&Handle->Value, Reference, __ATOMIC_RELEASE);
  HandlePage &Page = HandlePage::of(Handle);
  if (Page.IsWritten.load(std::memory_order_relaxed) ||
      Page.IsWritten.exchange(true, std::memory_order_relaxed))
    return;
  std::scoped_lock Guard(handlePages().Lock);
  handlePages().Written.push_back(&Page);
}

StillHandle *still_handle_new(StillRef Reference) {
  RuntimeScope Running;
  Mutator &Self = *Thread::current().mutator();
  if (!Self.FreeHandles)
    takeFreeHandles(Self);
  StillHandle *Handle =
      std::exchange(Self.FreeHandles, linkOf(Self.FreeHandles));
  --Self.FreeHandleCount;
  still_handle_set(Handle, Reference);
  return Handle;
}

StillHandle *still_handle_pin(StillRef Reference) {
  RuntimeScope Running;
  StillHandle *Handle = still_handle_new(Reference);
  linkOf(Handle) = Handle;
  return Handle;
}

void still_handle_free(StillHandle *Handle) {
  if (!Handle)
    return;
  RuntimeScope Running;
  Mutator &Self = *Thread::current().mutator();
  if (Self.FreeHandleCount >= 16 * HandlesPerPage)
    returnHandles(Self);
  Handle->Value = nullptr;
  linkOf(Handle) = std::exchange(Self.FreeHandles, Handle);
  ++Self.FreeHandleCount;
}

StillHandle *still_scope_handle(StillScope *Scope, StillRef Reference) {
  StillHandle *Handle = still_handle_new(Reference);
  linkOf(Handle) = std::exchange(Scope->newest, Handle);
  return Handle;
}

void still_scope_close(StillScope *Scope) {
  while (StillHandle *Handle = Scope->newest) {
    Scope->newest = linkOf(Handle);
    still_handle_free(Handle);
  }
}
