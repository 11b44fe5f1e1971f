// Floats to and from text, and the parts of libc that take or give a C int.
#include "Primitives.h"

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>

using namespace stillpoint::ml;

extern "C" {

/// Returns the length of the whole text, even if \p Target is too short for it.
int64_t ml_print_float(Text *Target, int64_t Conversion, int64_t Precision,
                       double Value) {
  // The same digits as snprintf's, several times sooner.
  if (Conversion == 'f' || Conversion == 'g') {
    auto [End, Error] =
        std::to_chars(Target->data(), Target->data() + Target->Length, Value,
                      Conversion == 'f' ? std::chars_format::fixed
                                        : std::chars_format::general,
                      int(Precision));
    if (Error == std::errc())
      return End - Target->data();
  }
  const char Format[] = {'%', '.', '*', char(Conversion), '\0'};
  return snprintf(Target->data(), Target->Length + 1, Format, int(Precision),
                  Value);
}

/// Whether the first \p Length characters are a float, with a NUL after them.
int64_t ml_scan_float(Text *Source, int64_t Length, double *Result) {
  char *End = nullptr;
  *Result = strtod(Source->data(), &End);
  return Length > 0 && End == Source->data() + Length;
}

int64_t ml_compare_strings(Text *A, Text *B) {
  int Order = std::string_view(A->data(), A->Length)
                  .compare(std::string_view(B->data(), B->Length));
  return (Order > 0) - (Order < 0);
}

double ml_ldexp(double Value, int64_t Exponent) {
  return std::ldexp(Value, int(Exponent));
}

int64_t ml_exponent(double Value) {
  return std::isfinite(Value) && Value != 0 ? std::ilogb(Value) + 1 : 0;
}

} // extern "C"
