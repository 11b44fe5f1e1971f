// A random program, checked as it runs against a plain model of its heap.
#ifndef STILLPOINT_TEST_UNIT_COLLECTOR_MODEL_H
#define STILLPOINT_TEST_UNIT_COLLECTOR_MODEL_H

#include <cstdint>

namespace stillpoint::test {

enum class Values : uint8_t { Interior, OddStarts, LowTags, NanBoxes };

/// Comes before any other use of the runtime.
void declareEncoding(Values Kind);

struct ModelRun {
  uint64_t Seed = 1;
  unsigned Steps = 0;
  unsigned Roots = 256;
  /// Most objects have at most this many references.
  unsigned TypicalSlots = 6;
  /// Leaves out the write barrier, to show that the checks can fail.
  bool SkipsBarrier = false;
  /// Also exposes objects, and keeps them in malloc memory and ambiguous words.
  bool UsesEdge = false;
  /// Exposes nearly every object when it is made, as C++ does.
  bool ExposesAll = false;
};

/// Threads that run this at once also pass objects to each other. Ends the
/// program when the heap and the model differ. Returns the objects compared.
uint64_t runModel(const ModelRun &Run);

} // namespace stillpoint::test

#endif
