// Hashing and comparing keys by their structure. None of this is a safepoint.
//
// Two heap objects are alike if they have the same tag, size and raw bytes, and
// have references in the same fields to things that are alike. Any other word,
// such as an immediate or the address of a static object, is like itself alone.
#ifndef STILLPOINT_RUNTIME_TASKS_KEYS_H
#define STILLPOINT_RUNTIME_TASKS_KEYS_H

#include "heap/Heap.h"

#include <stillpoint/runtime.h>

namespace stillpoint::tasks {

/// Every bit of the result depends on every bit of \p Bits.
inline uint64_t scramble(uint64_t Bits) {
  constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
  Bits *= GoldenRatio;
  Bits = (Bits ^ Bits >> 32) * GoldenRatio;
  return Bits ^ Bits >> 32;
}

inline bool isInHeap(StillRef Value) {
  return gc::theHeap().Values.address(gc::Value::of(Value)) - still_heap.base <=
         still_heap.size;
}

uint64_t hashStructure(StillRef Key);
bool haveSameStructure(StillRef A, StillRef B);

} // namespace stillpoint::tasks

#endif
