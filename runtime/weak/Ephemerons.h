// The ephemerons whose keys were still unmarked when marking ran dry. No step
// of theirs takes longer for there being many.
#ifndef STILLPOINT_RUNTIME_WEAK_EPHEMERONS_H
#define STILLPOINT_RUNTIME_WEAK_EPHEMERONS_H

#include "heap/Candidates.h"

#include <deque>
#include <map>
#include <memory_resource>
#include <unordered_map>

namespace stillpoint::heap {

/// Whether marking has ended, and ephemerons may still name dead keys. Changes
/// only while the world is stopped.
inline constinit bool IsClearing = false;

/// Whether \p Ephemeron must read as null, although it has yet to be cleared.
/// Any running thread may ask.
bool awaitsClearing(const Word *Ephemeron);

class WaitingEphemerons {
public:
  /// Gets an ephemeron whose key has proved to be alive.
  using KeepFn = FunctionRef<void(Word *)>;

  /// No worker may be marking, or it could miss the key's AwaitedKey flag.
  void add(Word *Ephemeron);
  /// For a key that has that flag, and has just been marked. Any worker may.
  void wake(Word *Key, KeepFn Keep);

  /// After marking, with the world stopped: makes a few ephemerons forget their
  /// dead keys. Returns whether any are left.
  bool clearSome(Candidates &Sparse);

private:
  /// Workers take it to wake a key.
  std::mutex Lock;
  /// Kept, since malloc would give a great deal back to the system in one go.
  std::pmr::unsynchronized_pool_resource Memory;
  /// A table for each block of keys, since one for all would be slow to grow.
  std::pmr::map<size_t, std::pmr::unordered_multimap<Word *, Word *>> Tables{
      &Memory};
  /// Those with no value to keep.
  std::pmr::deque<Word *> WeakReferences{&Memory};
};

} // namespace stillpoint::heap

#endif
