// Compares each load and store of checked code with its object's layout.
//
// Most mistakes show at the store. Two kinds cannot. A union's tag and payload
// are written one after the other, so a word that is at odds with its tag is
// only "unsettled", until the thread's next safepoint. And an address in raw
// data is no mistake while its object stays, so the ledger watches the word,
// and the load that finds the object gone reports the store.
#include "base/os/System.h"
#include "check/Check.h"
#include "diagnostics/Describe.h"
#include "diagnostics/Ledger.h"
#include "diagnostics/Roles.h"
#include "heap/Exposure.h"

#include <array>

namespace stillpoint::gc {
namespace {

bool isInHeap(Word Address) { return theHeap().kinds().covers(Address); }

/// The live object that \p Held points into, whatever its tag says.
Object findTarget(Value Held) {
  const Word Address = theHeap().Values.masked(Held);
  return isInHeap(Address) ? ledger::findLive(owningWord(Address)) : Object();
}

/// Whether \p Held is null, an immediate, or the address of something.
bool mayBeReference(Value Held) {
  const Word Address = theHeap().Values.address(Held);
  if (isInHeap(Address))
    return !ledger::isGone(owningWord(Address));
  // Beside their immediates, languages often make nil and the booleans of
  // addresses that are too small for any object.
  constexpr Word SpecialConstants = 256;
  const bool HasImmediates = theHeap().Values.addressMask() != ~Word{0};
  return Address < (HasImmediates ? SpecialConstants : 1) ||
         os::isMapped(wordAt(Address));
}

std::string valueDetail(Value Held) {
  const Object Target = findTarget(Held);
  return "value: " + inHex(Held.bits()) +
         (Target
              ? ", to " + describeOffset(Target, theHeap().Values.masked(Held))
              : "");
}

/// Stops unless \p Held is fit to be a reference. \p Where makes the detail
/// that says whose it is.
void checkReference(const Check &Store, Value Held,
                    FunctionRef<std::string()> Where) {
  const Encoding &Values = theHeap().Values;
  const Word Address = Values.masked(Held);
  auto Fail = [&](const char *Problem) {
    Store.fail(Problem, {Where(), valueDetail(Held)});
  };
  if (Store.is(STILL_SITE_UNTAG)) {
    if (isInHeap(Values.address(Held)))
      Fail("an object's address is used as a number, but the module flag "
           "stillpoint.typed promises that none is");
    return;
  }
  if (Store.is(STILL_SITE_STORE_NUMBER) && !mayBeReference(Held))
    Fail(Values.addressMask() == ~Word{0}
             ? "a number is stored where a reference belongs"
             : "a number that the encoding takes for a reference is stored "
               "without its tag");
  if (!isInHeap(Address))
    return;
  const Object Target = findTarget(Held);
  if (!Values.isReference(Held)) {
    if (Store.is(STILL_SITE_STORE_REFERENCE) && Target &&
        Target.start() == Address && !isExposed(Target, objectWords(Target)))
      Fail("a reference has a tag that the encoding takes for an immediate's");
  } else if (ledger::isGone(owningWord(Address))) {
    Store.fail("a stale reference is stored",
               {Where(), "value: " + inHex(Held.bits()) + ", to " +
                             describeGone(owningWord(Address))});
  } else if (Values.startsOnly() && Target && Target.start() != Address) {
    Fail("a reference points into the middle of an object, but the encoding "
         "promises 'starts'");
  }
}

/// The words that the calling thread has left at odds with their layout.
class UnsettledWords {
public:
  enum class Cause : uint8_t { Reference, Number, PieceOfNumber, Tag };

  void add(Cause Why, const StillSite &Site, Object Holder, Slot Field) {
    settle();
    if (Count < Words.size())
      Words[Count++] = {Why, &Site, Holder, Field, Field.loadRacing()};
  }

  /// Forgets \p Field, and says whether it was given a reference.
  bool take(Slot Field) {
    bool HasReference = false;
    removeIf([&](const Unsettled &Each) {
      HasReference |= Each.Field == Field && Each.Why == Cause::Reference;
      return Each.Field == Field;
    });
    return HasReference;
  }

  /// Forgets the words that now agree with their tags.
  void settle() {
    removeIf([](const Unsettled &Each) {
      return Each.Field.loadRacing() != Each.Held ||
             roleOf(Each.Holder, Each.Field).IsReference ==
                 (Each.Why == Cause::Reference);
    });
  }

  void checkAt(const Check &Safepoint) {
    settle();
    if (Count == 0)
      return;
    const Unsettled &First = Words.front();
    Safepoint.failAt(
        *First.Site, problemOf(First.Why),
        {fieldDetail(*First.Site, First.Holder, addressOf(First.Field)),
         valueDetail(First.Held),
         "safepoint: " + ledger::whereIs(Safepoint.Site)});
  }

private:
  struct Unsettled {
    Cause Why{};
    const StillSite *Site = nullptr;
    Object Holder;
    Slot Field;
    Value Held;
  };

  static const char *problemOf(Cause Why) {
    switch (Why) {
    case Cause::Reference:
      return "a reference is stored in a union whose tag, at the next "
             "safepoint, says that it holds none";
    case Cause::Number:
      return "a number is stored in a union whose tag, at the next safepoint, "
             "says that it holds a reference";
    case Cause::PieceOfNumber:
      return "a number is stored over part of a reference";
    case Cause::Tag:
      break;
    }
    return "a union's tag says that it holds a reference, but at the next "
           "safepoint its payload is none";
  }

  template <typename Predicate> void removeIf(Predicate IsDone) {
    if (std::exchange(Epoch, ledger::epoch()) != ledger::epoch())
      Count = 0;
    Count = std::remove_if(Words.begin(), Words.begin() + Count, IsDone) -
            Words.begin();
  }

  /// Enough for the unions that a program has half written at any one time.
  std::array<Unsettled, 16> Words{};
  size_t Count = 0;
  /// The addresses above are good only while this is the ledger's.
  uint64_t Epoch = 0;
};

constinit thread_local UnsettledWords TheUnsettled;
/// The length of the tail of the object that the thread is about to write.
constinit thread_local uint64_t CountBeforeStore = 0;

/// The bytes from Begin up to End, of one object.
struct Access {
  SlotRange words() const {
    return {Slot::at(Begin & -WordBytes), Slot::at(wordsFor(End) * WordBytes)};
  }
  bool covers(Slot Field) const {
    return Begin <= addressOf(Field) && addressOf(Field + 1) <= End;
  }
  bool overlaps(Word First, size_t Bytes) const {
    return First < End && Begin < First + Bytes;
  }
  /// The layout whose count of elements this writes, or null.
  const StillLayout *countedLayout() const {
    const Header H = Holder.header();
    return H.hasLayout() && H.layout().element &&
                   overlaps(Holder.start() + H.layout().count_offset, WordBytes)
               ? &H.layout()
               : nullptr;
  }
  std::string detail(Word Address) const {
    return fieldDetail(At.Site, Holder, Address);
  }

  const Check &At;
  Object Holder;
  Word Begin;
  Word End;
};

void checkRawDataMark(const Access &Copy) {
  if (mayHoldReferences(Copy.Holder.header()))
    for (Slot Field : Copy.words())
      if (roleOf(Copy.Holder, Field).IsReference)
        Copy.At.fail("a copy or fill that is marked \"stillpoint-raw-data\" "
                     "touches a reference",
                     {Copy.detail(addressOf(Field))});
}

void checkLoadedAddress(const Check &Load, Slot Field) {
  if (const ledger::Site *Writer = ledger::findBrokenWatch(Field)) {
    const Word Address = theHeap().Values.masked(Field.loadRacing());
    reportMistake(
        Writer->Where,
        "a pointer is stored in raw data, where it did not keep its object "
        "alive and in place",
        {fieldDetail(Load.Site, ledger::findLive(Field), addressOf(Field)),
         "value: " + inHex(Address) + ", to " +
             (ledger::findLive(owningWord(Address))
                  ? "an object that has moved or died"
                  : describeGone(owningWord(Address))),
         "read: " + ledger::whereIs(Load.Site)},
        Load.ReturnAddress);
  }
}

/// The object that a store at \p Address is meant for, or null.
Object findIntended(const void *Base, Word Address) {
  if (const Object Named = findTarget(Value::of(Base)))
    return Named;
  const Object Around = ledger::findLive(wordAt(Address));
  if (Around && Address >= Around.start())
    return Around;
  // A header, or free memory, is most likely just past the end of something.
  const Object Before = ledger::findLive(wordAt(Address - WordBytes));
  return Before ? Before : Around;
}

void checkBounds(const Check &Store, Object Holder, Word Address,
                 uint64_t Bytes) {
  const Word End = addressOf(fieldsOf(Holder).End);
  if (Address < Holder.start() || Address > End || Bytes > End - Address)
    Store.fail("a store of " + std::to_string(Bytes) +
                   (Bytes == 1 ? " byte" : " bytes") +
                   (Address < Holder.start() ? " begins before the start"
                                             : " goes past the end") +
                   " of its object",
               {fieldDetail(Store.Site, Holder, Address)});
}

void checkWrittenRawWord(const Access &Store, Slot Field, Role Is) {
  const Value Held = Field.loadRacing();
  const Object Target = Store.covers(Field) ? findTarget(Held) : Object();
  const bool IsReference = Store.At.is(STILL_SITE_STORE_REFERENCE) && Target &&
                           theHeap().Values.isReference(Held);
  if (Is.IsPayload) {
    if (IsReference)
      TheUnsettled.add(UnsettledWords::Cause::Reference, Store.At.Site,
                       Store.Holder, Field);
  } else if (IsReference) {
    Store.At.fail("a reference is stored in raw data, which the collector does "
                  "not scan",
                  {Store.detail(Store.Begin), valueDetail(Held)});
  } else if (Target) {
    ledger::watch(Field, Target, Store.At.Site);
  }
}

void checkWrittenReference(const Access &Store, Slot Field, Role Is) {
  using enum UnsettledWords::Cause;
  const Value Held = Field.loadRacing();
  if (Store.covers(Field) &&
      (!Is.IsPayload || Store.At.is(STILL_SITE_STORE_REFERENCE)))
    checkReference(Store.At, Held,
                   [&] { return Store.detail(addressOf(Field)); });
  else if (Store.At.is(STILL_SITE_STORE_NUMBER) && !mayBeReference(Held))
    TheUnsettled.add(Is.IsPayload ? Number : PieceOfNumber, Store.At.Site,
                     Store.Holder, Field);
}

/// Looks at the payloads that \p Store, by writing a tag of \p Layout, has made
/// references.
void checkWrittenTags(const Access &Store, const StillLayout &Layout,
                      Word Part) {
  for (const StillCase &Case : std::span(Layout.cases, Layout.case_count)) {
    if (!Case.layout || !contract::PresentArms::selects(Case, Part))
      continue;
    if (!dependsOnTag(Case) ||
        !Store.overlaps(Part + Case.tag_offset, Case.tag_bytes)) {
      checkWrittenTags(Store, *Case.layout, Part + Case.offset);
      continue;
    }
    contract::forEachReference(*Case.layout, Part + Case.offset, [&](Word At) {
      const Slot Payload = Slot::at(At);
      if (!Store.covers(Payload) && roleOf(Store.Holder, Payload).IsReference &&
          !TheUnsettled.take(Payload) && !mayBeReference(Payload.loadRacing()))
        TheUnsettled.add(UnsettledWords::Cause::Tag, Store.At.Site,
                         Store.Holder, Payload);
    });
  }
}

void checkWritten(const Access &Store) {
  if (const StillLayout *Layout = Store.countedLayout())
    if (const uint64_t Count =
            contract::elementCount(*Layout, Store.Holder.start());
        Count != CountBeforeStore) {
      contract::setElementCount(*Layout, Store.Holder.start(),
                                CountBeforeStore);
      Store.At.fail(
          "the count of a tail's elements is changed from " +
              std::to_string(CountBeforeStore) + " to " +
              std::to_string(Count) + "; use still_resize",
          {Store.detail(Store.Holder.start() + Layout->count_offset)});
    }
  const Header H = Store.Holder.header();
  if (hasUnions(H))
    forEachPart(Store.Holder, H.layout(), {Store.Begin, Store.End},
                [&](const StillLayout &Layout, Word Part) {
                  checkWrittenTags(Store, Layout, Part);
                });
  for (Slot Field : Store.words()) {
    const Role Is = roleOf(Store.Holder, Field);
    if (Is.IsPayload || Is.IsReference)
      TheUnsettled.take(Field);
    else
      ledger::unwatch(Field);
    if (Is.IsReference)
      checkWrittenReference(Store, Field, Is);
    else if (!Is.IsAmbiguous)
      checkWrittenRawWord(Store, Field, Is);
  }
  TheUnsettled.settle();
}

} // namespace

void checkUnsettledWords(const Check &Safepoint) {
  TheUnsettled.checkAt(Safepoint);
}

} // namespace stillpoint::gc

using namespace stillpoint::gc;

void still_check_access(StillSite *Site, const void *Base, const void *Address,
                        uint64_t Bytes) {
  const Check At(Site);
  const Word Begin = addressOf(Address);
  const bool IsStore = Site->kind >= STILL_SITE_STORE_REFERENCE;
  if (Bytes == 0)
    return;
  Object Holder;
  if (IsStore || At.is(STILL_SITE_LOAD_RAW_DATA))
    Holder = findIntended(Base, Begin);
  if (IsStore && Holder)
    checkBounds(At, Holder, Begin, Bytes);
  if (!isInHeap(Begin))
    return;
  if (ledger::isGone(Address))
    At.fail(
        std::string(IsStore ? "a store" : "a load") +
            " uses an object that has moved or died",
        {*Site->subject ? "field: '" + std::string(Site->subject) + "'" : "",
         "address: " + inHex(Begin) + ", in " + describeGone(Address)});
  if (At.is(STILL_SITE_LOAD_ADDRESS) && Begin % WordBytes == 0)
    checkLoadedAddress(At, Slot::at(Begin));
  if (!Holder || Begin < Holder.start())
    return;

  const Access Use{At, Holder, Begin,
                   std::min(Begin + Bytes, addressOf(fieldsOf(Holder).End))};
  if (At.is(STILL_SITE_STORE_REFERENCE) && Begin % WordBytes != 0)
    At.fail("a reference is stored at an offset that is not a multiple of 8",
            {Use.detail(Begin)});
  if (At.is(STILL_SITE_STORE_RAW_DATA) || At.is(STILL_SITE_LOAD_RAW_DATA))
    checkRawDataMark(Use);
  if (const StillLayout *Layout = Use.countedLayout(); Layout && IsStore)
    CountBeforeStore =
        stillpoint::contract::elementCount(*Layout, Holder.start());
}

void still_check_written(StillSite *Site, const void *Address, uint64_t Bytes) {
  const Check At(Site);
  if (const Object Holder = Bytes != 0 ? ledger::findLive(Address) : Object())
    checkWritten({At, Holder, addressOf(Address), addressOf(Address) + Bytes});
}

void still_check_root(StillSite *Site, const void *Held) {
  checkReference(Check(Site), Value::of(Held), [&] {
    return *Site->subject ? "variable: '" + std::string(Site->subject) + "'"
                          : "";
  });
}
