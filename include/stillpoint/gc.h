/* Makes every function defined in this file managed. Compile it with clang and
 * -fpass-plugin=Stillpoint.so, or with stillc. */
#ifndef STILLPOINT_GC_H
#define STILLPOINT_GC_H

#ifndef __clang__
#error "managed C needs clang; native code includes <stillpoint/runtime.h>"
#endif
#ifdef STILL_GC
#error "include <stillpoint/gc.h> before Stillpoint's other headers"
#endif

/* `T STILL_GC *` is a reference to a T. */
#define STILL_GC __attribute__((address_space(1)))

/* On a declaration: the function neither blocks, allocates nor calls back, so
 * a call of it is an ordinary call. */
#define STILL_LEAF __attribute__((annotate("gc-leaf-function")))

/* On a declaration: the function is native code that holds references. */
#define STILL_COOPERATIVE __attribute__((annotate("stillpoint-cooperative")))

/* On a variable that holds a union: `layout` says where its references are. */
#define STILL_LAYOUT(layout)                                                   \
  __attribute__((annotate("stillpoint.layout", &(layout))))

/* Declares the program's value encoding, in each of its managed files. */
#define STILL_ENCODING(text)                                                   \
  __attribute__((used)) static const char still_encoding[] __asm__(            \
      "still_encoding") = text

#include <stillpoint/runtime.h>

/* The plugin removes this marker. Without the plugin the link fails. */
extern const char still_compile_this_file_with_the_plugin __asm__(
    "still_compile_this_file_with_the_plugin");
__attribute__((used, retain)) static const char *const still_managed_file =
    &still_compile_this_file_with_the_plugin;

#endif
