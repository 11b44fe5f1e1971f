#include "base/Options.h"
#include "diagnostics/Statistics.h"

#include <gtest/gtest.h>

namespace stillpoint {
namespace {

TEST(Options, AreParsed) {
  Options Parsed;
  EXPECT_EQ(parseOptions(R"(nursery=64KB::trace=C:\t.json:stats=1)", Parsed),
            std::nullopt);
  EXPECT_EQ(Parsed.Nursery, 65536U);
  EXPECT_EQ(Parsed.Trace, R"(C:\t.json)");
  EXPECT_TRUE(Parsed.Stats);
}

TEST(Options, MistakesAreNamed) {
  for (std::string Item : {"colour=1", "stats", "stats=2", "workers=0",
                           "max_heap=99999999999999G", "scheduler=fair"}) {
    Options Parsed;
    EXPECT_NE(parseOptions(Item, Parsed)
                  .value_or("")
                  .find("'" + Item.substr(0, Item.find('=')) + "'"),
              std::string::npos)
        << Item;
  }
}

TEST(Histogram, PercentilesAreClose) {
  gc::Histogram Times;
  for (uint64_t I = 1; I <= 10000; ++I)
    Times.add(100 * I);
  EXPECT_NEAR(Times.percentile(0.5), 500000, 32000);
  EXPECT_NEAR(Times.percentile(0.01), 10000, 640);
  EXPECT_EQ(Times.percentile(1), 1000000U);
}

} // namespace
} // namespace stillpoint
