// Holds each StillLayout to the rules in contract.h, before it is used.
#include "base/sync/FunctionRef.h"
#include "check/Check.h"
#include "diagnostics/Describe.h"
#include "heap/Object.h"

#include <string_view>

namespace stillpoint::gc {
namespace {

class LayoutChecker {
public:
  LayoutChecker(const Check &Call, const StillLayout *Whole)
      : Call(Call), Whole(Whole) {}

  void checkWhole() const {
    require(addressOf(Whole) % WordBytes == 0, "it is not aligned to 8 bytes");
    checkPart(*Whole, "it", 0, Whole->size, 0);
    const StillLayout *Element = Whole->element;
    if (!Element)
      return;
    if (Whole->count_offset > Whole->size ||
        Whole->size - Whole->count_offset < WordBytes)
      fail("its count_offset, " + std::to_string(Whole->count_offset) +
           ", leaves no room for a count within its size, " +
           std::to_string(Whole->size));
    forEachListedWord(*Whole, [&](Word Offset) {
      require(Offset + WordBytes <= Whole->count_offset ||
                  Whole->count_offset + WordBytes <= Offset,
              "its count is where it also has a reference");
    });
    require(!Element->element, "its element has a tail of its own");
    checkPart(*Element, "its element", 0, Element->size, 0);
    checkAmbiguityFlag(*Whole, *Element);
    forEachListedWord(*Element, [&](Word) {
      require(Whole->size % WordBytes == 0 && Element->size % WordBytes == 0,
              "its elements hold references, so its size and theirs must be "
              "multiples of 8");
    });
  }

private:
  /// \p Layout applies at \p Start, in a value of \p Size bytes.
  void checkPart(const StillLayout &Layout, std::string_view Name,
                 uint64_t Start, uint64_t Size, unsigned Depth) const {
    constexpr unsigned DeepestNesting = 256;
    auto Fail = [&](const std::string &Problem) {
      fail(std::string(Name) + " " + Problem);
    };
    require(Depth < DeepestNesting, "its cases form a cycle");
    if ((Layout.ref_count != 0 && !Layout.refs) ||
        (Layout.case_count != 0 && !Layout.cases))
      Fail("counts references or cases, but has no list of them");
    for (uint32_t Offset : std::span(Layout.refs, Layout.ref_count))
      if ((Start + Offset) % WordBytes != 0)
        Fail("has a reference at offset " + std::to_string(Start + Offset) +
             ", which is not a multiple of 8");
      else if (Start + Offset + WordBytes > Size)
        Fail("has a reference at offset " + std::to_string(Start + Offset) +
             ", which is not within its size, " + std::to_string(Size));
    for (const StillCase &Case : std::span(Layout.cases, Layout.case_count)) {
      if (Case.tag_bytes == 0 || Case.tag_bytes > WordBytes)
        Fail("has a tag of " + std::to_string(Case.tag_bytes) + " bytes");
      if (Start + Case.tag_offset + Case.tag_bytes > Size || Case.offset > Size)
        Fail("has a tag or a case that is not within its size, " +
             std::to_string(Size));
      if (Case.first > Case.last)
        Fail("has a case whose first tag is above its last");
      if (!Case.layout)
        continue;
      checkPart(*Case.layout, "one of its cases", Start + Case.offset, Size,
                Depth + 1);
      checkAmbiguityFlag(Layout, *Case.layout);
    }
  }

  void checkAmbiguityFlag(const StillLayout &Outer,
                          const StillLayout &Inner) const {
    require(contract::hasAmbiguousWords(Outer) ||
                !contract::hasAmbiguousWords(Inner),
            "a case or an element has ambiguous words, so it needs "
            "STILL_LAYOUT_HOLDS_AMBIGUOUS");
  }

  static void forEachListedWord(const StillLayout &Layout,
                                FunctionRef<void(Word)> Visit) {
    contract::forEachReference<contract::AllArms>(Layout, 0, Visit);
    contract::forEachAmbiguousWord<contract::AllArms>(Layout, 0, 1, Visit);
  }

  void require(bool Holds, const char *Otherwise) const {
    if (!Holds)
      fail(Otherwise);
  }

  [[noreturn]] void fail(const std::string &Problem) const {
    const std::string Type = Call.Site.subject;
    Call.fail("a layout is not valid: " + Problem,
              {"layout: " + inHex(addressOf(Whole)) +
               (Type.empty() ? "" : ", for '" + Type + "'")});
  }

  const Check &Call;
  const StillLayout *Whole;
};

} // namespace
} // namespace stillpoint::gc

using namespace stillpoint::gc;

void still_check_layout(StillSite *Site, const StillLayout *Layout) {
  const Check Call(Site);
  if (Layout)
    LayoutChecker(Call, Layout).checkWhole();
  else if (Call.is(STILL_SITE_ALLOCATION))
    Call.fail("an object is allocated with a null layout");
}
