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
#include "heap/Lookup.h"
#include "threads/Thread.h"
#include "trace/Marker.h"

#include <stillpoint/native.h>

namespace stillpoint {
namespace heap {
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

void logWords(Word *Begin, Word *End) {
  const Heap &H = theHeap();
  bool IsNew = false;
  Bitmap::forEachCell(bitOf(Begin), bitOf(End), [&](size_t Bit, uint64_t Mask) {
    if ((Mask & ~loadRelaxed(H.Untyped.cell(Bit))) == 0)
      return;
    IsNew = true;
    if (IsMarking)
      for (uint64_t Left = Mask & ~loadRelaxed(H.Logged.cell(Bit)); Left != 0;
           Left &= Left - 1)
        if (Word Value = loadRacing(wordOfBit(Bit + std::countr_zero(Left))))
          keepInSnapshot(Value);
    setLogged(Bit, Mask);
    // The marker must see this before it sees any of the new bytes.
    __atomic_fetch_or(H.Untyped.cell(Bit), Mask, __ATOMIC_SEQ_CST);
  });
  if (!IsNew)
    return;
  Mutator &Self = *Thread::current().mutator();
  WriteLog &Log = Self.Log;
  if (!Log.Ranges.empty() && std::to_address(Log.Ranges.back().end()) == Begin)
    Log.Ranges.back() = {Log.Ranges.back().data(), End};
  else
    appendToLog(Log.Ranges, {Begin, End});
  addWeight(Self, 1 + ((End - Begin) / RangeWordsPerSlot));
}

/// Logs ahead of a loop that is filling a large object.
[[gnu::noinline]] bool logRun(Mutator &Self, Word *Slot) {
  const Heap &H = theHeap();
  if (H.kinds().at(Slot) != BlockKind::Large)
    return false;
  const size_t Head = H.blockOf(Slot).Head;
  Word *End =
      std::min(Slot + RunAheadWords, largeObjectAt(Head) + H.block(Head).Words);
  logWords(Slot, End);
  Self.AfterLastLogged = End;
  return true;
}

[[gnu::noinline]] void logSlot(Mutator &Self, Word *Slot, bool IsInRun) {
  if (IsInRun && logRun(Self, Slot)) [[unlikely]]
    return;
  if (IsMarking)
    keepInSnapshot(loadRacing(Slot));
  setLogged(bitOf(Slot), Bitmap::maskOf(bitOf(Slot)));
  appendToLog(Self.Log.Slots, Slot);
  addWeight(Self, 1);
}

/// Apart, so that a young or foreign range saves no registers for it.
[[gnu::noinline]] void logOldRange(void *Address, size_t Bytes,
                                   BlockKind Kind) {
  if (Bytes == 0 ||
      (Kind == BlockKind::Large &&
       !mayHoldReferences(Header::of(largeObjectAround(Address)))))
    return;
  RuntimeScope Running;
  logWords(owningWord(addressOf(Address) + 1),
           owningWord(addressOf(Address) + Bytes) + 1);
}

} // namespace

[[gnu::noinline]] void keepInSnapshot(Word Value) {
  const Heap &H = theHeap();
  const Word Address = H.Values.address(Value);
  // A mark is never cleared while marking lasts.
  if (!isOld(H.kinds().ofReferent(Address)) ||
      H.Marks.test(bitOf(owningWord(Address))))
    return;
  Mutator &Self = *Thread::current().mutator();
  std::vector<WorkPool::Packet> &Packets = Self.Log.Snapshot;
  if (Packets.empty() || Packets.back().size() == WorkPool::PacketItems)
    appendToLog(Packets, {});
  appendToLog(Packets.back(), Marker::workOn(Address));
  addWeight(Self, 1);
}

void addToLogWeight(size_t Weight) {
  addWeight(*Thread::current().mutator(), Weight);
}

void WriteLog::append(const WriteLog &Other) {
  Slots.insert(Slots.end(), Other.Slots.begin(), Other.Slots.end());
  Ranges.insert(Ranges.end(), Other.Ranges.begin(), Other.Ranges.end());
  Snapshot.insert(Snapshot.end(), Other.Snapshot.begin(), Other.Snapshot.end());
  Weight += Other.Weight;
}

void WriteLog::restoreLostBits() const {
  const Bitmap &Logged = theHeap().Logged;
  for (const Word *Slot : Slots)
    Logged.set(bitOf(Slot));
  for (std::span<Word> Range : Ranges)
    Logged.set(bitOf(Range.data()), bitOf(Range.data()) + Range.size());
}

void WriteLog::clear() {
  const Heap &H = theHeap();
  // Every log is cleared in the same pause, so whole cells can be.
  for (const Word *Slot : Slots)
    *H.Logged.cell(bitOf(Slot)) = 0;
  for (std::span<Word> Range : Ranges)
    Bitmap::forEachCell(bitOf(Range.data()), bitOf(Range.data()) + Range.size(),
                        [&](size_t Bit, uint64_t /*Mask*/) {
                          *H.Logged.cell(Bit) = *H.Untyped.cell(Bit) = 0;
                        });
  Slots.clear();
  Ranges.clear();
  Snapshot.clear();
  Weight = 0;
  IsListed = false;
}

} // namespace heap

void logStore(void *Address, const void *Value) {
  using namespace heap;
  auto *Slot = static_cast<Word *>(Address);
  Mutator &Self = *Thread::current().mutator();
  const bool IsInRun = std::exchange(Self.AfterLastLogged, Slot + 1) == Slot;
  const Heap &H = theHeap();
  if (IsInRun || Self.Log.Weight < Self.SelectiveWeight ||
      H.kinds().ofReferent(addressOf(Value) & H.Values.addressMask()) >=
          BlockKind::Candidate ||
      ++Self.StoresLeftOut % StoresPerSample == 0)
    logSlot(Self, Slot, IsInRun);
  else if (IsMarking)
    keepInSnapshot(loadRacing(Slot));
}

} // namespace stillpoint

using namespace stillpoint;
using namespace stillpoint::heap;

void still_log_range(void *Address, uint64_t Bytes) {
  if (const BlockKind Kind = theHeap().kinds().at(Address); isOld(Kind))
    logOldRange(Address, Bytes, Kind);
}

void still_store(StillRef *Slot, StillRef Value) {
  RuntimeScope Running;
  logIfNeeded(Slot, Value);
  __atomic_store_n(Slot, Value, __ATOMIC_RELEASE);
}

StillRef still_compare_exchange(StillRef *Slot, StillRef Expected,
                                StillRef Value) {
  RuntimeScope Running;
  logIfNeeded(Slot, Value);
  std::atomic_ref(*Slot).compare_exchange_strong(Expected, Value);
  return Expected;
}
