// Floats to and from text, and the parts of libm that take or give a C int.
#include "Primitives.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

using namespace stillpoint::ml;

extern "C" {

/// Returns the length of the whole text, even if \p Target is too short for it.
int64_t ml_print_float(Text *Target, int64_t Conversion, int64_t Precision,
                       double Value) {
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

double ml_ldexp(double Value, int64_t Exponent) {
  return std::ldexp(Value, int(Exponent));
}

int64_t ml_exponent(double Value) {
  return std::isfinite(Value) && Value != 0 ? std::ilogb(Value) + 1 : 0;
}

} // extern "C"
