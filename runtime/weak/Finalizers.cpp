#include "weak/Finalizers.h"

#include "barrier/Barrier.h"
#include "exceptions/Catch.h"
#include "heap/Lookup.h"

#include <stillpoint/native.h>

namespace stillpoint::gc {

/// Nonzero within a finalizer, which cannot wait for itself.
static constinit thread_local unsigned FinalizerDepth = 0;

/// Entries dealt with between looks at the clock.
static constexpr size_t EntryBatch = 256;

// Reuse scatters the entries.
FinalizerTable::Entry *FinalizerTable::takeFirst(List &From) {
  constexpr size_t Ahead = 8;
  if (From.size() > Ahead)
    __builtin_prefetch(From[Ahead]);
  Entry *First = From.front();
  From.pop_front();
  return First;
}

void FinalizerTable::add(Value Subject, StillFinalizer Run, Value Data) {
  STILL_ASSERT_RUNNING();
  const Encoding &Values = theHeap().Values;
  const Word Tag =
      Values.masked(Subject) == Subject.bits() ? Values.usualTag() : 0;
  addToLogWeight(1);
  std::scoped_lock Guard(Lock);
  Entry *Added = Spent.empty() ? &Entries.emplace_back() : takeFirst(Spent);
  *Added = {Subject.bits() + Tag, Data.bits(), Run, Tag};
  Recent.push_back(Added);
}

std::optional<FinalizerTable::Entry> FinalizerTable::takeDue() {
  STILL_ASSERT_RUNNING();
  std::scoped_lock Guard(Lock);
  List &From = Due.empty() ? DueUnmarked : Due;
  if (From.empty())
    return std::nullopt;
  const Entry Next = std::exchange(*Spent.emplace_back(takeFirst(From)), {});
  InProgress.fetch_add(1);
  return Next;
}

bool FinalizerTable::runOne() {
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
          Call.Run(wordAt(Call.Subject - Call.AddedTag), wordAt(Call.Data));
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

void FinalizerTable::runDue() {
  STILL_ASSERT_RUNNING();
  while (runOne()) {
  }
  auto AllDone = [&] { return InProgress.load() == 0; };
  if (FinalizerDepth == 0 && !AllDone())
    Thread::current().blocking([&] { Finished.sleep(AllDone); });
}

void FinalizerTable::gatherRecent(RootSet &Roots) {
  STILL_ASSERT_STOPPED();
  for (Entry *Each : Recent)
    if (Each->Data != 0)
      Roots.Slots.push_back(SlotRange::counted(Each->data(), 1));
}

void FinalizerTable::decideRecent(IsDeadFn IsDead, KeepFn Keep) {
  STILL_ASSERT_STOPPED();
  for (Entry *Each : Recent)
    (IsDead(Each->subject().load()) ? Due : Alive).push_back(Each);
  for (Entry *Each : Recent) {
    Keep(Each->subject());
    Candidates.record(Each->subject());
    Candidates.record(Each->data());
  }
  Recent.clear();
}

void FinalizerTable::beginMarking() {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(Recent.empty() && !hasMarkingWork(),
               "a pass begins with every entry alive or due");
  IsDeciding = false;
  Unvisited.swap(Alive);
  DueUnmarked.swap(Due);
}

// The program may get at a dead object through a weak reference before the pass
// is over. To it, that is no different from doing so just after.
void FinalizerTable::beginDeciding() {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(Recent.empty() && !hasMarkingWork(),
               "a pass begins with every entry alive or due");
  IsDeciding = true;
  Unvisited.swap(Alive);
}

void FinalizerTable::markSome(KeepFn Keep) {
  STILL_ASSERT_STOPPED();
  for (size_t I = 0; I < EntryBatch && hasMarkingWork(); ++I) {
    const bool IsDue = Unvisited.empty();
    Entry *Next = takeFirst(IsDue ? DueUnmarked : Unvisited);
    if (IsDeciding && !IsDue) {
      (isUnmarked(Next->subject().load()) ? Condemned : Alive).push_back(Next);
      if (Unvisited.empty())
        DueUnmarked.swap(Condemned);
      continue;
    }
    if (IsDue)
      Keep(Next->subject());
    else
      Candidates.record(Next->subject());
    Keep(Next->data());
    (IsDue ? Due : Alive).push_back(Next);
  }
}

void FinalizerTable::gatherAll(RootSet &Roots) {
  STILL_ASSERT_STOPPED();
  for (Entry &Each : Entries)
    for (Slot Held : {Each.subject(), Each.data()})
      Roots.Slots.push_back(SlotRange::counted(Held, 1));
}

void FinalizerTable::check() const {
  STILL_ASSERT_STOPPED();
  size_t Listed = 0;
  for (const List *Each :
       {&Recent, &Alive, &Unvisited, &Condemned, &Due, &DueUnmarked, &Spent}) {
    Listed += Each->size();
    for (const Entry *Member : *Each)
      require(Each != &Spent || (Member->Subject | Member->Data) == 0,
              "a spent finalizer holds no reference");
  }
  require(Listed == Entries.size(), "each finalizer is in one list");
  require(isMarking() || !hasMarkingWork(),
          "a pass over the finalizers ends before marking does");
  require(Condemned.empty() || (IsDeciding && !Unvisited.empty()),
          "finalizers are condemned only during the second pass");
}

void FinalizerTable::announce() {
  STILL_ASSERT_STOPPED();
  if (!(Due.empty() && DueUnmarked.empty()) && !OnDemand.load())
    Runner.call();
}

void FinalizerTable::resetAfterFork() {
  InProgress.store(FinalizerDepth);
  Finished.resetAfterFork();
  Runner.resetAfterFork();
}

} // namespace stillpoint::gc
