#include "tasks/Waiter.h"

#include "tasks/Carrier.h"
#include "tasks/Keys.h"
#include "tasks/SpinLock.h"

#include <mutex>

namespace stillpoint::tasks {
namespace {

struct WaiterList {
  SpinLock Lock;
  Waiter *First = nullptr;
};

/// Lists stay short with 100,000 waiters. Pages not used cost nothing.
constinit WaiterList WaiterLists[1 << 16];

WaiterList &listFor(ItemName Name) {
  // Neighbouring indices get neighbouring lists.
  constexpr unsigned NeighbourBits = 8;
  const uint64_t Group =
      scramble(Name.Collection + scramble(Name.Hash >> NeighbourBits));
  return WaiterLists[(Group + Name.Hash) % std::size(WaiterLists)];
}

} // namespace

Waiter::Waiter(Carrier &Self, const Item &Wanted)
    : Self(Self), Wanted(Wanted), Name{Wanted.Items->Id, Wanted.Hash},
      Items(Roots.hold(Wanted.Items)), Key(Roots.hold(Wanted.Key)) {}

std::string Waiter::describeItem() const {
  Item Current = Wanted;
  refresh(Current);
  return Current.describe();
}

void Waiter::enlist() {
  WaiterList &List = listFor(Name);
  std::lock_guard Hold(List.Lock);
  STILL_ASSERT(!Link, "a waiter is on one list at most");
  Next = List.First;
  if (Next)
    Next->Link = &Next;
  Link = &List.First;
  *Link = this;
}

void Waiter::unlink() {
  STILL_ASSERT(Link && *Link == this,
               "a listed waiter knows what points to it");
  *Link = Next;
  if (Next)
    Next->Link = Link;
  Link = nullptr;
}

static bool isOwnTeam(const Team &Other) {
  return Carrier::Running && &Carrier::Running->team() == &Other;
}

Waiter *Waiter::claim(ItemName Name, uint32_t &Count) {
  WaiterList &List = listFor(Name);
  std::lock_guard Hold(List.Lock);
  Waiter *Claimed = nullptr;
  for (Waiter *Each = List.First, *After; Each; Each = After) {
    After = Each->Next;
    // Another run must be kept from ending, and from dropping the step.
    Team &Owner = Each->Self.team();
    if (Each->Name != Name || !(isOwnTeam(Owner) || Owner.enter()))
      continue;
    Each->unlink();
    Each->Next = std::exchange(Claimed, Each);
    STILL_ASSERT(Count != 0, "a table counts all of its waiters");
    --Count;
  }
  return Claimed;
}

[[gnu::noinline]] void Waiter::wake(Waiter *Claimed) {
  while (Claimed) {
    Carrier &Parked = std::exchange(Claimed, Claimed->Next)->Self;
    Team &Owner = Parked.team();
    if (isOwnTeam(Owner))
      Carrier::Running->wake(Parked);
    else if (Parked.signal())
      Owner.submitFromOutside(Parked);
    else
      Owner.leave();
  }
}

void Waiter::park() {
  Self.Waiting = this;
  Self.park();
  Self.Waiting = nullptr;
}

void Waiter::abandon() {
  {
    std::lock_guard Hold(listFor(Name).Lock);
    if (Link)
      unlink();
  }
  this->~Waiter();
}

} // namespace stillpoint::tasks
