// A collection is split into shards, each an open-addressed table. An entry is
// written once and never removed, so a lookup takes no lock: it acquires an
// entry's key, which was released after the rest. Nor could it hold one, since
// comparing keys may call the program and so collect.
//
// A put looks up its key in the same way, and ends at an empty entry. Then it
// takes the table's lock, and starts again if that entry has been filled or the
// table outgrown. A get that has to wait does the same before it joins the
// waiters, so a put either comes before that test or sees the waiter.
//
// Neighbouring indices are usually used together. Each run of them therefore
// shares a shard and a probe sequence, and lies side by side in memory.

#include "tasks/Items.h"

#include "exceptions/Catch.h"
#include "fibers/Context.h"
#include "tasks/Carrier.h"
#include "tasks/Keys.h"
#include "tasks/SpinLock.h"
#include "tasks/Waiter.h"

#include <stillpoint/handles.h>
#include <stillpoint/native.h>

#include <cstddef>
#include <mutex>

namespace stillpoint::tasks {
namespace {

constexpr unsigned RunBits = 6;
constexpr uint64_t FirstCapacity = 8;

/// Stands for a null key, since that marks an empty entry.
alignas(STILL_WORD_BYTES) char NullKey;

template <typename T> T *loadAcquire(T *&Slot) {
  return std::atomic_ref(Slot).load(std::memory_order_acquire);
}

uint64_t scrambleRun(uint64_t Hash) { return scramble(Hash >> RunBits); }

struct ItemEntry {
  StillRef Key;
  StillRef Value;
  uint64_t Hash;

  bool isEmpty() { return !loadAcquire(Key); }

  void fill(const ItemEntry &From) {
    Hash = From.Hash;
    publish(Value, From.Value);
    publish(Key, From.Key);
  }

  static void publish(StillRef &Slot, StillRef Reference) {
    if (isInHeap(Reference))
      still_store(&Slot, Reference); // It releases too.
    else
      std::atomic_ref(Slot).store(Reference, std::memory_order_release);
  }
};

/// Every position of a table, in the order that one hash tries them.
class ProbeSequence {
public:
  ProbeSequence(uint64_t Hash, uint64_t Capacity)
      : Mask(Capacity - 1), Stride(scrambleRun(Hash) >> 32 | 1),
        Position(scrambleRun(Hash) + Hash % (1U << RunBits)) {}

  uint64_t operator*() const { return Position & Mask; }
  void operator++() { Position += Stride; }

private:
  uint64_t Mask;
  uint64_t Stride;
  uint64_t Position;
};

} // namespace

/// A heap object. Each table of a shard has a different capacity.
struct ItemTable {
  static ItemTable &create(uint64_t Capacity);

  ItemEntry &operator[](uint64_t Position) {
    return reinterpret_cast<ItemEntry *>(this + 1)[Position];
  }
  bool isFull() const { return 3 * Used >= 2 * Capacity; }

  /// A power of two.
  uint64_t Capacity;
  /// Guards the rest, and the filling of entries.
  SpinLock Lock;
  bool IsOutgrown;
  /// At least the number of steps that wait for keys of this shard.
  uint32_t Waiters;
  uint64_t Used;
};

ItemTable &ItemTable::create(uint64_t Capacity) {
  static constexpr uint32_t Refs[] = {offsetof(ItemEntry, Key),
                                      offsetof(ItemEntry, Value)};
  static constexpr StillLayout Entry = {
      sizeof(ItemEntry), 0, std::size(Refs), 0, Refs, nullptr, nullptr, 0};
  static constexpr StillLayout Table = {
      sizeof(ItemTable), 0,       0,      0,
      nullptr,           nullptr, &Entry, offsetof(ItemTable, Capacity)};
  return *static_cast<ItemTable *>(still_alloc_object(&Table, 0, Capacity));
}

Collection &Collection::create(const char *Name, StillKeysEqual Equal) {
  static std::atomic<uint64_t> LastId = 0;
  if (gc::theHeap().Values.usualTag() != 0)
    fatal("item and tag collections hold plain addresses, so they need a value "
          "encoding in which tag 0 marks a reference");
  constexpr size_t RefBytes = offsetof(Collection, Id);
  auto &Made = *static_cast<Collection *>(
      still_alloc(RefBytes / STILL_WORD_BYTES, sizeof(Collection) - RefBytes));
  Made.Id = LastId.fetch_add(1, std::memory_order_relaxed) + 1;
  Made.Name = Name;
  Made.Equal = Equal;
  return Made;
}

static uint64_t hashKey(const Collection &Items, StillRef Key) {
  return Key && !Items.Equal ? hashStructure(Key) : 0;
}

/// Where a lookup ended. Good until the next safepoint.
struct Item::Probe {
  ItemTable *Table = nullptr;
  ItemEntry *Entry = nullptr;
  bool Found = false;

  /// With the lock held: whether the key still belongs in Entry.
  bool isStillVacant() const { return !Table->IsOutgrown && Entry->isEmpty(); }
};

Item::Item(void *Items, uint64_t Index, StillRef Key)
    : Items(static_cast<Collection *>(Items)), Key(Key), Index(Index),
      Hash(Index + hashKey(*this->Items, Key)) {}

inline ItemTable *&Item::shard() const {
  return Items->Shards[scrambleRun(Hash) >> (64 - Collection::ShardBits)];
}

[[gnu::always_inline]] inline Item::Probe Item::probe() {
  for (ItemTable *Table = loadAcquire(shard()); Table;) {
    const uint64_t Capacity = Table->Capacity;
    for (ProbeSequence At(Hash, Capacity); Table->Capacity == Capacity; ++At) {
      ItemEntry &Entry = (*Table)[*At];
      StillRef Other = loadAcquire(Entry.Key);
      if (!Other)
        return {Table, &Entry, false};
      if (Entry.Hash != Hash)
        continue;
      if (Other == (Key ? Key : &NullKey))
        return {Table, &Entry, true};
      const bool Same = isSameKey(Other);
      Table = loadAcquire(shard());
      if (Same && Table->Capacity == Capacity)
        return {Table, &(*Table)[*At], true};
    }
  }
  return {};
}

bool Item::isSameKey(StillRef Other) {
  if (!Key || Other == &NullKey)
    return false;
  if (!Items->Equal)
    return haveSameStructure(Key, Other);
  const bool Same = Items->Equal(Key, Other) != 0;
  if (Anchor)
    Anchor->refresh(*this);
  return Same;
}

/// Does nothing if another thread gets there first.
[[gnu::noinline]] void Item::grow(uint64_t FromCapacity) {
  ItemTable &Larger =
      ItemTable::create(FromCapacity ? 2 * FromCapacity : FirstCapacity);
  auto *Slot = reinterpret_cast<StillRef *>(&shard());
  if (FromCapacity == 0) {
    still_compare_exchange(Slot, nullptr, &Larger);
    return;
  }
  ItemTable &Old = *loadAcquire(shard());
  std::lock_guard Hold(Old.Lock);
  if (Old.IsOutgrown || Old.Capacity != FromCapacity)
    return;
  // One entry in the log, in place of one for each item.
  still_log_range(&Larger[0], Larger.Capacity * sizeof(ItemEntry));
  for (uint64_t I = 0; I < FromCapacity; ++I) {
    if (Old[I].isEmpty())
      continue;
    ProbeSequence At(Old[I].Hash, Larger.Capacity);
    while (!Larger[*At].isEmpty())
      ++At;
    Larger[*At].fill(Old[I]);
  }
  Larger.Used = Old.Used;
  Larger.Waiters = Old.Waiters;
  Old.IsOutgrown = true;
  still_compare_exchange(Slot, &Old, &Larger);
}

bool Item::tryPut(StillRef Value) {
  for (;;) {
    const Probe End = probe();
    if (End.Found)
      return false;
    if (!End.Table) {
      grow(0);
      continue;
    }
    ItemTable &Table = *End.Table;
    std::unique_lock Hold(Table.Lock);
    if (!End.isStillVacant())
      continue;
    if (Table.isFull()) {
      Hold.unlock();
      grow(Table.Capacity);
      continue;
    }
    End.Entry->fill({Key ? Key : &NullKey, Value, Hash});
    ++Table.Used;
    if (Table.Waiters != 0) {
      Waiter *Woken = Waiter::claim({Items->Id, Hash}, Table.Waiters);
      Hold.unlock();
      Waiter::wake(Woken);
    }
    return true;
  }
}

std::optional<StillRef> Item::tryGet() {
  const Probe End = probe();
  return End.Found ? std::optional(End.Entry->Value) : std::nullopt;
}

StillRef Item::await(Carrier &Self) {
  if (!loadAcquire(shard()))
    grow(0);
  Waiter Waiting(Self, *this);
  Anchor = &Waiting;
  releaseArguments();
  // A put of another key with the same hash wakes it too.
  for (;;) {
    const Probe End = probe();
    if (End.Found)
      return End.Entry->Value;
    {
      std::lock_guard Hold(End.Table->Lock);
      if (!End.isStillVacant())
        continue;
      ++End.Table->Waiters;
      Waiting.enlist();
    }
    Waiting.park();
    Waiting.refresh(*this);
  }
}

std::string Item::describe() const {
  const std::string Owner = " of item collection " +
                            (Items->Name ? "'" + std::string(Items->Name) + "'"
                                         : std::to_string(Items->Id));
  if (Key && Items->Describe) {
    char Text[100] = "";
    Items->Describe(Key, Text, sizeof Text);
    return "key " + std::string(Text) + Owner;
  }
  if (Key && (Items->Equal || Index == 0))
    return "a key" + Owner;
  return "key " + std::to_string(static_cast<int64_t>(Index)) + Owner;
}

void Item::forEach(Collection &Items, StillItemVisitor Visit,
                   StillRef Environment) {
  // The position of an entry in one table never changes, outgrown or not.
  std::optional<Persistent<ItemTable>> Table(std::in_place);
  std::optional<StillRef> Exception = catchRaise([&] {
    for (ItemTable *&Shard : Items.Shards) {
      Table->set(loadAcquire(Shard));
      const uint64_t Capacity = Table->get() ? Table->get()->Capacity : 0;
      for (uint64_t I = 0; I < Capacity; ++I) {
        ItemEntry &Entry = (*Table->get())[I];
        if (Entry.isEmpty())
          continue;
        StillRef Key = Entry.Key == &NullKey ? nullptr : Entry.Key;
        Visit(Environment, Entry.Hash - hashKey(Items, Key), Key, Entry.Value);
        still_safepoint();
      }
    }
  });
  Table.reset();
  if (Exception)
    still_raise(*Exception);
}

} // namespace stillpoint::tasks
