#include <stillpoint/abi/Layout.h>

#include <gtest/gtest.h>

#include <array>
#include <vector>

namespace stillpoint::contract {
namespace {

using Offsets = std::vector<uint64_t>;

constexpr std::array<uint32_t, 2> SecondAndFourth = {8, 24};
constexpr StillLayout Record = {32,      0,       2, 0, SecondAndFourth.data(),
                                nullptr, nullptr, 0};
constexpr std::array<StillCase, 2> Arms = {
    {{0, 4, 0, 0, 8, nullptr}, {0, 4, 1, 2, 8, &Record}}};
constexpr StillLayout Union = {40, 0, 0, 2, nullptr, Arms.data(), nullptr, 0};
constexpr StillLayout Records = {8, 0, 0, 0, nullptr, nullptr, &Record, 0};

TEST(Header, DecodesWhatItBuilds) {
  constexpr Header Prefix = Header::prefix(0xabc, 3, 7);
  EXPECT_EQ(Prefix.bits(), 0xabc0'0000'0003'003bU);
  EXPECT_EQ(Prefix.tag(), 0xabcU);
  EXPECT_EQ(Prefix.words(), 7U);
  EXPECT_EQ(Prefix.mask(), 0b111U);
  EXPECT_EQ(Header::masked(0, 0b1010, 5).mask(), 0b1010U);

  const Header Described =
      Header::described(0x1001, reinterpret_cast<uintptr_t>(&Record));
  EXPECT_EQ(Described.tag(), 1U);
  EXPECT_EQ(&Described.with(Header::Hashed).layout(), &Record);
}

TEST(Header, CountsNoReferencesInEitherFormOfALayout) {
  EXPECT_EQ(Header::prefix(0, 3, 7).refCount(), 3U);
  EXPECT_EQ(Header::masked(0, *referenceMask(Record), 5).refCount(), 0U);
  EXPECT_EQ(
      Header::described(0, reinterpret_cast<uintptr_t>(&Record)).refCount(),
      0U);
}

TEST(Layout, OnlyAPlainRecordHasAMask) {
  static_assert(referenceMask(Record) == 0b1010U);
  EXPECT_FALSE(referenceMask(Union));
  EXPECT_FALSE(referenceMask(Records));
}

TEST(Layout, AnAbsurdCountHasNoSize) {
  EXPECT_EQ(checkedFieldBytes(Records, 3), fieldBytes(Records, 3));
  EXPECT_EQ(fieldBytes(Records, 3), 104U);
  EXPECT_FALSE(checkedFieldBytes(Records, uint64_t{1} << 59));
}

TEST(Layout, TheTagSelectsTheArm) {
  auto ReferencesWithTag = [](uint64_t Tag) {
    const std::array<uint64_t, 5> Fields = {Tag};
    const auto Start = reinterpret_cast<uintptr_t>(Fields.data());
    Offsets Found;
    forEachReference(Union, Start,
                     [&](uint64_t Place) { Found.push_back(Place - Start); });
    return Found;
  };
  EXPECT_EQ(ReferencesWithTag(0), Offsets{});
  EXPECT_EQ(ReferencesWithTag(2), (Offsets{16, 32}));
  EXPECT_EQ(ReferencesWithTag(3), Offsets{});

  Offsets All;
  forEachReference<AllArms>(Union, 0,
                            [&](uint64_t Offset) { All.push_back(Offset); });
  EXPECT_EQ(All, (Offsets{16, 32}));
}

TEST(Layout, VisitsOnlyThePartsWithinARange) {
  Offsets Parts;
  forEachPart(Records, 0, /*Count=*/5, {48, 80},
              [&](const StillLayout &, uint64_t At) { Parts.push_back(At); });
  EXPECT_EQ(Parts, (Offsets{40, 72}));
}

} // namespace
} // namespace stillpoint::contract
