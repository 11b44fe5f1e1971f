// What an object's header and layout say about one of its words.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_ROLES_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_ROLES_H

#include "heap/Object.h"

namespace stillpoint::gc {

struct Role {
  /// The collector would now take the word for a reference.
  bool IsReference = false;
  /// That depends on a tag.
  bool IsPayload = false;
  /// The word may hold any bits, and keeps alive what they point into.
  bool IsAmbiguous = false;

  /// Whether no tag could make the collector look at the word.
  bool isAlwaysRaw() const {
    return !IsReference && !IsPayload && !IsAmbiguous;
  }
};

Role roleOf(Object Obj, Slot Field);

/// False of a case that only nests one layout in another.
inline bool dependsOnTag(const StillCase &Case) {
  return Case.first != 0 || Case.tag_bytes > sizeof(Case.last) ||
         Case.last < (uint64_t{1} << (8 * Case.tag_bytes)) - 1;
}

} // namespace stillpoint::gc

#endif
