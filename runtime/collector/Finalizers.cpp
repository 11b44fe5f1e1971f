#include "collector/Finalizers.h"

#include "fibers/Catch.h"
#include "heap/Heap.h"

#include <stillpoint/native.h>

namespace stillpoint::heap {

/// Nonzero within a finalizer, which cannot wait for itself.
static constinit thread_local unsigned FinalizerDepth = 0;

void Finalizers::add(StillRef Object, StillFinalizer Run, StillRef Data) {
  const Encoding &Values = theHeap().Values;
  const Word Tag =
      (addressOf(Object) & ~Values.addressMask()) == 0 ? Values.usualTag() : 0;
  std::scoped_lock Guard(Lock);
  Recent.push_back({addressOf(Object) + Tag, addressOf(Data), Run, Tag});
}

bool Finalizers::runOne() {
  Thread::current().safepoint();
  std::unique_lock Guard(Lock);
  if (Due.empty())
    return false;
  Entry Next = Due.front();
  Due.pop_front();
  InProgress.fetch_add(1);
  Guard.unlock();

  ++FinalizerDepth;
  // As a cooperative call, so that a native finalizer's arguments stay still.
  std::optional<StillRef> Exception = catchRaise([&] {
    still_run_cooperative(
        [](void *Erased) {
          const Entry Call = *static_cast<Entry *>(Erased);
          Call.Run(wordAt(Call.Object - Call.AddedTag), wordAt(Call.Data));
        },
        &Next);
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

void Finalizers::gather(RootSet &Roots, Objects Strength) {
  auto Add = [&](auto &List, Objects How) {
    for (Entry &Each : List) {
      if (Each.Data != 0)
        still_visit(&Roots, &Each.Data, 1);
      if (How == Objects::Strong)
        still_visit(&Roots, &Each.Object, 1);
    }
  };
  Add(Recent, Strength);
  if (Roots.Reach == RootSet::Extent::All) {
    Add(Older, Strength);
    Add(Due, Objects::Strong);
  }
}

// Each decides on all before it keeps any, since one may lead to another.

void Finalizers::decideRecent(IsDeadFn IsDead, KeepFn Keep) {
  if (Recent.empty())
    return;
  std::vector<Word *> Slots;
  Slots.reserve(Recent.size());
  for (const Entry &Each : Recent)
    Slots.push_back(
        &(IsDead(Each.Object) ? Due : Older).emplace_back(Each).Object);
  Recent.clear();
  for (Word *Slot : Slots)
    Keep(Slot);
}

void Finalizers::decideOlder(IsDeadFn IsDead, KeepFn Keep) {
  const size_t First = Due.size();
  std::erase_if(Older, [&](const Entry &Each) {
    const bool Dead = IsDead(Each.Object);
    if (Dead)
      Due.push_back(Each);
    return Dead;
  });
  for (size_t I = First; I < Due.size(); ++I)
    Keep(&Due[I].Object);
}

void Finalizers::announce() {
  if (!Due.empty() && !OnDemand.load())
    Runner.call();
}

void Finalizers::resetAfterFork() {
  InProgress.store(FinalizerDepth);
  Finished.resetAfterFork();
  Runner.resetAfterFork();
}

} // namespace stillpoint::heap
