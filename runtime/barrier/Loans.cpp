// Memory that is lent to native code, which writes it with no barrier.
//
// The call may permute references while collections run, and for a while one of
// them may be only in the callee's own memory. So before it begins, the
// addresses that the memory holds are copied out, and stay pinned until it
// returns. The memory is logged then too, and again by each pause that finds
// the call still going, so that nothing has to be done when it ends, by
// whatever route.
#include "barrier/Barrier.h"
#include "barrier/Mutator.h"
#include "base/CardTable.h"
#include "heap/Exposure.h"
#include "heap/ForeignWords.h"
#include "heap/Landmarks.h"
#include "heap/Lookup.h"

#include "stacks/Segment.h"

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

/// So much is taken to be lent where nothing tells how long the memory is.
constexpr size_t GuessedBytes = 4 * KiB;

/// Null unless \p Address is in an object that may hold addresses.
Object findHolder(Word Address) {
  const Object Obj = findObjectWhileRunning(Address);
  return Obj && mayHoldAddresses(Obj.header()) ? Obj : Object();
}

void logIfOld(Object Obj) {
  if (!isInNursery(Obj))
    logWords(fieldsOf(Obj));
}

class Lender {
public:
  explicit Lender(ThunkExit &Exit) : Exit(Exit) {}

  void lendObject(Word Address, bool IsKept) {
    const Object Obj = findHolder(Address);
    if (!Obj)
      return;
    const Places Fields = placesOf(fieldsOf(Obj));
    forEachHeapAddress(Fields.Begin, Fields.End,
                       [&](Word /*At*/, Word Bits) { pin(Bits); });
    logIfOld(Obj);
    if (IsKept)
      logUntracked(Obj);
    watch();
  }

  /// With \p MayGainAddress the callee has a heap address that it may store
  /// here.
  void lendOtherMemory(Word Address, bool MayGainAddress) {
    CardTable &Cards = CardTable::get();
    const bool IsOnStack = Exit.address() < Address &&
                           Address < Own.bounds().High &&
                           Own.bounds().Low <= Exit.address();
    if (MayGainAddress)
      markCard(wordAt(Address));
    const uint8_t State = Cards.stateAt(Address);
    auto Pin = [&](Word /*At*/, Word Bits) { pin(Bits); };
    if (IsOnStack) {
      forEachHeapAddress(Address, endOfFrame(Address), Pin);
    } else if (State & (CardTable::Marked | CardTable::HoldsRoots)) {
      const Word End = endOfRun(Address);
      // Only the pointer's own page is sure to be mapped.
      const Word PageEnd = std::min(End, (Address | (GuessedBytes - 1)) + 1);
      forEachHeapAddress(Address, PageEnd, Pin);
      if (PageEnd < End) {
        os::ErrorGuard Errors;
        forEachForeignAddress({PageEnd, End}, [&](Word Bits) { pin(Bits); });
      }
    }
    if (State & CardTable::Marked) {
      Cards.lendRun(Address);
      watch();
    }
  }

private:
  void begin() {
    if (!(Exit.Bits & Link::HasLoan))
      Own.beginLoan(Exit);
  }

  void pin(Word Bits) {
    begin();
    os::ErrorGuard Errors;
    Own.lend(Exit, Bits);
  }

  /// Makes sure that the next pause looks for the call.
  void watch() {
    begin();
    if (!std::exchange(Mutator::current().Log.HasLoans, true))
      addToLogWeight(1);
  }

  /// The end of the frame that holds \p Address, if it is among the youngest.
  Word endOfFrame(Word Address) const {
    constexpr unsigned MostFrames = 16;
    walker::RegisterHomes Homes{};
    walker::Cursor At = cursorAt(Exit, Homes);
    for (unsigned I = 0; I < MostFrames && At.stackPointer() <= Address &&
                         At.stackPointer() <= segmentEnd(Exit);
         ++I)
      At.step(describeManaged(At));
    return Address < At.stackPointer()
               ? At.stackPointer()
               : std::min(Address + GuessedBytes, Own.bounds().High);
  }

  /// The end of the cards from \p Address on that hold roots, or else of those
  /// in its page that are marked. Marked cards may run on through all of
  /// malloc's memory, which would be too much to copy out at every call.
  static Word endOfRun(Word Address) {
    const CardTable &Cards = CardTable::get();
    Word End = cardOf(Address);
    while (Cards.stateAt(End) & CardTable::HoldsRoots)
      End += CardBytes;
    while ((End <= Address || End % GuessedBytes != 0) &&
           Cards.stateAt(End) & CardTable::Marked)
      End += CardBytes;
    return End;
  }

  ThunkExit &Exit;
  Stack &Own = Thread::current().stack();
};

} // namespace

void stillpoint::lendPins(ThunkExit &Exit) {
  const NoSafepointScope NoSafepoint;
  const Encoding &Values = theHeap().Values;
  const std::span<const Word> Pins = Exit.pins();
  bool KeepsAddress = false;
  for (size_t I = 0; I < Pins.size(); ++I)
    if (Exit.isKept(I) && mayBeHeapAddress(Pins[I])) {
      exposeWord(Pins[I]);
      KeepsAddress = true;
    }
  if (Exit.WrittenMask == 0 || isSwitchedOff("lending"))
    return;

  Lender Loan(Exit);
  for (size_t I = 0; I < Pins.size(); ++I) {
    if (!Exit.isWritten(I) || Pins[I] == 0)
      continue;
    if (mayBeHeapAddress(Pins[I])) {
      makeFramesAmbiguous();
      Loan.lendObject(Values.ambiguousAddress(Pins[I]), Exit.isKept(I));
    } else {
      Loan.lendOtherMemory(Pins[I], KeepsAddress);
    }
  }
}

void still_after_write(void *Pointer) {
  const Word Address = theHeap().Values.ambiguousAddress(addressOf(Pointer));
  // A young object needs no barrier, and so no lookup.
  if (!isOld(theHeap().kinds().ofReferent(Address)) ||
      isInNursery(owningWord(Address)) || isSwitchedOff("lending"))
    return;
  if (const Object Obj = findHolder(Address))
    logWords(fieldsOf(Obj));
}
