#include "trace/Marker.h"

#include "heap/Lookup.h"

namespace stillpoint::gc {
namespace {

constinit WaitStatistics MarkWaits("mark work");

/// A smaller slice is over before another thread has woken.
constexpr size_t BytesWorthHelp = 512 * KiB;

static_assert(MarkPacketItems <= WorkStack<MarkItem>::Capacity);

} // namespace

Marker::Marker(CandidateSet &Candidates, unsigned WorkerCount)
    : Candidates(Candidates), Trace(WorkerCount), Workers(Trace, WorkerCount) {}

void Marker::keep(Slot Root) { Workers.leader().shade(Root.load(), Root); }

void Marker::begin(const RootSet &Roots) {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(!hasWork(), "the last marking must have run to its end");
  Trace.MarkedWords.store(0, std::memory_order_relaxed);
  Workers.forEach([](MarkWorker &Each) { Each.RawWords = 0; });
  absorb(Roots);
}

void Marker::absorb(const RootSet &Roots) {
  STILL_ASSERT_STOPPED();
  MarkWorker &Leader = Workers.leader();
  for (Object Obj : Roots.Pinned)
    Leader.Stack.push({Obj, MarkItem::Unchecked});
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  // The frames of a recursion mostly hold the same few references.
  std::array<Value, 64> Recent{};
  Roots.visitAll([=, &Leader,
                  &Recent](Slot Root) __attribute__((always_inline)) {
    const Value Held = Root.load();
    if (Kinds.ofReferent(Held.bits() & AddressMask) != BlockKind::Free &&
        std::exchange(Recent[Held.bits() / WordBytes % Recent.size()], Held) !=
            Held)
      Leader.shadeOutOfLine(Held);
  });
}

void Marker::absorb(std::span<const MarkItem> Shaded) {
  STILL_ASSERT_STOPPED();
  Workers.leader().Stack.adopt({Shaded.begin(), Shaded.end()});
}

void Marker::absorb(const WriteLog &Log) {
  STILL_ASSERT_STOPPED();
  MarkWorker &Leader = Workers.leader();
  for (Slot Logged : Log.Slots)
    Leader.shadeLogged(Logged);
  for (SlotRange Logged : Log.Ranges)
    Leader.shadeLogged(Logged);
}

void Marker::takeUnsettled(WriteLog &Log) {
  STILL_ASSERT_STOPPED();
  OwnVector<Slot> &Unsettled = Workers.leader().Unsettled;
  for (Slot Payload : Unsettled)
    Log.Ranges.push_back(SlotRange::counted(Payload, 1));
  Log.Weight += Unsettled.size();
  Unsettled.clear();
}

void Marker::markSlice(StoppedWorld &World, size_t Bytes, uint64_t Deadline) {
  STILL_ASSERT_STOPPED();
  auto MayGoOn = [&] {
    return markedBytes() < Bytes && os::isBefore(Deadline);
  };
  // Help is called only for a job that has lasted a while.
  const size_t Alone =
      Workers.hasOnlyLeader() ? SIZE_MAX
      : World.parkedThreads() != 0 && World.hasCoreForEachThread()
          ? markedBytes() + (BytesWorthHelp / 32)
          : markedBytes() + BytesWorthHelp;
  do {
    if (!Workers.leader().step(/*IsParallel=*/false) || !MayGoOn())
      return;
  } while (markedBytes() < Alone);

  Workers.runInParallel(World, "mark", [&](MarkWorker &Self) {
    while (MayGoOn()) {
      if (Self.step(/*IsParallel=*/true))
        Self.Stack.shareIfWanted();
      else if (!Trace.Pool.awaitWork(MarkWaits))
        return;
    }
    Self.Stack.spillAll();
    Trace.Pool.leaveEarly();
  });
}

void Marker::markConcurrently(uint64_t Deadline) {
  STILL_ASSERT_RUNNING();
  // No pause can overlap this, so the leader's worker is free.
  const NoSafepointScope NoSafepoint;
  MarkWorker &Self = Workers.leader();
  while (!Thread::current().stopRequested() &&
         Self.step(/*IsParallel=*/false) && os::isBefore(Deadline)) {
  }
  Self.Stack.spillAll();
  Deferred.take(Self.Deferred);
}

void Marker::flush() {
  STILL_ASSERT_STOPPED();
  Workers.leader().Stack.spillAll();
  Workers.forEach([&](MarkWorker &Each) {
    Candidates.record(Each.CandidateReferrers);
    Deferred.take(Each.Deferred);
  });
}

size_t Marker::rawBytes() const {
  size_t Words = 0;
  Workers.forEach([&](const MarkWorker &Each) { Words += Each.RawWords; });
  return Words * WordBytes;
}

bool Marker::clearSomeEphemerons() {
  Trace.Waiting.clearSome([](Value Key) { return isUnmarked(Key); },
                          [&](Slot Key) { Candidates.record(Key); });
  return !Trace.Waiting.empty();
}

} // namespace stillpoint::gc
