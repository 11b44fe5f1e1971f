#include "diagnostics/Describe.h"

#include "diagnostics/Ledger.h"

#include <cinttypes>
#include <cstdio>

namespace stillpoint::gc {

static std::string counted(uint64_t Count, const char *Noun) {
  return std::to_string(Count) + " " + Noun + (Count == 1 ? "" : "s");
}

static std::string shapeOf(Object Obj) {
  const Header H = Obj.header();
  std::string Text =
      H.tag() != 0 ? "tag " + std::to_string(H.tag()) + ", " : "";
  const size_t Words = fieldsOf(Obj).size();
  if (H.isEphemeron())
    return "an ephemeron";
  if (H.isUntyped())
    return Text + counted(Words * WordBytes, "untyped byte");
  if (H.form() == STILL_FORM_PREFIX)
    return Text + counted(H.refs(), "reference") + " and " +
           counted((Words - H.refs()) * WordBytes, "raw byte");
  if (H.form() == STILL_FORM_MASK) {
    Text += counted(Words * WordBytes, "byte") + ", references at {";
    for (Word Left = H.refs(); Left != 0; Left &= Left - 1)
      Text += (Left == H.refs() ? "" : ", ") +
              std::to_string(std::countr_zero(Left) * WordBytes);
    return Text + "}";
  }
  const StillLayout &Layout = H.layout();
  Text += counted(Layout.size, "byte");
  if (Layout.element)
    Text += " and " +
            counted(contract::elementCount(Layout, Obj.start()), "element");
  return Text + ", layout at " + inHex(addressOf(&Layout));
}

static std::string nounFor(const ledger::Site *MadeAt) {
  return MadeAt && !MadeAt->Subject.empty()
             ? "the '" + MadeAt->Subject + "' object"
             : "the object";
}

std::string inHex(Word Bits) {
  std::array<char, sizeof("0x") + (2 * sizeof(Word))> Text{};
  std::snprintf(Text.data(), Text.size(), "%#" PRIxPTR, Bits);
  return Text.data();
}

std::string describe(Object Obj) {
  const ledger::Site *MadeAt = ledger::birthplace(Obj);
  return nounFor(MadeAt) + " at " + inHex(Obj.start()) + " (" + shapeOf(Obj) +
         ")" + (MadeAt ? ", allocated at " + MadeAt->Where : "");
}

std::string describeOffset(Object Obj, Word Address) {
  return "offset " +
         std::to_string(static_cast<ptrdiff_t>(Address - Obj.start())) +
         " of " + describe(Obj);
}

std::string describeGone(Place Inside) {
  const std::optional<ledger::Grave> Grave = ledger::findGrave(Inside);
  if (!Grave)
    return "an object that has moved or died";
  return nounFor(&Grave->MadeAt) + " at " + inHex(Grave->Start) +
         ", allocated at " + Grave->MadeAt.Where + ", which has " +
         (Grave->HasMoved ? "moved" : "died");
}

} // namespace stillpoint::gc
