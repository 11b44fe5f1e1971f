#include "base/os/ControlGroup.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fcntl.h>
#include <unistd.h>

namespace stillpoint::os {
namespace {

/// Zero for "max", "-1" and anything else that sets no limit.
uint64_t parseLimit(const char *Text) {
  return std::max(std::strtoll(Text, nullptr, 10), 0LL);
}

void limitMemory(ControlGroupLimits &Limits, const std::string &File) {
  if (uint64_t Bytes = parseLimit(readSmallFile(File).c_str()))
    Limits.MemoryBytes = std::min(Limits.MemoryBytes, Bytes);
}

/// \p Text is "QUOTA PERIOD".
void limitCores(ControlGroupLimits &Limits, const std::string &Text) {
  uint64_t Quota = parseLimit(Text.c_str());
  uint64_t Period = parseLimit(Text.c_str() + (Text.find(' ') + 1));
  if (Quota != 0 && Period != 0)
    Limits.Cores = std::min(Limits.Cores, (Quota + Period - 1) / Period);
}

void readGroup(ControlGroupLimits &Limits, const std::string &Mount,
               const std::string &Controllers, const std::string &Group) {
  std::string Directory = Mount + "/" + Controllers + Group + "/";
  std::string List = "," + Controllers + ",";
  if (Controllers.empty()) {
    limitMemory(Limits, Directory + "memory.max");
    limitCores(Limits, readSmallFile(Directory + "cpu.max"));
  }
  if (List.find(",memory,") != std::string::npos)
    limitMemory(Limits, Directory + "memory.limit_in_bytes");
  if (List.find(",cpu,") != std::string::npos)
    limitCores(Limits, readSmallFile(Directory + "cpu.cfs_quota_us") + " " +
                           readSmallFile(Directory + "cpu.cfs_period_us"));
}

} // namespace

std::string readSmallFile(const std::string &Path) {
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return {};
  std::array<char, 4096> Buffer{};
  ssize_t Bytes = read(File, Buffer.data(), Buffer.size());
  close(File);
  return {Buffer.data(), static_cast<size_t>(std::max<ssize_t>(Bytes, 0))};
}

ControlGroupLimits readControlGroupLimits(const std::string &Membership,
                                          const std::string &Mount) {
  ControlGroupLimits Limits;
  // Each line is "ID:CONTROLLERS:/GROUP".
  const std::string Text = readSmallFile(Membership);
  for (size_t Begin = 0, End = 0;
       (End = Text.find('\n', Begin)) != std::string::npos; Begin = End + 1) {
    size_t First = Text.find(':', Begin) + 1;
    size_t Second = Text.find(":/", First);
    if (Second >= End)
      continue;
    std::string Controllers = Text.substr(First, Second - First);
    std::string Group = Text.substr(Second + 1, End - Second - 1);
    for (; Group.size() > 1; Group.erase(Group.rfind('/')))
      readGroup(Limits, Mount, Controllers, Group);
    readGroup(Limits, Mount, Controllers, "");
  }
  return Limits;
}

} // namespace stillpoint::os
