#include "weak/Ephemerons.h"

#include "heap/Lookup.h"

namespace stillpoint::heap {

// A young one's key was in the program's hands after marking ended.
bool awaitsClearing(const Word *Ephemeron) {
  return IsClearing && isOld(theHeap().kinds().at(Ephemeron)) &&
         isUnmarked(Ephemeron[EphemeronKey]);
}

void WaitingEphemerons::add(Word *Ephemeron) {
  if (Ephemeron[EphemeronValue] == 0) {
    WeakReferences.push_back(Ephemeron);
    return;
  }
  Word *Key = findReferent(Ephemeron[EphemeronKey]);
  __atomic_fetch_or(Key, Header::AwaitedKey, __ATOMIC_RELAXED);
  Tables[theHeap().indexOf(Key)].emplace(Key, Ephemeron);
}

void WaitingEphemerons::wake(Word *Key, KeepFn Keep) {
  std::scoped_lock Guard(Lock);
  __atomic_fetch_and(Key, ~Word{Header::AwaitedKey}, __ATOMIC_RELAXED);
  const auto Found = Tables.find(theHeap().indexOf(Key));
  if (Found == Tables.end())
    return;
  auto &ByKey = Found->second;
  auto [First, Last] = ByKey.equal_range(Key);
  for (auto Each = First; Each != Last; ++Each)
    Keep(Each->second);
  ByKey.erase(First, Last);
  if (ByKey.empty())
    Tables.erase(Found);
}

bool WaitingEphemerons::clearSome(Candidates &Sparse) {
  constexpr size_t Batch = 256;
  for (size_t I = 0; I < Batch && !Tables.empty(); ++I) {
    auto &ByKey = Tables.begin()->second;
    Word *Ephemeron = ByKey.extract(ByKey.begin()).mapped();
    Ephemeron[EphemeronKey] = Ephemeron[EphemeronValue] = 0;
    if (ByKey.empty())
      Tables.erase(Tables.begin());
  }
  for (size_t I = 0; I < Batch && !WeakReferences.empty(); ++I) {
    Word *Key = WeakReferences.back() + EphemeronKey;
    WeakReferences.pop_back();
    if (isUnmarked(*Key))
      *Key = 0;
    else
      Sparse.record(Key);
  }
  return !Tables.empty() || !WeakReferences.empty();
}

} // namespace stillpoint::heap
