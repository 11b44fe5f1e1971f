#include "diagnostics/Verifier.h"

#include "diagnostics/Describe.h"
#include "diagnostics/Timeline.h"
#include "heap/CycleStage.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"
#include "roots/Handles.h"

#include <cinttypes>

namespace stillpoint::gc {

void Verifier::run(StoppedWorld &World, const char *Now, uint64_t Number) {
  TimelineSpan Span("verify");
  When = Now;
  Collection = Number;
  theHeap().check();
  Old.check();
  Finalizers.check();

  Roots.gather(World, RootSet::Extent::All);
  theHandles().gatherAll(Roots);
  Finalizers.gatherAll(Roots);
  // An ambiguous word may be left over from an object's life.
  for (Object Obj : Roots.Pinned)
    if (!isCondemned(Obj))
      reach(Obj);
  Roots.visitAll([&](Slot Root) { check(Root, {}); });
  for (size_t I = 0; I < Reached.size(); ++I) // NOLINT(*-loop-convert)
    scan(Reached[I]);
  if (std::string_view(When) == "before")
    RawWords.noteBefore(Reached);
  else
    RawWords.reportAfter(Reached, Collection);
  for (Object Obj : std::exchange(Reached, {}))
    *theHeap().Audited.cell(bitOf(Obj)) = 0;
}

bool Verifier::isCondemned(Object Obj) const {
  return marksAreFinal() && !isInNursery(Obj) && Old.isUnswept(Obj) &&
         !isMarked(Obj);
}

void Verifier::reach(Object Obj) {
  const Bitmap &Audited = theHeap().Audited;
  if (Audited.test(bitOf(Obj)))
    return;
  Audited.set(bitOf(Obj));
  Reached.push_back(Obj);
}

void Verifier::scan(Object Obj) {
  const Header H = Obj.header();
  if (H.isForwarded() ||
      (!H.hasLayout() &&
       (H.form() == STILL_FORM_PREFIX ? H.refs() : std::bit_width(H.refs())) >
           fieldsOf(Obj).size()))
    fail("is not a valid header", Obj, Obj);
  if (needsAlignment(H) && !isAligned(Obj))
    fail("heads an object that has lost its alignment", Obj, Obj);
  if (H.has(Header::Stays))
    fail("has a flag that should have ended with its trace", Obj, Obj);
  if (hasAmbiguousWords(H) && !isExposed(Obj, objectWords(Obj)))
    fail("heads an object that has ambiguous words but is not exposed", Obj,
         Obj);
  // Native code may be half way through writing a lent object.
  if (std::ranges::find(Roots.Lent, Obj) != Roots.Lent.end())
    return;
  forEachSlot(Obj, H, [&](Slot Field) { check(Field, Obj); });
  forEachAmbiguousWord(Obj, H, [&](Word Bits) {
    if (const Object Found = findAmbiguous(Bits); Found && !isCondemned(Found))
      reach(Found);
  });
  if (H.isEphemeron() && !awaitsClearing(Obj))
    for (Slot Field : keyAndValueOf(Obj))
      check(Field, Obj);
}

/// \p Holder is null for a root.
void Verifier::check(Slot Referrer, Object Holder) {
  const Heap &H = theHeap();
  if (Referrer.load().bits() == PoisonWord)
    fail("was read from an object that had moved or died", Referrer, Holder);
  const Word Address = H.Values.address(Referrer.load());
  if (!H.kinds().covers(Address))
    return;
  const Object Obj = findObject(Address);
  if (!Obj)
    fail("points into the heap but to no object; a root may have been missed",
         Referrer, Holder);
  if (H.Values.startsOnly() && Address != Obj.start())
    fail("points into the middle of an object, but the encoding promises "
         "starts",
         Referrer, Holder);
  if (isCondemned(Obj))
    fail("refers to an object that marking has missed", Referrer, Holder);
  if (Holder && !isInNursery(Holder) && isInNursery(Obj) &&
      !H.Logged.test(bitOf(Referrer)) &&
      !std::ranges::binary_search(Untracked.all(), Holder))
    fail("refers to a young object, but was stored with no write barrier",
         Referrer, Holder);
  reach(Obj);
}

void Verifier::fail(const char *Problem, Place Where, Object Holder) const {
  report("heap verification failed %s collection %" PRIu64 ": %#" PRIxPTR
         " at %p %s",
         When, Collection, *wordAt(Where.Address),
         static_cast<void *>(wordAt(Where.Address)), Problem);
  if (const Word Address =
          theHeap().Values.masked(Value(*wordAt(Where.Address)));
      Holder != Object::headedAt(wordAt(Where.Address)) &&
      theHeap().kinds().covers(Address)) {
    const Object Target = findObject(Address);
    report("it points into %s",
           (Target ? describe(Target) : describeGone(owningWord(Address)))
               .c_str());
  }
  if (!Holder)
    fatal("that word is a root");
  if (addressOf(Holder) == Where.Address)
    fatal("that word is a header");
  fatal("that word is at %s", describeOffset(Holder, Where.Address).c_str());
}

} // namespace stillpoint::gc
