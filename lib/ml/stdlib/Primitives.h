// How native code sees ML's values. An int, char or bool is an int64_t, and the
// caller keeps a string or a record in place during the call.
#ifndef STILLPOINT_LIB_ML_STDLIB_PRIMITIVES_H
#define STILLPOINT_LIB_ML_STDLIB_PRIMITIVES_H

#include <cstdint>

namespace stillpoint::ml {

/// A string or bytes: the length, the characters, and then a NUL.
struct Text {
  int64_t Length;

  char *data() { return reinterpret_cast<char *>(this + 1); }
};

/// ML holds native addresses as ints.
inline int64_t toInt(const void *Address) {
  return reinterpret_cast<intptr_t>(Address);
}

template <typename T> T *fromInt(int64_t Address) {
  return reinterpret_cast<T *>(Address);
}

} // namespace stillpoint::ml

#endif
