#include "weak/Ephemerons.h"

#include "heap/CycleStage.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {

/// Ephemerons dealt with between looks at the clock.
static constexpr size_t EphemeronBatch = 256;

// A young one's key was in the program's hands after marking ended.
bool awaitsClearing(Object Ephemeron) {
  return cycleStage() == CycleStage::Clearing && !isInNursery(Ephemeron) &&
         isUnmarked(keyOf(Ephemeron).load());
}

void WaitingEphemerons::add(Object Ephemeron) {
  STILL_ASSERT_STOPPED();
  if (valueOf(Ephemeron).load().isNull()) {
    WeakReferences.push_back(Ephemeron);
    return;
  }
  const Object Key = findReferent(keyOf(Ephemeron).load());
  Key.addFlag(Header::AwaitedKey);
  Tables[theHeap().indexOf(Key)].emplace(Key.storage(), Ephemeron);
}

void WaitingEphemerons::wake(Object Key, FunctionRef<void(Object)> Woken) {
  std::scoped_lock Guard(Lock);
  Key.removeFlag(Header::AwaitedKey);
  const auto Found = Tables.find(theHeap().indexOf(Key));
  if (Found == Tables.end())
    return;
  ByKey &Table = Found->second;
  auto [First, Last] = Table.equal_range(Key.storage());
  for (auto Each = First; Each != Last; ++Each)
    Woken(Each->second);
  Table.erase(First, Last);
  if (Table.empty())
    Tables.erase(Found);
}

void WaitingEphemerons::clearSome(IsDeadFn IsDead, KeepFn Survivor) {
  STILL_ASSERT_STOPPED();
  for (size_t I = 0; I < EphemeronBatch && !Tables.empty(); ++I) {
    ByKey &Table = Tables.begin()->second;
    for (Slot Field : keyAndValueOf(Table.extract(Table.begin()).mapped()))
      Field.store({});
    if (Table.empty())
      Tables.erase(Tables.begin());
  }
  for (size_t I = 0; I < EphemeronBatch && !WeakReferences.empty(); ++I) {
    const Slot Key = keyOf(WeakReferences.back());
    WeakReferences.pop_back();
    if (IsDead(Key.load()))
      Key.store({});
    else
      Survivor(Key);
  }
}

void DeferredEphemerons::take(OwnVector<Object> &Found) {
  Deferred.insert(Deferred.end(), Found.begin(), Found.end());
  Found.clear();
}

void DeferredEphemerons::beginMarking() {
  STILL_ASSERT(Deferred.empty() && Waiting.empty(),
               "the last cycle must have settled every ephemeron");
}

void DeferredEphemerons::markSome(KeepFn Keep) {
  for (size_t I = 0; I < EphemeronBatch && hasMarkingWork(); ++I) {
    const Object Ephemeron = Deferred.front();
    Deferred.pop_front();
    if (isUnmarked(keyOf(Ephemeron).load()))
      Waiting.add(Ephemeron);
    else
      for (Slot Field : keyAndValueOf(Ephemeron))
        Keep(Field);
  }
}

} // namespace stillpoint::gc
