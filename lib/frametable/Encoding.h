// The compact encoding of a function's record; see docs/frametable.md.
#ifndef STILLPOINT_LIB_FRAMETABLE_ENCODING_H
#define STILLPOINT_LIB_FRAMETABLE_ENCODING_H

#include "frametable/Frametable.h"

#include <cstddef>

namespace stillpoint::frametable {

inline constexpr unsigned Version = 1;

/// The names on ELF.
inline constexpr std::string_view IndexSection = "still_index";
inline constexpr std::string_view RecordSection = "still_frames";

/// Takes a record's bytes, and those fields that only an assembler can fill in.
class RecordSink {
public:
  virtual ~RecordSink() = default;
  virtual void byte(uint8_t Value) = 0;
  /// As ULEB128, from the previous site or else the function's start.
  virtual void returnAddress(size_t Site) = 0;
  /// As ULEB128, from the function's start.
  virtual void handler(size_t Site) = 0;
};

void encode(const Function &F, RecordSink &Sink);

enum class DecodeError : uint8_t { None, UnknownVersion, Malformed };

struct Decoded {
  DecodeError Error = DecodeError::None;
  unsigned Version = 0;
  size_t Bytes = 0;
  Function Value;
};

/// Reads the record at \p Record, and no more than \p Limit bytes.
Decoded decode(const uint8_t *Record, size_t Limit = SIZE_MAX);

} // namespace stillpoint::frametable

#endif
