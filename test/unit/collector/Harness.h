// The collector with no compiler. Each test has a process to itself.
#ifndef STILLPOINT_TEST_UNIT_COLLECTOR_HARNESS_H
#define STILLPOINT_TEST_UNIT_COLLECTOR_HARNESS_H

#include "base/os/System.h"

#include <stillpoint/handles.h>
#include <stillpoint/threads.h>

#include <gtest/gtest.h>

#include <functional>

namespace stillpoint::test {

inline constexpr size_t Mebibyte = 1 << 20;

/// Comes before any use of the runtime.
void useOptions(const char *Text);

/// Runs \p Body where it may hold references. They pin, but only until it
/// returns.
void cooperatively(std::function<void()> Body);

StillStats currentStats();

struct Cell {
  Cell *Next;
  uint64_t Number;
};

/// These are called cooperatively.
Cell *newCell(Cell *Next, uint64_t Number, size_t ExtraBytes = 0);
/// Counts down from \p Length to 1.
Cell *newList(uint64_t Length, size_t ExtraBytes = 0);
bool isListOf(const Cell *List, uint64_t Length);
void makeGarbage(size_t Bytes);

/// One in this many calls fails or returns early. Zero: none does.
struct Faults {
  unsigned Commit = 0;
  unsigned FutexWait = 0;
  unsigned ThreadStart = 0;
};
void injectFaults(Faults Wanted);
/// How many of each there have been.
Faults injectedFaults();

} // namespace stillpoint::test

#endif
