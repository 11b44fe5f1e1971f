// The part of verify=1 that looks for references which a layout has left out.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_RAWWORDS_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_RAWWORDS_H

#include "heap/Words.h"

#include <set>
#include <span>

namespace stillpoint::gc {

/// Finds raw words that held an object's address before a collection in which
/// it moved or died. That is no proof of a mistake, since the word may be a
/// number or may never be read, so the program goes on.
///
/// Both functions take every reachable object, with the world stopped.
class RawWordAudit {
public:
  void noteBefore(std::span<const Object> Reached);
  void reportAfter(std::span<const Object> Reached, uint64_t Collection);

private:
  /// A word is known by its object's header and its index, since the object may
  /// move. So may its target, if a barrier has taken the word for a reference.
  using Key = std::pair<uint64_t, size_t>;
  static Key keyOf(Object Holder, Slot Field) {
    return {Holder.header().without(Header::AnyFlag).bits(),
            Field - Holder.field(0)};
  }

  std::set<Key> Suspects;
  unsigned ReportsLeft = 10;
};

} // namespace stillpoint::gc

#endif
