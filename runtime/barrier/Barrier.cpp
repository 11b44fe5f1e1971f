// The write barrier's slow paths.
//
// The first store to an old word after each pause is logged. That one log gives
// a minor collection its roots, marking the values of its snapshot, and
// evacuation the new references into sparse blocks.
//
// A thread reads the old value before it releases the Logged bit, and others
// skip the log only after seeing that bit, so the value from before all their
// stores is always recorded. On Arm their store cannot pass that test, on which
// it depends. The bit is set with no read-modify-write: a bit that is lost only
// has its word logged twice.
//
// A word that is given no young or candidate object need not be logged; that
// only spares its next store the slow path. So a log that is filling up leaves
// most of those out, and takes just the overwritten value if marking has yet to
// see it.
#include "barrier/Barrier.h"

#include "barrier/Mutator.h"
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

template <typename T> void appendToLog(std::vector<T> &List, T Entry) {
  if (List.size() == List.capacity()) [[unlikely]] {
    os::ErrorGuard Errors;
    List.reserve(std::max<size_t>(2 * List.size(), 64));
  }
  List.push_back(std::move(Entry));
}

void setLogged(size_t Bit, uint64_t Mask) {
  uint64_t *Cell = theHeap().Logged.cell(Bit);
  __atomic_store_n(Cell, loadRelaxed(Cell) | Mask, __ATOMIC_RELEASE);
}

void logWords(SlotRange Range) {
  const Heap &H = theHeap();
  bool IsNew = false;
  Bitmap::forEachCell(
      bitOf(Range.Begin), bitOf(Range.End), [&](size_t Bit, uint64_t Mask) {
        if ((Mask & ~loadRelaxed(H.Untyped.cell(Bit))) == 0)
          return;
        IsNew = true;
        if (isMarking())
          for (uint64_t Left = Mask & ~loadRelaxed(H.Logged.cell(Bit));
               Left != 0; Left &= Left - 1)
            if (Word Bits = loadRacing(wordOfBit(Bit + std::countr_zero(Left))))
              keepInSnapshot(Value(Bits));
        setLogged(Bit, Mask);
        // The marker must see this before it sees any of the new bytes.
        __atomic_fetch_or(H.Untyped.cell(Bit), Mask, __ATOMIC_SEQ_CST);
      });
  if (!IsNew)
    return;
  Mutator &Self = Mutator::current();
  WriteLog &Log = Self.Log;
  if (!Log.Ranges.empty() && Log.Ranges.back().End == Range.Begin)
    Log.Ranges.back().End = Range.End;
  else
    appendToLog(Log.Ranges, Range);
  addWeight(Self, 1 + (Range.size() / RangeWordsPerSlot));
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
  if (isMarking())
    keepInSnapshot(Target.loadRacing());
  setLogged(bitOf(Target), Bitmap::maskOf(bitOf(Target)));
  appendToLog(Self.Log.Slots, Target);
  addWeight(Self, 1);
}

/// Apart, so that a young or foreign range saves no registers for it.
[[gnu::noinline]] void logOldRange(void *Address, size_t Bytes,
                                   BlockKind Kind) {
  if (Bytes == 0 || (Kind == BlockKind::Large &&
                     !mayHoldReferences(largeObjectAround(Address).header())))
    return;
  RuntimeScope Running;
  logWords({Slot(owningWord(addressOf(Address) + 1)),
            Slot(owningWord(addressOf(Address) + Bytes)) + 1});
}

} // namespace

[[gnu::noinline]] void keepInSnapshot(Value Held) {
  STILL_ASSERT(isMarking(), "there is a snapshot only while marking lasts");
  const Heap &H = theHeap();
  const Word Address = H.Values.address(Held);
  // A mark is never cleared while marking lasts.
  if (!isOld(H.kinds().ofReferent(Address)) ||
      H.Marks.test(bitOf(owningWord(Address))))
    return;
  Mutator &Self = Mutator::current();
  std::vector<MarkPacket> &Packets = Self.Log.Snapshot;
  if (Packets.empty() || Packets.back().size() == MarkPacketItems)
    appendToLog(Packets, {});
  appendToLog(Packets.back(),
              MarkItem(owningWord(Address), MarkItem::Unchecked));
  addWeight(Self, 1);
}

void addToLogWeight(size_t Weight) { addWeight(Mutator::current(), Weight); }

void WriteLog::append(const WriteLog &Other) {
  Slots.insert(Slots.end(), Other.Slots.begin(), Other.Slots.end());
  Ranges.insert(Ranges.end(), Other.Ranges.begin(), Other.Ranges.end());
  Snapshot.insert(Snapshot.end(), Other.Snapshot.begin(), Other.Snapshot.end());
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
  const Heap &H = theHeap();
  // Every log is cleared in the same pause, so whole cells can be.
  for (Slot Target : Slots)
    *H.Logged.cell(bitOf(Target)) = 0;
  for (SlotRange Range : Ranges)
    Bitmap::forEachCell(bitOf(Range.Begin), bitOf(Range.End),
                        [&](size_t Bit, uint64_t /*Mask*/) {
                          *H.Logged.cell(Bit) = *H.Untyped.cell(Bit) = 0;
                        });
  Slots.clear();
  Ranges.clear();
  Snapshot.clear();
  Weight = 0;
  IsListed = false;
}

} // namespace gc

void logStore(void *Address, const void *Stored) {
  using namespace gc;
  const NoSafepointScope NoSafepoint;
  const Slot Target = Slot::at(Address);
  Mutator &Self = Mutator::current();
  const bool IsInRun =
      std::exchange(Self.AfterLastLogged, Target + 1) == Target;
  if (IsInRun || Self.Log.Weight < Self.SelectiveWeight ||
      isRemembered(theHeap().kindOfMasked(Value::of(Stored))) ||
      ++Self.StoresLeftOut % StoresPerSample == 0)
    logSlot(Self, Target, IsInRun);
  else if (isMarking())
    keepInSnapshot(Target.loadRacing());
}

} // namespace stillpoint

using namespace stillpoint;
using namespace stillpoint::gc;

void still_log_range(void *Address, uint64_t Bytes) {
  if (const BlockKind Kind = theHeap().kinds().at(Address); isOld(Kind))
    logOldRange(Address, Bytes, Kind);
}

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
