#include "diagnostics/Verifier.h"

#include "collector/Collector.h"
#include "diagnostics/Timeline.h"
#include "heap/Lookup.h"

#include <cinttypes>

namespace stillpoint::heap {
namespace {

class Audit {
public:
  Audit(Collector &Subject, const char *When) : Subject(Subject), When(When) {}

  void run(StoppedWorld &World) {
    static auto *Roots = new RootSet;
    Roots->gather(World, RootSet::Extent::All);
    gatherAllHandles(*Roots);
    Subject.Final.gatherAll(*Roots);
    // An ambiguous word may be left over from an object's life.
    for (Word *Object : Roots->Pinned)
      if (!isCondemned(Object))
        reach(Object);
    Roots->visitAll([&](Word *Slot) { check(Slot, nullptr); });
    for (size_t I = 0; I < Reached.size(); ++I) // NOLINT(*-loop-convert)
      scan(Reached[I]);
    for (const Word *Object : Reached)
      *H.Audited.cell(bitOf(Object)) = 0;
  }

private:
  bool isCondemned(const Word *Object) const {
    return Subject.Major.hasVerdicts() && isOld(H.kinds().at(Object)) &&
           Subject.Old.isUnswept(Object) && !isMarked(Object);
  }

  void reach(Word *Object) {
    if (H.Audited.test(bitOf(Object)))
      return;
    H.Audited.set(bitOf(Object));
    Reached.push_back(Object);
  }

  void scan(Word *Object) {
    const Header Bits = Header::of(Object);
    if (Bits.isForwarded() ||
        (!Bits.hasLayout() &&
         (Bits.form() == STILL_FORM_PREFIX
              ? Bits.refs()
              : std::bit_width(Bits.refs())) >= objectWords(Object)))
      fail("is not a valid header", Object, Object);
    if (needsAlignment(Bits) && addressOf(Object + 1) % (2 * WordBytes) != 0)
      fail("heads an object that has lost its alignment", Object, Object);
    forEachSlot(Object, Bits, [&](Word *Slot) { check(Slot, Object); });
    if (Bits.has(Header::Ephemeron) && !awaitsClearing(Object))
      for (size_t Field : {EphemeronKey, EphemeronValue})
        check(Object + Field, Object);
  }

  /// \p Holder is null for a root.
  void check(Word *Slot, const Word *Holder) {
    if (*Slot == PoisonWord)
      fail("was read from an object that had moved or died", Slot, Holder);
    const Word Address = H.Values.address(*Slot);
    if (!H.kinds().covers(Address))
      return;
    Word *Object = findObject(Address);
    if (!Object)
      fail("points into the heap but to no object; a root may have been missed",
           Slot, Holder);
    if (H.Values.startsOnly() && Address != addressOf(Object + 1))
      fail("points into the middle of an object, but the encoding promises "
           "starts",
           Slot, Holder);
    if (isCondemned(Object))
      fail("refers to an object that marking has missed", Slot, Holder);
    if (Holder && isOld(H.kinds().at(Holder)) &&
        isYoung(H.kinds().at(Object)) && !H.Logged.test(bitOf(Slot)))
      fail("refers to a young object, but was stored with no write barrier",
           Slot, Holder);
    reach(Object);
  }

  [[noreturn]] void fail(const char *Problem, const Word *Slot,
                         const Word *Holder) const {
    report("heap verification failed %s collection %" PRIu64 ": %#" PRIxPTR
           " at %p %s",
           When, Subject.Totals.pauses + 1, *Slot,
           static_cast<const void *>(Slot), Problem);
    if (!Holder)
      fatal("that word is a root");
    fatal("that word is at offset %td of the object at %p, whose header is "
          "%#" PRIxPTR,
          (Slot - Holder - 1) * static_cast<ptrdiff_t>(WordBytes),
          static_cast<const void *>(Holder + 1), *Holder);
  }

  const Heap &H = theHeap();
  Collector &Subject;
  const char *When;
  std::vector<Word *> Reached;
};

} // namespace

void verifyHeap(StoppedWorld &World, Collector &Subject, const char *When) {
  TimelineSpan Span("verify");
  Audit(Subject, When).run(World);
}

} // namespace stillpoint::heap
