#include "diagnostics/Roles.h"

namespace stillpoint::gc {

/// Adds what \p Layout, which applies at \p Part, says about \p Field. A
/// reference of that layout has the role \p Listed.
static void addRoles(const StillLayout &Layout, Word Part, Word Field,
                     Role Listed, Role &Found) {
  const std::span Offsets(Layout.refs, Layout.ref_count);
  if (std::ranges::find(Offsets, Field - Part) != Offsets.end()) {
    const bool IsAmbiguous = (Layout.flags & STILL_LAYOUT_AMBIGUOUS) != 0;
    Found.IsAmbiguous |= IsAmbiguous;
    Found.IsReference |= !IsAmbiguous && Listed.IsReference;
    Found.IsPayload |= !IsAmbiguous && Listed.IsPayload;
  }
  for (const StillCase &Case : std::span(Layout.cases, Layout.case_count))
    if (Case.layout && Part + Case.offset <= Field)
      addRoles(
          *Case.layout, Part + Case.offset, Field,
          {Listed.IsReference && contract::PresentArms::selects(Case, Part),
           Listed.IsPayload || dependsOnTag(Case)},
          Found);
}

Role roleOf(Object Obj, Slot Field) {
  const Header H = Obj.header();
  const size_t Index = Field - Obj.field(0);
  if (H.has(Header::Special))
    return {.IsReference = H.isEphemeron(), .IsAmbiguous = H.isUntyped()};
  if (H.form() == STILL_FORM_PREFIX)
    return {.IsReference = Index < H.refs()};
  if (H.form() == STILL_FORM_MASK)
    return {.IsReference =
                Index < Header::MaskFields && (H.refs() >> Index & 1) != 0};
  Role Found;
  forEachPart(Obj, H.layout(), placesOf(SlotRange::counted(Field, 1)),
              [&](const StillLayout &Layout, Word Part) {
                addRoles(Layout, Part, addressOf(Field), {.IsReference = true},
                         Found);
              });
  return Found;
}

} // namespace stillpoint::gc
