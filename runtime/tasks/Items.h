// A single-assignment map in the collected heap. Items.cpp tells how it works.
#ifndef STILLPOINT_RUNTIME_TASKS_ITEMS_H
#define STILLPOINT_RUNTIME_TASKS_ITEMS_H

#include "tasks/Task.h"

#include <optional>
#include <string>

namespace stillpoint::tasks {

struct ItemTable;
class Waiter;

/// A heap object: an item collection or a tag collection.
struct Collection {
  static constexpr unsigned ShardBits = 5;

  static Collection &create(const char *Name, StillKeysEqual Equal);

  /// Each is null until it is first needed. Written with the barrier and a
  /// release; read with an acquire.
  ItemTable *Shards[1 << ShardBits];
  /// The same, for the newest step of a tag collection.
  Prescription *Steps;

  /// The rest is set before the collection is shared.
  uint64_t Id;
  const char *Name;
  StillKeysEqual Equal;
  StillKeyDescriber Describe;
  /// For tags: each is also put, and counts only the first time.
  bool IsUnique;
};

/// One key of one collection. Its operations are safepoints, during which the
/// caller keeps their arguments, and the constructor's, pinned.
class Item {
public:
  Item(void *Items, uint64_t Index, StillRef Key);

  /// False if there is a value already.
  bool tryPut(StillRef Value);
  std::optional<StillRef> tryGet();
  /// Parks \p Self until there is a value. Releases the call's arguments.
  StillRef await(Carrier &Self);

  /// Such as "key 7 of item collection 'cells'".
  std::string describe() const;

  static void forEach(Collection &Items, StillItemVisitor Visit,
                      StillRef Environment);

private:
  friend class Waiter;
  struct Probe;

  ItemTable *&shard() const;
  Probe probe();
  bool isSameKey(StillRef Other);
  void grow(uint64_t FromCapacity);

  Collection *Items;
  StillRef Key;
  uint64_t Index;
  /// The index plus the hash of the key.
  uint64_t Hash;
  /// Once the arguments have been released: follows them when they move.
  const Waiter *Anchor = nullptr;
};

} // namespace stillpoint::tasks

#endif
