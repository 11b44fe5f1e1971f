// Handles are cut from pages. A minor collection scans only the pages that have
// been written since the last, and each thread keeps some free handles.
//
// A major cycle takes the pages a few at a time, so handles have the snapshot
// barrier. No page is ever freed, so a handle may be recorded as a referrer.
#include "roots/Handles.h"

#include "barrier/Mutator.h"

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
  /// Whoever sets one lists the page. A pause clears it.
  std::atomic<bool> IsWritten;
  std::atomic<bool> MayPin;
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
  std::vector<HandlePage *> Pinning;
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

/// Returns whether the page is new to the list.
bool enlist(HandlePage &Page, std::atomic<bool> &IsListed,
            std::vector<HandlePage *> HandlePages::*List) {
  if (IsListed.load(std::memory_order_relaxed) ||
      IsListed.exchange(true, std::memory_order_relaxed))
    return false;
  std::scoped_lock Guard(handlePages().Lock);
  (handlePages().*List).push_back(&Page);
  return true;
}

Word *slotOf(StillHandle &Handle) {
  return reinterpret_cast<Word *>(&Handle.Value);
}

void overwrite(StillHandle *Handle, StillRef Reference) {
  if (IsMarking)
    keepInSnapshot(loadRelaxed(slotOf(*Handle)));
  __atomic_store_n(&Handle->Value, Reference, __ATOMIC_RELEASE);
}

/// Returns whether any of its handles pins.
bool gatherPins(HandlePage &Page, RootSet &Roots) {
  bool Found = false;
  for (StillHandle &Handle : Page.Handles)
    if (linkOf(&Handle) == &Handle) {
      Roots.pin(addressOf(Handle.Value));
      Found = true;
    }
  return Found;
}

} // namespace

void heap::gatherPinningHandles(RootSet &Roots) {
  if (Roots.Reach == RootSet::Extent::Changed) {
    for (HandlePage *Page : handlePages().Written)
      gatherPins(*Page, Roots);
    return;
  }
  std::erase_if(handlePages().Pinning, [&](HandlePage *Page) {
    const bool Pins = gatherPins(*Page, Roots);
    Page->MayPin.store(Pins, std::memory_order_relaxed);
    return !Pins;
  });
}

void heap::gatherWrittenHandles(RootSet &Roots, Candidates &Sparse) {
  for (HandlePage *Page : handlePages().Written) {
    still_visit(&Roots, Page->Handles.data(), HandlesPerPage);
    if (!Sparse.empty())
      for (StillHandle &Handle : Page->Handles)
        Sparse.record(slotOf(Handle));
  }
}

void heap::forgetWrittenHandles() {
  for (HandlePage *Page : handlePages().Written)
    Page->IsWritten.store(false, std::memory_order_relaxed);
  handlePages().Written.clear();
}

void heap::gatherAllHandles(RootSet &Roots) {
  for (HandlePage *Page : handlePages().All)
    still_visit(&Roots, Page->Handles.data(), HandlesPerPage);
}

void HandlePass::begin() { PagesLeft = handlePages().All.size(); }

void HandlePass::markSome(FunctionRef<void(Word *)> Keep, Candidates &Sparse) {
  constexpr size_t Batch = 8;
  for (size_t I = 0; I < Batch && hasWork(); ++I)
    for (StillHandle &Handle : handlePages().All[--PagesLeft]->Handles) {
      Keep(slotOf(Handle));
      Sparse.record(slotOf(Handle));
    }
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
  overwrite(Handle, Reference);
  HandlePage &Page = HandlePage::of(Handle);
  if (enlist(Page, Page.IsWritten, &HandlePages::Written))
    addToLogWeight(HandlesPerPage / RangeWordsPerSlot);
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
  HandlePage &Page = HandlePage::of(Handle);
  enlist(Page, Page.MayPin, &HandlePages::Pinning);
  return Handle;
}

void still_handle_free(StillHandle *Handle) {
  if (!Handle)
    return;
  RuntimeScope Running;
  Mutator &Self = *Thread::current().mutator();
  if (Self.FreeHandleCount >= 16 * HandlesPerPage)
    returnHandles(Self);
  overwrite(Handle, nullptr);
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
