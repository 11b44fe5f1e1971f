#include "stacks/Stack.h"

#include "base/CardTable.h"
#include "base/HeapRange.h"

#include <mutex>

namespace stillpoint {
namespace {

/// Native code may count on holding so many of its callbacks' results anywhere,
/// and any number in its frames and registers.
constexpr size_t KeptPerCall = 1024;

/// Running threads take Lock. A stop's leader needs none.
struct StackLists {
  std::mutex Lock;
  std::vector<Stack *> All;
  std::vector<Stack *> Changed;
};

StackLists &stackLists() {
  static auto *Lists = new StackLists;
  return *Lists;
}

void enlistStack(std::vector<Stack *> &List, Stack &Member, uint32_t &Index) {
  Index = List.size();
  List.push_back(&Member);
}

void delistStack(std::vector<Stack *> &List, uint32_t Stack::*Index,
                 uint32_t Position) {
  STILL_ASSERT(Position < List.size() && List[Position]->*Index == Position,
               "a listed stack knows its place");
  List[Position] = List.back();
  List.back()->*Index = Position;
  List.pop_back();
}

} // namespace

Stack::Stack(os::StackBounds Bounds)
    : Bounds(Bounds),
      Limit(Bounds.Low +
            std::min(ReservedBytes, (Bounds.High - Bounds.Low) / 2)) {
  std::scoped_lock Guard(stackLists().Lock);
  enlistStack(stackLists().All, *this, IndexInAll);
}

Stack::~Stack() {
  CardTable::get().forget(Bounds.Low, Bounds.High);
  std::scoped_lock Guard(stackLists().Lock);
  delistStack(stackLists().All, &Stack::IndexInAll, IndexInAll);
  if (IndexInChanged != Unlisted)
    delistStack(stackLists().Changed, &Stack::IndexInChanged, IndexInChanged);
}

void Stack::abandonFrames() {
  Innermost = nullptr;
  Shadow = {};
  JumpWatches = nullptr;
  ObjectFrames.clear();
  Kept.clear();
  KeptByOutermost = 0;
}

void Stack::addToChanged() {
  Changed = true;
  std::scoped_lock Guard(stackLists().Lock);
  if (IndexInChanged == Unlisted)
    enlistStack(stackLists().Changed, *this, IndexInChanged);
}

std::span<Stack *const> Stack::all() { return stackLists().All; }

std::span<Stack *const> Stack::changed() {
  std::vector<Stack *> &List = stackLists().Changed;
  for (size_t I = List.size(); I-- > 0;)
    if (Stack *Member = List[I]; Member->needsNoScan()) {
      delistStack(List, &Stack::IndexInChanged, I);
      Member->IndexInChanged = Unlisted;
    }
  return List;
}

std::span<const uintptr_t> Stack::keptResults(const Link *Youngest) const {
  while (Youngest && !(Youngest->Bits & Link::HasKept))
    Youngest = Youngest->Previous;
  const size_t Count = Youngest ? Youngest->KeptEnd : KeptByOutermost;
  STILL_ASSERT(Count <= Kept.size(),
               "a link's results last as long as it does");
  return {Kept.data(), Count};
}

/// Pins whatever the running native code behind \p Caller may still be holding.
[[gnu::noinline]] void Stack::keepNativeWords(const Link *Caller) {
  __builtin_unwind_init();
  const uintptr_t Low = arch::stackPointer();
  if (Bounds.Low <= Low && Low < Bounds.High)
    forEachHeapAddress(
        Low, Caller ? std::min(Caller->address(), Bounds.High) : Bounds.High,
        [&](uintptr_t /*At*/, uintptr_t Word) { Kept.push_back(Word); });
  // Not a tail call, which would restore the registers first.
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void Stack::beginLoan(ThunkExit &Exit) {
  const Link *Older = Exit.Previous;
  while (Older && !(Older->Bits & Link::HasLoan))
    Older = Older->Previous;
  // Whatever lies beyond belongs to calls that have returned.
  Lent.resize(Older ? static_cast<const ThunkExit *>(Older)->LentEnd : 0);
  Exit.Bits |= Link::HasLoan;
  Exit.LentBegin = Exit.LentEnd = Lent.size();
}

void Stack::keepResult(Link *Caller, uintptr_t Reference) {
  // Whatever lies beyond belongs to calls that have returned.
  Kept.resize(keptResults(Caller).size());
  if (Kept.size() % (2 * KeptPerCall) == 0) {
    size_t Older = Caller ? keptResults(Caller->Previous).size() : 0;
    if (Kept.size() - Older > KeptPerCall) {
      const OwnVector<uintptr_t> Newest(Kept.end() - KeptPerCall, Kept.end());
      Kept.resize(Older);
      keepNativeWords(Caller);
      Kept.insert(Kept.end(), Newest.begin(), Newest.end());
    }
  }
  Kept.push_back(Reference);
  if (Caller) {
    Caller->Bits |= Link::HasKept;
    Caller->KeptEnd = Kept.size();
  } else {
    KeptByOutermost = Kept.size();
  }
}

} // namespace stillpoint
