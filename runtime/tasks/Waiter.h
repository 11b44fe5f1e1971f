// A step that waits for an item.
#ifndef STILLPOINT_RUNTIME_TASKS_WAITER_H
#define STILLPOINT_RUNTIME_TASKS_WAITER_H

#include "tasks/Items.h"

#include <stillpoint/handles.h>

#include <compare>

namespace stillpoint::tasks {

/// Names an item without referring to the heap. Different keys may share one.
struct ItemName {
  uint64_t Collection;
  uint64_t Hash;

  auto operator<=>(const ItemName &) const = default;
};

/// Lives on the step's stack. The waiters of all collections share one table of
/// lists, so items that nobody waits for pay nothing for them.
class Waiter {
public:
  Waiter(Carrier &Self, const Item &Wanted);

  ItemName item() const { return Name; }
  std::string describeItem() const;

  /// Gives \p Stale the present addresses of the collection and the key.
  void refresh(Item &Stale) const {
    Stale.Items = Items.get();
    Stale.Key = Key.get();
  }

  /// Both need the lock of the item's table. claim removes the item's waiters
  /// from the list, and from \p Count; the result must go to wake.
  void enlist();
  static Waiter *claim(ItemName Name, uint32_t &Count);
  static void wake(Waiter *Claimed);

  /// Follows enlist, and returns after wake.
  void park();

  /// Stands for the destructor, when the run has ended and the step is dropped.
  void abandon();

private:
  void unlink();

  Carrier &Self;
  const Item &Wanted;
  const ItemName Name;
  HandleScope Roots;
  const Local<Collection> Items;
  const Local<void> Key;
  /// Guarded by the list's lock. Link is null unless it is in the list.
  Waiter *Next = nullptr;
  Waiter **Link = nullptr;
};

} // namespace stillpoint::tasks

#endif
