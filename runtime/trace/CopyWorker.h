// One thread's part in a copying trace. Copier.h tells the whole.
#ifndef STILLPOINT_RUNTIME_TRACE_COPYWORKER_H
#define STILLPOINT_RUNTIME_TRACE_COPYWORKER_H

#include "heap/MarkItem.h"
#include "heap/OldSpace.h"
#include "roots/Roots.h"
#include "trace/WorkPool.h"
#include "weak/Ephemerons.h"

#include <variant>

namespace stillpoint::gc {

/// The shares that the roots of a trace are dealt out in.
namespace job {
struct OneStack {
  size_t Index;
};
struct OtherRoots {};
struct LoggedSlots {
  std::span<const Slot> Entries;
};
struct LoggedRanges {
  std::span<const SlotRange> Entries;
};
/// Objects that are written with no barrier.
struct Untracked {
  std::span<const Object> Entries;
};
/// Slots that referred into the blocks being evacuated when they were recorded.
struct Referrers {
  std::span<const Slot> Entries;
};
} // namespace job

using CopyJob = std::variant<job::OneStack, job::OtherRoots, job::LoggedSlots,
                             job::LoggedRanges, job::Untracked, job::Referrers>;

/// What the workers of a copying trace share. Unless a member says otherwise,
/// the leader writes it outside the parallel phase.
struct CopyTrace {
  CopyTrace(OldSpace &Old, unsigned Workers) : Old(Old), Pool(Workers) {}

  OldSpace &Old;
  WorkPool<Slot> Pool;
  const RootSet *Roots = nullptr;
  std::vector<CopyJob> Jobs;
  /// Workers race for it.
  std::atomic<size_t> NextJob = 0;
  bool IsParallel = false;
  /// Every survivor stays where it is.
  bool IsInPlace = false;
  /// The properties of the blocks that a slot must refer into to be of concern.
  /// While a cycle is marking, that includes all the old ones.
  kind::Property Concern = kind::Remembered;
  WaitingEphemerons Waiting;
};

/// Its stack holds slots, of objects that it has copied or kept, which refer to
/// moving objects. No other worker knows of those slots. Workers race only for
/// headers, and never read each other's copies, so that needs no ordering.
class alignas(CacheLineBytes) CopyWorker : public InOwnCards {
public:
  /// Only a slot in the heap can be remembered until a later pause.
  enum class SlotHome : uint8_t { Heap, Root };

  CopyWorker(CopyTrace &Trace, unsigned Number)
      : Trace(Trace), Stack(Trace.Pool, Number),
        Space(Trace.Old, BlockKind::Old) {}

  /// Updates a slot that other workers may be updating too.
  [[gnu::always_inline]] void visit(Slot Shared, SlotHome Home) {
    const Value Held = Shared.loadShared();
    const BlockKind Kind = theHeap().kindOfMasked(Held);
    if (has(Kind, Trace.Concern) && !isSettled(Held, Kind))
      visitSlowly(Shared, Held, Kind, Home);
  }

  /// Keeps an object where it is.
  void pin(Object Obj);
  /// The same, but leaves its fields alone: native code may be writing them,
  /// and what they refer to is pinned.
  void pinUnscanned(Object Obj);

  /// Works until nothing is left, and returns true, or until it has copied
  /// \p MostWords.
  bool work(size_t MostWords = SIZE_MAX);

  /// Makes the copies known to the old space, once the trace is over.
  /// Returns the words that were copied.
  size_t close() {
    RecentlyShaded = {};
    return Space.close();
  }

  // The leader takes these results when no worker is active.

  /// The words that were copied or kept in this trace.
  size_t Words = 0;
  /// The objects that stay where they are, with their real headers.
  OwnVector<std::pair<Object, Header>> Kept;
  /// The ephemerons that were reached, at their new addresses. Their keys and
  /// values have yet to be looked at.
  OwnVector<Object> Ephemerons;
  OwnVector<Slot> CandidateReferrers;
  /// While a cycle is marking: the unmarked old objects that were referred to.
  OwnVector<MarkItem> Shaded;

private:
  /// Whether a reference into a block of concern is only to an object that the
  /// marker has already.
  static bool isSettled(Value Held, BlockKind Kind) {
    const Heap &H = theHeap();
    return !isRemembered(Kind) &&
           H.Marks.test(bitOf(owningWord(H.Values.masked(Held))));
  }

  void follow();
  template <bool StartsOnly, bool IsParallel> void followSome();
  void visitSlowly(Slot Shared, Value Held, BlockKind Kind, SlotHome Home);
  void noteField(Slot Field);
  Object moveSlowly(Object Obj, Header H);
  Object keep(Object Obj, Header H);
  void reachLarge(Object Obj);
  void scan(Object Obj, Header H);
  void scanLarge(Object Obj);
  void wakeEphemerons(Object Key);
  void shade(MarkItem Item);
  void noteAmbiguous(Word Bits);
  void visitLoggedSlot(Slot Logged);
  void visitWords(SlotRange Range);
  void visitFields(Object Obj, Places Within, bool OnlyYoung = false);

  bool runNextJob();
  void run(job::OneStack Job);
  void run(job::OtherRoots Job);
  void run(job::LoggedSlots Job);
  void run(job::LoggedRanges Job);
  void run(job::Untracked Job);
  void run(job::Referrers Job);

  CopyTrace &Trace;
  WorkStack<Slot> Stack;
  HoleAllocator Space;
  /// The young large objects that were reached, and have yet to be scanned.
  OwnVector<Object> Large;
  /// The objects that ambiguous words refer to, which have yet to be pinned.
  OwnVector<Object> Unpinned;
  /// Spares Shaded most repeats of the few objects that many refer to.
  std::array<Word, 64> RecentlyShaded{};
  /// Empty between scans, and kept for its memory.
  OwnVector<Slot> UnionSlots;
};

} // namespace stillpoint::gc

#endif
