// One thread's part in marking. Marker.h tells the whole.
#ifndef STILLPOINT_RUNTIME_TRACE_MARKWORKER_H
#define STILLPOINT_RUNTIME_TRACE_MARKWORKER_H

#include "heap/Heap.h"
#include "heap/MarkItem.h"
#include "heap/Object.h"
#include "trace/WorkPool.h"
#include "weak/Ephemerons.h"

namespace stillpoint::gc {

/// What the workers of a marking share.
struct MarkTrace {
  explicit MarkTrace(unsigned Workers) : Pool(Workers) {}

  WorkPool<MarkItem> Pool;
  /// Each worker adds to it after each step.
  alignas(CacheLineBytes) std::atomic<size_t> MarkedWords = 0;
  WaitingEphemerons Waiting;
};

class alignas(CacheLineBytes) MarkWorker : public InOwnCards {
public:
  MarkWorker(MarkTrace &Trace, unsigned Number)
      : Stack(Trace.Pool, Number), Trace(Trace) {}

  /// Does a quantum of work. Returns false if there was none.
  bool step(bool IsParallel);

  /// Has what \p Held refers to marked. \p Referrer is the slot that holds it,
  /// if evacuation must be told of that one.
  [[gnu::always_inline]] void shade(Value Held, Slot Referrer = {},
                                    bool IsTrusted = true) {
    const Heap &H = theHeap();
    const Word Address = H.Values.address(Held);
    const BlockKind Kind = H.kinds().ofReferent(Address);
    if (!isOld(Kind))
      return;
    if (Kind == BlockKind::Candidate && Referrer)
      CandidateReferrers.push_back(Referrer);
    __builtin_prefetch(owningWord(Address));
    Stack.push(IsTrusted ? MarkItem::ofReferent(Address, Kind)
                         : MarkItem(owningWord(Address), MarkItem::Unchecked));
  }
  /// The same for a word that may hold any bits.
  void shadeAmbiguous(Word Bits);
  /// These take entries of a write log that no trace has visited.
  void shadeLogged(Slot Logged);
  void shadeLogged(SlotRange Logged);
  [[gnu::noinline]] void shadeOutOfLine(Value Held, Slot Referrer = {}) {
    shade(Held, Referrer);
  }

  WorkStack<MarkItem> Stack;

  // The leader takes these results when no worker is active.

  OwnVector<Slot> CandidateReferrers;
  /// The ephemerons that were marked before their keys.
  OwnVector<Object> Deferred;
  /// Words of unions that referred to unmarked or movable objects, in arms that
  /// did not apply. The program may have been changing the tag, which has no
  /// barrier.
  OwnVector<Slot> Unsettled;
  /// The words that were marked in long objects with no references.
  size_t RawWords = 0;

private:
  /// Objects are fetched this many ahead of their scan.
  static constexpr unsigned PrefetchDepth = 16;

  template <bool StartsOnly, bool IsParallel> void markSome();
  void takeFetched(unsigned Count);
  size_t markSlowly(MarkItem Item);
  size_t scanChunk(Object Obj, Word *From);
  void scan(Object Obj, Header H, Places Within = {});
  void scanUnions(Object Obj, Header H, Places Within);
  void keepEphemeron(Object Ephemeron);

  MarkTrace &Trace;
  /// The words that were marked in the present step.
  size_t Words = 0;
  /// Empty between scans, and kept for its memory.
  OwnVector<Slot> PresentSlots;
  /// A ring, with null items in its free places.
  std::array<MarkItem, PrefetchDepth> Fetching{};
  size_t NextFetch = 0;
};

} // namespace stillpoint::gc

#endif
