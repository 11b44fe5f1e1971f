#include "diagnostics/RawWords.h"

#include "base/os/System.h"
#include "diagnostics/Describe.h"
#include "diagnostics/Roles.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"

#include <cinttypes>

namespace stillpoint::gc {

/// Calls \p Visit with each raw word that holds an address in the heap. It
/// looks only at the first part of a long object, which is mostly text or
/// numbers.
static void forEachRawAddress(std::span<const Object> Objects,
                              FunctionRef<void(Object, Slot, Word)> Visit) {
  constexpr size_t AuditedWords = 512;
  const Heap &H = theHeap();
  for (Object Obj : Objects)
    for (Slot Field : SlotRange::counted(
             Obj.field(0), std::min(fieldsOf(Obj).size(), AuditedWords)))
      if (const Word Address = H.Values.address(Field.loadRacing());
          H.kinds().covers(Address) && roleOf(Obj, Field).isAlwaysRaw())
        Visit(Obj, Field, Address);
}

void RawWordAudit::noteBefore(std::span<const Object> Reached) {
  Suspects.clear();
  forEachRawAddress(Reached, [&](Object Holder, Slot Field, Word Address) {
    // The program may use an exposed object's address as a number.
    if (const Object Target = findObject(Address);
        Target && Target.start() == Address &&
        !isExposed(Target, objectWords(Target)))
      Suspects.insert(keyOf(Holder, Field));
  });
}

void RawWordAudit::reportAfter(std::span<const Object> Reached,
                               uint64_t Collection) {
  if (Suspects.empty())
    return;
  forEachRawAddress(Reached, [&](Object Holder, Slot Field, Word Address) {
    if (ReportsLeft == 0 || !Suspects.contains(keyOf(Holder, Field)) ||
        findObject(Address))
      return;
    --ReportsLeft;
    report("warning: after collection %" PRIu64
           ", the raw word at %s points at "
           "%s; if it is a reference, the layout must say so",
           Collection, describeOffset(Holder, addressOf(Field)).c_str(),
           describeGone(owningWord(Address)).c_str());
  });
}

} // namespace stillpoint::gc
