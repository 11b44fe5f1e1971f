#include "weak/Finalizers.h"

#include "barrier/Mutator.h"
#include "exceptions/Catch.h"
#include "heap/Lookup.h"

#include <stillpoint/native.h>

namespace stillpoint::heap {

/// Nonzero within a finalizer, which cannot wait for itself.
static constinit thread_local unsigned FinalizerDepth = 0;

/// Entries dealt with between looks at the clock.
static constexpr size_t EntryBatch = 256;

// Reuse scatters the entries.
Finalizers::Entry *Finalizers::takeFirst(List &From) {
  constexpr size_t Ahead = 8;
  if (From.size() > Ahead)
    __builtin_prefetch(From[Ahead]);
  Entry *First = From.front();
  From.pop_front();
  return First;
}

void Finalizers::add(StillRef Object, StillFinalizer Run, StillRef Data) {
  const Encoding &Values = theHeap().Values;
  const Word Tag =
      (addressOf(Object) & ~Values.addressMask()) == 0 ? Values.usualTag() : 0;
  addToLogWeight(1);
  std::scoped_lock Guard(Lock);
  Entry *Added = Spent.empty() ? &Entries.emplace_back() : takeFirst(Spent);
  *Added = {addressOf(Object) + Tag, addressOf(Data), Run, Tag};
  Recent.push_back(Added);
}

std::optional<Finalizers::Entry> Finalizers::takeDue() {
  std::scoped_lock Guard(Lock);
  List &From = Due.empty() ? Unmarked : Due;
  if (From.empty())
    return std::nullopt;
  const Entry Next = std::exchange(*Spent.emplace_back(takeFirst(From)), {});
  if (&From == &Unmarked)
    for (Word Value : {Next.Object, Next.Data})
      keepInSnapshot(Value);
  InProgress.fetch_add(1);
  return Next;
}

bool Finalizers::runOne() {
  Thread::current().safepoint();
  std::optional<Entry> Next = takeDue();
  if (!Next)
    return false;

  ++FinalizerDepth;
  // As a cooperative call, so that a native finalizer's arguments stay still.
  std::optional<StillRef> Exception = catchRaise([&] {
    still_run_cooperative(
        [](void *Erased) {
          const Entry Call = *static_cast<Entry *>(Erased);
          Call.Run(wordAt(Call.Object - Call.AddedTag), wordAt(Call.Data));
        },
        &*Next);
  });
  --FinalizerDepth;
  InProgress.fetch_sub(1);
  Finished.notifyAll();
  if (Exception)
    still_raise(*Exception);
  return true;
}

void Finalizers::runDue() {
  while (runOne()) {
  }
  auto AllDone = [&] { return InProgress.load() == 0; };
  if (FinalizerDepth == 0 && !AllDone())
    Thread::current().blocking([&] { Finished.sleep(AllDone); });
}

void Finalizers::recordReferrers(Entry &Holder) {
  Sparse.record(&Holder.Object);
  Sparse.record(&Holder.Data);
}

void Finalizers::gatherRecent(RootSet &Roots) {
  for (Entry *Each : Recent)
    if (Each->Data != 0)
      still_visit(&Roots, &Each->Data, 1);
}

void Finalizers::decideRecent(FunctionRef<bool(Word)> IsDead, KeepFn Keep) {
  for (Entry *Each : Recent)
    (IsDead(Each->Object) ? Due : Older).push_back(Each);
  for (Entry *Each : Recent) {
    Keep(&Each->Object);
    recordReferrers(*Each);
  }
  Recent.clear();
}

void Finalizers::beginMarking() {
  IsDeciding = false;
  Unvisited.swap(Older);
  Unmarked.swap(Due);
}

// The program may get at a dead object through a weak reference before the pass
// is over. To it, that is no different from doing so just after.
void Finalizers::beginDeciding() {
  IsDeciding = true;
  Unvisited.swap(Older);
}

void Finalizers::markSome(KeepFn Keep) {
  for (size_t I = 0; I < EntryBatch && hasWork(); ++I) {
    const bool IsDue = Unvisited.empty();
    Entry *Next = takeFirst(IsDue ? Unmarked : Unvisited);
    if (IsDeciding && !IsDue) {
      (isUnmarked(Next->Object) ? Condemned : Older).push_back(Next);
      if (Unvisited.empty())
        Unmarked.swap(Condemned);
      continue;
    }
    if (IsDue)
      Keep(&Next->Object);
    Keep(&Next->Data);
    recordReferrers(*Next);
    (IsDue ? Due : Older).push_back(Next);
  }
}

void Finalizers::gatherAll(RootSet &Roots) {
  for (Entry &Each : Entries)
    for (Word *Slot : {&Each.Object, &Each.Data})
      still_visit(&Roots, Slot, 1);
}

void Finalizers::announce() {
  if (!(Due.empty() && Unmarked.empty()) && !OnDemand.load())
    Runner.call();
}

void Finalizers::resetAfterFork() {
  InProgress.store(FinalizerDepth);
  Finished.resetAfterFork();
  Runner.resetAfterFork();
}

} // namespace stillpoint::heap
