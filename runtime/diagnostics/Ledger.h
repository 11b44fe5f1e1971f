// What checked code has told the runtime about its objects: where each was
// made, and which of its raw words were given an address.
//
// The ledger has an entry for each word of the heap, in tables that are made a
// block at a time. A program with no checked code makes none. Entries follow
// their object when it moves, and stay behind as its grave until the memory is
// used again. They belong to whoever may write the words that they describe.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_LEDGER_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_LEDGER_H

#include "heap/Lookup.h"

#include <stillpoint/check.h>

#include <optional>
#include <string>

namespace stillpoint::gc::ledger {

/// A StillSite that outlives its module.
struct Site {
  /// "FILE:LINE in 'FUNCTION'".
  std::string Where;
  std::string Subject;
};

std::string whereIs(const StillSite &Given);

// A running thread may call these, and so may the collector.

/// \p Obj has just been allocated.
void record(Object Obj, StillSite &MadeAt);

/// Null unless checked code has made \p Obj.
const Site *birthplace(Object Obj);

/// The object that has the word \p Inside. Null if there is none, and perhaps
/// if unchecked code has made it since the last collection.
Object findLive(Place Inside);

/// Whether the word \p Inside, in the heap, is certainly no object's.
bool isGone(Place Inside);

/// What was last recorded at a place that is gone.
struct Grave {
  const Site &MadeAt;
  Word Start;
  bool HasMoved;
};
std::optional<Grave> findGrave(Place Inside);

/// Notes that \p Writer has put the address of \p Target in a raw word.
void watch(Slot Raw, Object Target, StillSite &Writer);
void unwatch(Slot Raw);

/// The site that did so, if the word is unchanged and its target has since
/// moved or died.
const Site *findBrokenWatch(Slot Raw);

/// Changes whenever objects may have moved.
uint64_t epoch();

// The collector tells the ledger of every move and death. The first two calls
// follow a trace, while its forwarding headers are in place.

/// Without \p HasTraced, all young objects are about to become old.
void followMinorCollection(bool HasTraced);
void followEvacuation(BlockIndex Index);
/// Precedes a sweep.
void followMarking();

} // namespace stillpoint::gc::ledger

#endif
