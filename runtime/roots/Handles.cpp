// Handles are cut from pages. A minor collection scans only the pages that have
// been written since the last, and each thread keeps some free handles.
//
// A major cycle takes the pages a few at a time, and hears from minor
// collections of those written meanwhile. No page is ever freed, so a handle
// may be recorded as a referrer.
#include "roots/Handles.h"

#include "barrier/Barrier.h"
#include "barrier/Mutator.h"

#include <stillpoint/native.h>

struct StillHandle {
  /// Null while the handle is free.
  StillRef Reference;
};

namespace stillpoint::gc {

constexpr size_t HandlesPerPage = 63;
constexpr size_t HandlePageBytes = 1024;

struct alignas(HandlePageBytes) HandlePage {
  static HandlePage &of(StillHandle *Handle) {
    return *reinterpret_cast<HandlePage *>(addressOf(Handle) &
                                           -HandlePageBytes);
  }
  SlotRange slots() {
    return SlotRange::counted(Slot::at(Handles.data()), HandlesPerPage);
  }

  std::array<StillHandle, HandlesPerPage> Handles;
  /// The next in each handle's scope or free list; or itself, if it pins.
  std::array<StillHandle *, HandlesPerPage> Links;
  /// The thread that sets one of these lists the page. A pause clears them.
  std::atomic<bool> IsWritten;
  std::atomic<bool> MayPin;
};

namespace {

StillHandle *&linkOf(StillHandle *Handle) {
  HandlePage &Page = HandlePage::of(Handle);
  return Page.Links[Handle - Page.Handles.data()];
}

/// Returns whether any of the page's handles pins.
bool gatherPins(HandlePage &Page, RootSet &Roots) {
  bool Found = false;
  for (StillHandle &Handle : Page.Handles)
    if (linkOf(&Handle) == &Handle) {
      Roots.pin(addressOf(Handle.Reference));
      Found = true;
    }
  return Found;
}

} // namespace

HandleTable &theHandles() {
  static auto *Only = new HandleTable;
  return *Only;
}

void HandleTable::refill(Mutator &Self) {
  STILL_ASSERT(!Self.FreeHandles, "the thread's own handles would be lost");
  std::scoped_lock Guard(Lock);
  if (!Free.empty()) {
    std::tie(Self.FreeHandles, Self.FreeHandleCount) = Free.back();
    Free.pop_back();
    return;
  }
  for (StillHandle &Handle : All.emplace_back(new HandlePage{})->Handles)
    linkOf(&Handle) = std::exchange(Self.FreeHandles, &Handle);
  Self.FreeHandleCount = HandlesPerPage;
}

void HandleTable::takeBack(Mutator &Owner) {
  if (!Owner.FreeHandles)
    return;
  std::scoped_lock Guard(Lock);
  Free.emplace_back(std::exchange(Owner.FreeHandles, nullptr),
                    std::exchange(Owner.FreeHandleCount, 0));
}

/// Returns whether the page is new to the list.
bool HandleTable::enlist(HandlePage &Page, std::atomic<bool> &IsListed,
                         std::vector<HandlePage *> &List) {
  STILL_ASSERT_RUNNING();
  if (IsListed.exchange(true, std::memory_order_relaxed))
    return false;
  std::scoped_lock Guard(Lock);
  List.push_back(&Page);
  return true;
}

void HandleTable::noteWritten(HandlePage &Page) {
  if (enlist(Page, Page.IsWritten, Written))
    addToLogWeight(HandlesPerPage / RangeWordsPerSlot);
}

void HandleTable::notePinning(HandlePage &Page) {
  enlist(Page, Page.MayPin, Pinning);
}

void HandleTable::gatherPinning(RootSet &Roots) {
  STILL_ASSERT_STOPPED();
  if (Roots.Reach == RootSet::Extent::Changed) {
    for (HandlePage *Page : Written)
      gatherPins(*Page, Roots);
    return;
  }
  std::erase_if(Pinning, [&](HandlePage *Page) {
    const bool Pins = gatherPins(*Page, Roots);
    Page->MayPin.store(Pins, std::memory_order_relaxed);
    return !Pins;
  });
}

void HandleTable::gatherWritten(RootSet &Roots, CandidateSet &Candidates) {
  STILL_ASSERT_STOPPED();
  for (HandlePage *Page : Written) {
    Roots.Slots.push_back(Page->slots());
    if (!Candidates.empty())
      for (Slot Handle : Page->slots())
        Candidates.record(Handle);
  }
}

void HandleTable::forgetWritten() {
  STILL_ASSERT_STOPPED();
  for (HandlePage *Page : Written)
    Page->IsWritten.store(false, std::memory_order_relaxed);
  Written.clear();
}

void HandleTable::gatherAll(RootSet &Roots) {
  STILL_ASSERT_STOPPED();
  for (HandlePage *Page : All)
    Roots.Slots.push_back(Page->slots());
}

void HandleTable::markSome(KeepFn Keep) {
  STILL_ASSERT_STOPPED();
  constexpr size_t Batch = 8;
  for (size_t I = 0; I < Batch && hasMarkingWork(); ++I)
    for (Slot Handle : All[--PagesToMark]->slots())
      Keep(Handle);
}

} // namespace stillpoint::gc

using namespace stillpoint;
using namespace stillpoint::gc;

StillRef still_handle_get(const StillHandle *Handle) {
  RuntimeScope Running;
  return Running.result(__atomic_load_n(&Handle->Reference, __ATOMIC_ACQUIRE));
}

void still_handle_set(StillHandle *Handle, StillRef Reference) {
  RuntimeScope Running;
  __atomic_store_n(&Handle->Reference, Reference, __ATOMIC_RELEASE);
  HandlePage &Page = HandlePage::of(Handle);
  if (!Page.IsWritten.load(std::memory_order_relaxed))
    theHandles().noteWritten(Page);
}

StillHandle *still_handle_new(StillRef Reference) {
  RuntimeScope Running;
  Mutator &Self = Mutator::current();
  if (!Self.FreeHandles)
    theHandles().refill(Self);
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
  HandlePage &Page = HandlePage::of(Handle);
  if (!Page.MayPin.load(std::memory_order_relaxed))
    theHandles().notePinning(Page);
  return Handle;
}

void still_handle_free(StillHandle *Handle) {
  if (!Handle)
    return;
  RuntimeScope Running;
  Mutator &Self = Mutator::current();
  if (Self.FreeHandleCount >= 16 * HandlesPerPage)
    theHandles().takeBack(Self);
  __atomic_store_n(&Handle->Reference, nullptr, __ATOMIC_RELEASE);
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
