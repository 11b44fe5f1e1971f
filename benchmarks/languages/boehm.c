/* Lets the examples in examples/languages run on Boehm's collector. */
#include <gc.h>
#include <stillpoint/runtime.h>
#include <string.h>

const char still_compile_this_file_with_the_plugin;

__attribute__((constructor)) static void start_boehm(void) { GC_INIT(); }

StillRef still_alloc(uint64_t refs, uint64_t bytes) {
  /* Neither example reads the raw data of an object before writing it. */
  return refs ? GC_MALLOC(refs * 8 + bytes) : GC_MALLOC_ATOMIC(bytes);
}

StillRef still_alloc_object(const StillLayout *layout, uint64_t tag,
                            uint64_t count) {
  char *object = GC_MALLOC(layout->size + count * layout->element->size);
  memcpy(object + layout->count_offset, &count, sizeof count);
  return object;
}
