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

/* STILL_NEW(T) and STILL_NEW_ARRAY(T, count) give a `T STILL_GC *` to zeroed
 * memory, with a layout that is taken from T; see docs/c-and-cpp.md. In C++
 * they also construct, and have the collector destroy. */
#ifndef __cplusplus
#define STILL_NEW(...) STILL_DETAIL_ALLOCATE(1, 0, __VA_ARGS__)
#define STILL_NEW_ARRAY(T, count) STILL_DETAIL_ALLOCATE(count, 0, T)
#endif

/* The rest shows a type to the plugin, which removes every call of a marker. */
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((nothrow)) void *still_opaque_marker(uintptr_t address);
__attribute__((nothrow)) void still_member_marker(const void *type, ...);
StillRef still_new_marker(const void *type, uint64_t alignment, uint64_t count,
                          int is_written_natively);
#ifdef __cplusplus
}
#endif

#define STILL_DETAIL_TYPE(T) ((T *)still_opaque_marker(4096) + 1)

#define STILL_DETAIL_MEMBERS(T)                                                \
  if (still_opaque_marker(0))                                                  \
  __builtin_dump_struct(STILL_DETAIL_TYPE(T), still_member_marker,             \
                        STILL_DETAIL_TYPE(T))

#define STILL_DETAIL_ALLOCATE(count, is_written_natively, ...)                 \
  __extension__({                                                              \
    struct StillHolder {                                                       \
      __typeof__(__VA_ARGS__) StillMember;                                     \
    };                                                                         \
    STILL_DETAIL_MEMBERS(struct StillHolder);                                  \
    (__typeof__(__VA_ARGS__) STILL_GC *)still_new_marker(                      \
        STILL_DETAIL_TYPE(struct StillHolder),                                 \
        __alignof__(struct StillHolder), (count), (is_written_natively));      \
  })

#if defined(__cplusplus) && __cplusplus >= 201703L
#include <stillpoint/new.h>
#endif

#endif
