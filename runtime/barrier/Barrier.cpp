// The write barrier's slow paths.
//
// The first store of an address to an old word after each pause is logged. The
// pause reads what the word then holds. That one log gives a minor collection
// its roots, marking the references that it may have missed, and evacuation the
// new references into sparse blocks. What the word held before never matters.
//
// Only a pause reads a log, so the Logged bits need no ordering. They are set
// with no read-modify-write: a bit that is lost only has its word logged twice,
// or has a young word logged, which the pause passes over.
//
// A word that is given nothing of concern to a pause need not be logged; that
// only spares its next store the slow path. So a log that is filling up leaves
// most of those out.
#include "barrier/Barrier.h"

#include "barrier/Mutator.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"

#include <stillpoint/native.h>

namespace stillpoint {
namespace gc {
namespace {

/// A selective log still takes one store in so many, to find the hot words.
constexpr unsigned StoresPerSample = 32;
/// How far ahead a run of stores through a large object is logged.
constexpr size_t RunAheadWords = 256;

void addWeight(Mutator &Self, size_t Weight) {
  const size_t Before =
      std::exchange(Self.Log.Weight, Self.Log.Weight + Weight);
  if (Self.Log.Weight >= Self.HeaviestLog && Before < Self.HeaviestLog)
      [[unlikely]]
    Thread::current().requestPoll();
}

template <typename T> void appendToLog(OwnVector<T> &List, T Entry) {
  if (List.size() == List.capacity()) [[unlikely]] {
    os::ErrorGuard Errors;
    List.reserve(std::max<size_t>(2 * List.size(), 64));
  }
  List.push_back(Entry);
}

/// Returns whether any of the bits was clear.
bool setLogged(size_t Bit, uint64_t Mask) {
  uint64_t *Cell = theHeap().Logged.cell(Bit);
  const uint64_t Before = loadRelaxed(Cell);
  if ((Mask & ~Before) == 0)
    return false;
  storeRelaxed(Cell, Before | Mask);
  return true;
}

bool setLogged(SlotRange Range) {
  bool IsNew = false;
  Bitmap::forEachCell(
      bitOf(Range.Begin), bitOf(Range.End),
      [&](size_t Bit, uint64_t Mask) { IsNew |= setLogged(Bit, Mask); });
  return IsNew;
}

/// Logs ahead of a loop that is filling a large object.
[[gnu::noinline]] bool logRun(Mutator &Self, Slot Target) {
  if (theHeap().kinds().at(Target) != BlockKind::Large)
    return false;
  const Slot End =
      std::min(Target + RunAheadWords, fieldsOf(largeObjectAround(Target)).End);
  logWords({Target, End});
  Self.AfterLastLogged = End;
  return true;
}

[[gnu::noinline]] void logSlot(Mutator &Self, Slot Target, bool IsInRun) {
  if (IsInRun && logRun(Self, Target)) [[unlikely]]
    return;
  setLogged(bitOf(Target), Bitmap::maskOf(bitOf(Target)));
  appendToLog(Self.Log.Slots, Target);
  addWeight(Self, 1);
}

/// Spares the barrier all later stores to the part of \p Obj, which can hold no
/// address, that lies in the block of \p Target.
void quieten(Object Obj, Slot Target) {
  const Heap &H = theHeap();
  const BlockIndex Index = H.indexOf(Target);
  H.block(Index).HasQuietWords.store(true, std::memory_order_relaxed);
  const SlotRange Fields = fieldsOf(Obj);
  setLogged({std::max(Fields.Begin, Slot(H.start(Index))),
             std::min(Fields.End, Slot(H.end(Index)))});
}

} // namespace

void addToLogWeight(size_t Weight) { addWeight(Mutator::current(), Weight); }

void logWords(SlotRange Range) {
  if (!setLogged(Range))
    return;
  Mutator &Self = Mutator::current();
  WriteLog &Log = Self.Log;
  if (!Log.Ranges.empty() && Log.Ranges.back().End == Range.Begin)
    Log.Ranges.back().End = Range.End;
  else
    appendToLog(Log.Ranges, Range);
  addWeight(Self, 1 + (Range.size() / RangeWordsPerSlot));
}

void logUntracked(Object Obj) {
  Mutator &Self = Mutator::current();
  if (!Self.Log.Untracked.empty() && Self.Log.Untracked.back() == Obj)
    return;
  appendToLog(Self.Log.Untracked, Obj);
  addWeight(Self, 1);
}

void WriteLog::append(const WriteLog &Other) {
  Slots.insert(Slots.end(), Other.Slots.begin(), Other.Slots.end());
  Ranges.insert(Ranges.end(), Other.Ranges.begin(), Other.Ranges.end());
  Untracked.insert(Untracked.end(), Other.Untracked.begin(),
                   Other.Untracked.end());
  HasLoans |= Other.HasLoans;
  Weight += Other.Weight;
}

void WriteLog::restoreLostBits() const {
  STILL_ASSERT_STOPPED();
  const Bitmap &Logged = theHeap().Logged;
  for (Slot Target : Slots)
    Logged.set(bitOf(Target));
  for (SlotRange Range : Ranges)
    Logged.set(bitOf(Range.Begin), bitOf(Range.End));
}

void WriteLog::clear() {
  STILL_ASSERT_STOPPED();
  const Bitmap &Logged = theHeap().Logged;
  // Every log is cleared in the same pause, so whole cells can be.
  for (Slot Target : Slots)
    *Logged.cell(bitOf(Target)) = 0;
  for (SlotRange Range : Ranges)
    Bitmap::forEachCell(
        bitOf(Range.Begin), bitOf(Range.End),
        [&](size_t Bit, uint64_t /*Mask*/) { *Logged.cell(Bit) = 0; });
  Slots.clear();
  Ranges.clear();
  Untracked.clear();
  HasLoans = false;
  Weight = 0;
  IsListed = false;
}

} // namespace gc

using namespace gc;

void logStore(void *Address, const void *Stored) {
  const NoSafepointScope NoSafepoint;
  const Slot Target = Slot::at(Address);
  Mutator &Self = Mutator::current();
  const bool IsInRun =
      std::exchange(Self.AfterLastLogged, Target + 1) == Target;
  if (IsInRun || Self.Log.Weight < Self.SelectiveWeight ||
      concernsPause(addressOf(Stored)) ||
      ++Self.StoresLeftOut % StoresPerSample == 0)
    logSlot(Self, Target, IsInRun);
}

void logUntypedStore(void *Address) {
  const NoSafepointScope NoSafepoint;
  const Slot Target(owningWord(addressOf(Address) + 1));
  if (!isOld(theHeap().kinds().at(Target)))
    return;
  Mutator &Self = Mutator::current();
  const bool IsInRun =
      std::exchange(Self.AfterLastLogged, Target + 1) == Target;
  // A fixed object that is newer than the last pause is not found.
  if (const Object Obj = findObjectAround(Target);
      Obj && !mayHoldAddresses(Obj.header()))
    quieten(Obj, Target);
  else if (!IsInRun || !logRun(Self, Target))
    logWords(SlotRange::counted(Target, 1));
}

void exposeWord(uintptr_t Bits) {
  expose(theHeap().Values.ambiguousAddress(Bits));
}

} // namespace stillpoint

using namespace stillpoint;

void still_store(StillRef *Target, StillRef Stored) {
  RuntimeScope Running;
  logIfNeeded(Slot::at(Target), Value::of(Stored));
  __atomic_store_n(Target, Stored, __ATOMIC_RELEASE);
}

StillRef still_compare_exchange(StillRef *Target, StillRef Expected,
                                StillRef Stored) {
  RuntimeScope Running;
  logIfNeeded(Slot::at(Target), Value::of(Stored));
  std::atomic_ref(*Target).compare_exchange_strong(Expected, Stored);
  return Expected;
}
