//===- Options.h - The settings in STILL_OPTIONS ----------------*- C++ -*-===//
//
// To add one, add a field here and a row to the table in Options.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef STILLPOINT_RUNTIME_BASE_OPTIONS_H
#define STILLPOINT_RUNTIME_BASE_OPTIONS_H

#include "base/Assert.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stillpoint {

struct Options {
  /// Collect and move everything at every Nth allocation. Zero: never.
  uint64_t Stress = 0;
  bool Verify = false;
  bool Stats = false;
  /// The file for a timeline, if any.
  std::string Trace;
  /// In bytes. Zero: adapt to the program.
  uint64_t Nursery = 0;
  /// In bytes. Zero: what the machine and the cgroup allow.
  uint64_t MaxHeap = 0;
  /// How far the old space may outgrow its live data, in percent.
  uint64_t Overhead = 100;
  /// What a pause aims to stay within, in microseconds.
  uint64_t Pause = 1000;
  /// How long a stop waits before it names the late threads, in milliseconds.
  /// Zero: it never does.
  uint64_t Patience = 10000;
  /// Whether an idle core may mark while the program runs.
  bool Background = true;
  /// Threads that collect or run tasks at once. Zero: one per usable core.
  uint64_t Workers = 0;
  /// Empty: the default.
  std::string Scheduler;
  /// In bytes.
  uint64_t FiberStack = 1 << 20;
  /// A safety mechanism to leave out, so that a test can see its program fail.
  /// Only a build with assertions has this option.
  std::string Without;
};

/// Applies `key=value:key=value` to \p Result, or says what is wrong with it.
std::optional<std::string> parseOptions(std::string_view Text, Options &Result);

/// Those of the environment. A mistake there ends the program.
const Options &options();

inline bool isSwitchedOff(std::string_view Mechanism) {
  return AssertionsAreOn &&
         (options().Without == Mechanism || options().Without == "edge");
}

} // namespace stillpoint

#endif
