// The ephemerons that a major cycle has marked before their keys. No step of
// theirs takes longer for there being many.
#ifndef STILLPOINT_RUNTIME_COLLECTOR_EPHEMERONS_H
#define STILLPOINT_RUNTIME_COLLECTOR_EPHEMERONS_H

#include "collector/Candidates.h"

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

  // Workers may race to call these two.
  void add(Word *Ephemeron);
  /// For a key that has the AwaitedKey flag, and has just been marked.
  void wake(Word *Key, KeepFn Keep);

  /// One worker may mark a key while another is giving it the flag. This finds
  /// such keys, when there is no other worker.
  void wakeMissed(KeepFn Keep);

  /// After marking, with the world stopped: makes a few ephemerons forget their
  /// dead keys. Returns whether any are left.
  bool clearSome(Candidates &Sparse);

private:
  /// Guards the rest.
  std::mutex Lock;
  /// Kept, since malloc would give a great deal back to the system in one go.
  std::pmr::unsynchronized_pool_resource Memory;
  /// A table for each block of keys, since one for all would be slow to grow.
  std::pmr::map<size_t, std::pmr::unordered_multimap<Word *, Word *>> Tables{
      &Memory};
  /// Flagged since the last wakeMissed.
  std::vector<Word *> NewKeys;
  /// Those with no value to keep.
  std::pmr::deque<Word *> WeakReferences{&Memory};
};

} // namespace stillpoint::heap

#endif
