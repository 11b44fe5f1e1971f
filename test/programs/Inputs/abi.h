/* Functions with awkward signatures. Each calls `hook` before it reads its
 * arguments. They are compiled once as managed and once as native code, with
 * NAME giving them different names. */
#include <stdarg.h>
#include <stdint.h>

#ifndef ABI_TYPES
#define ABI_TYPES
typedef struct {
  int64_t words[9];
} Wide;
typedef struct {
  float x, y, z;
} Point;
typedef void Hook(void);
#endif

#ifdef ABI_DECLARE
#define BODY(...) ;
#else
#define BODY(...)                                                              \
  {                                                                            \
    hook();                                                                    \
    __VA_ARGS__                                                                \
  }
#endif

int64_t NAME(integers)(Hook *hook, int8_t a, uint8_t b, int16_t c, uint16_t d,
                       _Bool e, int32_t f, int64_t g, int8_t h, int64_t i,
                       int16_t j)
    BODY(return a + b + c + d + e + f + g + h + i + j;)

        double NAME(floats)(Hook *hook, float a, double b, double c, double d,
                            double e, double f, double g, double h, float i,
                            double j)
            BODY(return a + b + c + d + e + f + g + h + i + j;)

                int8_t
    NAME(narrow)(Hook *hook, int32_t a) BODY(return (int8_t)a;)

        long double NAME(extended)(Hook *hook, long double a)
            BODY(return a * 2;)

                __int128 NAME(doubleword)(Hook *hook, __int128 a)
                    BODY(return a + 1;)

                        Point
    NAME(point)(Hook *hook, Point p) BODY(p.z += p.x; return p;)

        Wide NAME(wide)(Hook *hook, Wide w)
            BODY(w.words[8] += w.words[0]; return w;)

                double NAME(variadic)(Hook *hook, int pairs, ...)
                    BODY(va_list list; va_start(list, pairs); double sum = 0;
                         while (pairs-- > 0) {
                           sum += va_arg(list, int);
                           sum += va_arg(list, double);
                         } va_end(list);
                         return sum;)

#undef BODY
#undef NAME
#undef ABI_DECLARE
