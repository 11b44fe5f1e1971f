#include "base/os/ControlGroup.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include <unistd.h>

namespace {

using GroupFiles = std::vector<std::pair<std::string, std::string>>;

stillpoint::os::ControlGroupLimits limitsGiven(const GroupFiles &Files) {
  const auto Root = std::filesystem::temp_directory_path() /
                    ("cgroup" + std::to_string(getpid()));
  for (const auto &[Name, Text] : Files) {
    std::filesystem::create_directories((Root / Name).parent_path());
    std::ofstream(Root / Name) << Text << '\n';
  }
  auto Limits = stillpoint::os::readControlGroupLimits(Root / "self", Root);
  std::filesystem::remove_all(Root);
  return Limits;
}

TEST(ControlGroup, TakesTheTightestAncestor) {
  auto Limits = limitsGiven({{"self", "0::/outer/inner"},
                             {"outer/memory.max", "1048576"},
                             {"outer/cpu.max", "max 100000"},
                             {"outer/inner/memory.max", "max"},
                             {"outer/inner/cpu.max", "150000 100000"}});
  EXPECT_EQ(Limits.MemoryBytes, 1048576U);
  EXPECT_EQ(Limits.Cores, 2U);
}

TEST(ControlGroup, ReadsVersionOne) {
  auto Limits = limitsGiven({{"self", "2:memory:/job\n1:cpu,cpuacct:/job"},
                             {"memory/job/memory.limit_in_bytes", "4096"},
                             {"cpu,cpuacct/job/cpu.cfs_quota_us", "-1"},
                             {"cpu,cpuacct/job/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(Limits.MemoryBytes, 4096U);
  EXPECT_EQ(Limits.Cores, UINT64_MAX);
}

} // namespace
