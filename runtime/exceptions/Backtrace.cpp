// Backtraces. The frametable gives the addresses and addr2line the names.
#include "exceptions/Backtrace.h"

#include "stacks/Segment.h"
#include "threads/Thread.h"

#include <stillpoint/threads.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <unordered_map>
#include <unwind.h>

namespace stillpoint {
namespace {

constexpr size_t PrintedSites = 40;

/// Calls \p Visit with each managed return address until it returns false.
void visitReturnAddresses(FunctionRef<bool(uintptr_t)> Visit) {
  Thread &Self = Thread::current();
  for (Stack *In = &Self.stack(); In; In = In->Outer)
    for (Link *L = In == &Self.stack() ? Self.link() : In->innermost(); L;
         L = L->Previous) {
      if (!L->isExit())
        continue;
      walker::RegisterHomes Homes{};
      for (walker::Cursor At = cursorAt(*L, Homes);
           At.stackPointer() <= segmentEnd(*L);) {
        const walker::Descriptor &Frame = describeManaged(At);
        if (!Visit(Frame.Rest->ReturnAddress))
          return;
        At.step(Frame);
      }
    }
}

std::string hexadecimal(uintptr_t Value) {
  std::array<char, 16> Digits{};
  return "0x" +
         std::string(Digits.data(),
                     std::to_chars(Digits.data(), Digits.data() + Digits.size(),
                                   Value, 16)
                         .ptr);
}

/// "FUNCTION at FILE:LINE", and a line for each function that it is inlined in.
std::string describeCall(uintptr_t ReturnAddress) {
  std::optional<os::CodeOrigin> Origin = os::codeOrigin(ReturnAddress - 1);
  if (!Origin)
    return hexadecimal(ReturnAddress) + "\n";
  for (const char *Tool : {"llvm-addr2line-22", "llvm-addr2line", "addr2line"})
    if (auto Lines = os::outputOf(
            {Tool, "-Cfip", "-e", Origin->File, hexadecimal(Origin->Address)}))
      return *Lines;
  return Origin->File + "+" + hexadecimal(Origin->Address) + "\n";
}

void printBacktrace() {
  struct Run {
    uintptr_t ReturnAddress;
    uint64_t Frames;
  };
  std::vector<Run> Runs;
  uint64_t Omitted = 0;
  visitReturnAddresses([&](uintptr_t Address) {
    if (Omitted == 0 && !Runs.empty() && Runs.back().ReturnAddress == Address)
      ++Runs.back().Frames;
    else if (Runs.size() < PrintedSites)
      Runs.push_back({Address, 1});
    else
      ++Omitted;
    return true;
  });

  std::unordered_map<uintptr_t, std::string> Names;
  std::string Text;
  uint64_t Depth = 0;
  for (auto [Address, Frames] : Runs) {
    auto [Name, IsNew] = Names.try_emplace(Address);
    if (IsNew)
      Name->second = describeCall(Address);
    Text += "  #" + std::to_string(Depth) + " " + Name->second;
    if (Frames > 1)
      Text += "  ... " + std::to_string(Frames - 1) + " more of the same\n";
    Depth += Frames;
  }
  if (Omitted != 0)
    Text += "  ... " + std::to_string(Omitted) + " more frames\n";
  std::fputs(Text.c_str(), stderr);
}

} // namespace

void printNativeBacktrace(uintptr_t ReturnAddress) {
  constexpr size_t PrintedFrames = 8;
  std::vector<uintptr_t> Frames;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *List) {
        auto &Found = *static_cast<std::vector<uintptr_t> *>(List);
        int WasInterrupted = 0;
        const uintptr_t Address = _Unwind_GetIPInfo(Frame, &WasInterrupted);
        if (Address != 0)
          Found.push_back(Address + WasInterrupted);
        return Found.size() < PrintedSites ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &Frames);
  // Windows does not say which frame was interrupted.
  const auto First = std::ranges::find_if(Frames, [&](uintptr_t Address) {
    return Address == ReturnAddress || Address + 1 == ReturnAddress;
  });
  Frames.erase(Frames.begin(), First == Frames.end() ? First : First + 1);
  Frames.insert(Frames.begin(), ReturnAddress);
  std::string Text;
  for (size_t I = 0; I < std::min(Frames.size(), PrintedFrames); ++I) {
    const std::string Name = describeCall(Frames[I]);
    Text += "  #" + std::to_string(I) + " " + Name;
    if (Name.starts_with("main ") ||
        Name.find("by) main ") != std::string::npos)
      break;
  }
  std::fputs(Text.c_str(), stderr);
}

void fatalWithBacktrace(const std::string &Message) {
  std::fflush(stdout);
  report("%s", Message.c_str());
  printBacktrace();
  exitAfterReport();
}

} // namespace stillpoint

using namespace stillpoint;

uint64_t still_backtrace(void **Addresses, uint64_t Capacity) {
  RuntimeScope Running;
  uint64_t Count = 0;
  if (Capacity != 0)
    visitReturnAddresses([&](uintptr_t Address) {
      Addresses[Count++] = reinterpret_cast<void *>(Address);
      return Count < Capacity;
    });
  return Count;
}

void still_print_backtrace() {
  RuntimeScope Running;
  printBacktrace();
}
