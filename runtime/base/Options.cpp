#include "base/Options.h"

#include "base/os/System.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <variant>

namespace stillpoint {
namespace {

// Each kind of option stores a value and returns nothing, or returns what it
// expected instead.
using Complaint = std::optional<std::string>;

struct FlagOption {
  bool Options::*Field;

  Complaint set(std::string_view Text, Options &Result) const {
    if (Text != "0" && Text != "1")
      return "0 or 1";
    Result.*Field = Text == "1";
    return std::nullopt;
  }
};

struct NumberOption {
  uint64_t Options::*Field;
  uint64_t Least;
  uint64_t Most;

  bool store(std::string_view Digits, unsigned Shift, Options &Result) const {
    uint64_t Value = 0;
    auto [End, Error] = std::from_chars(Digits.begin(), Digits.end(), Value);
    if (Error != std::errc() || End != Digits.end() || Value > Most >> Shift ||
        Value << Shift < Least)
      return false;
    Result.*Field = Value << Shift;
    return true;
  }

  Complaint set(std::string_view Text, Options &Result) const {
    if (store(Text, 0, Result))
      return std::nullopt;
    return "a number from " + std::to_string(Least) + " to " +
           std::to_string(Most);
  }
};

/// Bytes, or a multiple of them: 64K, 64k and 64KB are the same.
struct SizeOption {
  NumberOption Range;

  Complaint set(std::string_view Text, Options &Result) const {
    if (Text.ends_with('B'))
      Text.remove_suffix(1);
    size_t Unit =
        Text.empty() ? std::string_view::npos
                     : std::string_view("KMGT").find(
                           static_cast<char>(std::toupper(Text.back() & 0x7f)));
    unsigned Shift = Unit == std::string_view::npos ? 0 : 10 * (Unit + 1);
    Text.remove_suffix(Shift ? 1 : 0);
    if (Range.store(Text, Shift, Result))
      return std::nullopt;
    return "a size such as 512K or 2G, from " +
           std::to_string(Range.Least >> 10) + "K to " +
           std::to_string(Range.Most >> 30) + "G";
  }
};

struct PathOption {
  std::string Options::*Field;

  Complaint set(std::string_view Text, Options &Result) const {
    if (Text.empty())
      return "a file name";
    Result.*Field = Text;
    return std::nullopt;
  }
};

struct ChoiceOption {
  std::string Options::*Field;
  std::string_view Choices; ///< Separated by '|'.

  Complaint set(std::string_view Text, Options &Result) const {
    auto Fenced = [](std::string_view S) { return '|' + std::string(S) + '|'; };
    if (Text.find('|') != std::string_view::npos ||
        Fenced(Choices).find(Fenced(Text)) == std::string::npos)
      return "one of " + std::string(Choices);
    Result.*Field = Text;
    return std::nullopt;
  }
};

struct OptionRow {
  std::string_view Name;
  std::variant<FlagOption, NumberOption, SizeOption, PathOption, ChoiceOption>
      Kind;
};

constexpr uint64_t Kibi = 1 << 10;
constexpr uint64_t Gibi = 1 << 30;

constexpr auto OptionTable = std::to_array<OptionRow>({
    {"background", FlagOption{&Options::Background}},
    {"fiber_stack", SizeOption{{&Options::FiberStack, 16 * Kibi, 64 * Gibi}}},
    {"max_heap", SizeOption{{&Options::MaxHeap, 1024 * Kibi, 8192 * Gibi}}},
    {"nursery", SizeOption{{&Options::Nursery, 4 * Kibi, 64 * Gibi}}},
    {"overhead", NumberOption{&Options::Overhead, 10, 10000}},
    {"patience", NumberOption{&Options::Patience, 0, 1000000000}},
    {"pause", NumberOption{&Options::Pause, 10, 1000000000}},
    {"scheduler", ChoiceOption{&Options::Scheduler, "threads|pool|steal"}},
    {"stats", FlagOption{&Options::Stats}},
    {"stress", NumberOption{&Options::Stress, 0, 1000000000}},
    {"trace", PathOption{&Options::Trace}},
    {"verify", FlagOption{&Options::Verify}},
#ifdef STILLPOINT_ASSERTIONS
    {"without", ChoiceOption{&Options::Without,
                             "frames|cards|static_data|exposure|lending|edge"}},
#endif
    {"workers", NumberOption{&Options::Workers, 1, 1024}},
});

Complaint applyOption(std::string_view Item, Options &Result) {
  size_t Equals = Item.find('=');
  std::string Name(Item.substr(0, Equals));
  const auto *Row = std::ranges::find(OptionTable, Name, &OptionRow::Name);
  if (Row == OptionTable.end()) {
    std::string Message = "unknown option '" + Name + "'; the options are";
    for (const OptionRow &Known : OptionTable)
      Message.append(" ").append(Known.Name);
    return Message;
  }
  std::string Value(Equals == std::string_view::npos ? ""
                                                     : Item.substr(Equals + 1));
  if (Complaint Expected = std::visit(
          [&](const auto &Kind) { return Kind.set(Value, Result); }, Row->Kind))
    return "option '" + Name + "' needs " + *Expected + ", not '" + Value + "'";
  return std::nullopt;
}

/// A colon before a slash belongs to a drive letter, as in trace=C:\t.json.
size_t findOptionEnd(std::string_view Text) {
  size_t End = Text.find(':');
  while (End < Text.size() - 1 &&
         (Text[End + 1] == '\\' || Text[End + 1] == '/'))
    End = Text.find(':', End + 1);
  return std::min(End, Text.size());
}

} // namespace

std::optional<std::string> parseOptions(std::string_view Text,
                                        Options &Result) {
  while (!Text.empty()) {
    size_t End = findOptionEnd(Text);
    if (End != 0)
      if (Complaint Problem = applyOption(Text.substr(0, End), Result))
        return Problem;
    Text.remove_prefix(std::min(End + 1, Text.size()));
  }
  return std::nullopt;
}

const Options &options() {
  // Never destroyed: threads may still be collecting while the process exits.
  static const Options *const Parsed = [] {
    auto *Result = new Options;
    const char *Text = std::getenv("STILL_OPTIONS");
    if (Complaint Problem = parseOptions(Text ? Text : "", *Result))
      fatal("STILL_OPTIONS: %s", Problem->c_str());
    return Result;
  }();
  return *Parsed;
}

} // namespace stillpoint
