// From a return address to its descriptor.
//
// Adding a table costs the same whatever its size. A site is decoded when it
// is first looked up, and from then on found in a hash table with no lock.
#ifndef STILLPOINT_RUNTIME_WALKER_CODEMAP_H
#define STILLPOINT_RUNTIME_WALKER_CODEMAP_H

#include "walker/Descriptor.h"

#include <stillpoint/contract.h>

#include <atomic>
#include <cstdint>
#include <utility>

namespace stillpoint::walker {

/// The process's one map. Any thread may call anything at any time, except
/// where noted.
class CodeMap {
public:
  /// Open addressing, at most a quarter full.
  struct Cache {
    Descriptor &home(uintptr_t Key) const {
      uintptr_t Hash = Key * (sizeof(Descriptor) / arch::InstructionAlignment);
      return *reinterpret_cast<Descriptor *>(reinterpret_cast<char *>(Entries) +
                                             (Hash & ByteMask));
    }

    /// The entry that has \p Key, or else the free one where it would go; and
    /// which of the two it is.
    std::pair<Descriptor &, bool> probe(uintptr_t Key) const {
      for (uintptr_t Next = Key;; Next += arch::InstructionAlignment) {
        Descriptor &Entry = home(Next);
        const uintptr_t Found = Entry.Key.load(std::memory_order_acquire);
        if (Found == Key) [[likely]]
          return {Entry, true};
        if (Found == 0)
          return {Entry, false};
      }
    }

    /// Null unless the address is an alias or has been looked up before.
    const Descriptor *findCached(uintptr_t Key) const {
      auto [Entry, IsFound] = probe(Key);
      return IsFound ? &Entry : nullptr;
    }

    /// Null if no table describes the address, which is not zero. Still right,
    /// but slower, when this copy of the cache has been outgrown.
    const Descriptor *find(uintptr_t ReturnAddress) const {
      if (const Descriptor *Entry = findCached(ReturnAddress)) [[likely]]
        return Entry;
      return findSlowly(ReturnAddress);
    }

    Descriptor *Entries;
    uintptr_t ByteMask;
  };

  /// A walk keeps a copy in registers.
  static Cache cache() { return *Current.load(std::memory_order_acquire); }

  /// Tables are counted: each add needs a remove, and no stack may hold frames
  /// of a table that goes.
  static void add(const StillIndexEntry *Begin, const StillIndexEntry *End);
  static void remove(const StillIndexEntry *Begin, const StillIndexEntry *End);

  /// Makes \p Alias a return address with the descriptor of \p Site, and the
  /// flag IsAlias, until that site's table is removed.
  static void addAlias(uintptr_t Alias, const FrameShape &Site);

  /// Frees outgrown caches. No thread may be walking.
  static void reclaim();

private:
  friend class CodeMapState;
  static const Descriptor *findSlowly(uintptr_t ReturnAddress);

  static std::atomic<const Cache *> Current;
};

} // namespace stillpoint::walker

#endif
