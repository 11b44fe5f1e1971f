// One collection's reading of the marked cards.
//
// Their words are ambiguous roots, but for those that the collection knows in
// some better way: precise roots, frames that it scans, and the dead parts of
// stacks. So the roots are gathered first, and each covers its words here.
#ifndef STILLPOINT_RUNTIME_ROOTS_CARDSCAN_H
#define STILLPOINT_RUNTIME_ROOTS_CARDSCAN_H

#include "base/os/System.h"
#include "base/sync/FunctionRef.h"
#include "heap/Object.h"

#include <vector>

namespace stillpoint::gc {

/// The world is stopped for all of it.
class CardScan {
public:
  /// \p Addresses is sorted.
  explicit CardScan(std::vector<Word> Addresses)
      : Addresses(std::move(Addresses)), Notes(this->Addresses.size()) {}

  bool empty() const { return Addresses.empty(); }

  void cover(Places Range);
  /// Covers the references of an array of values, and leaves its other words.
  void cover(const StillGlobal &Values);
  /// A word on a stack pins its object for one pause, and does not expose it.
  void noteStack(os::StackBounds Bounds);
  /// Keeps marked the run of cards from \p Address on, which native code may be
  /// writing, and has the next minor collection read them too.
  void noteLoan(Word Address) { Loans.push_back(Address); }

  /// Calls \p Pin with each uncovered word that points into a block in use, and
  /// unmarks the cards that have none. With \p IsMinor it leaves out most words
  /// that point to old objects.
  void finish(bool IsMinor, FunctionRef<void(Word Bits, bool Exposes)> Pin);

private:
  struct Note {
    uint64_t CoveredWords = 0;
    bool IsOnStack = false;
  };

  /// Calls \p Visit with each card that overlaps \p Range, and its note.
  template <typename Visitor> void forEachWithin(Places Range, Visitor Visit);

  const std::vector<Word> Addresses;
  std::vector<Note> Notes;
  std::vector<Word> Loans;
};

} // namespace stillpoint::gc

#endif
