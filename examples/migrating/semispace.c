/* The collector that sort-shadow-stack.ll starts with, and leaves behind. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct Frame {
  struct Frame *caller;
  const int32_t *root_count;
  void **roots[];
};
extern struct Frame *llvm_gc_root_chain;

/* Precedes each object. */
typedef struct {
  uint32_t refs, words;
  void **copy;
} Header;

enum { WORDS = 512, HEADER_WORDS = sizeof(Header) / sizeof(void *) };
static void *spaces[2][WORDS], **space = spaces[0], **next = spaces[0];

static void **place(Header header) {
  void **object = next + HEADER_WORDS;
  next = object + header.words;
  if (next > space + WORDS)
    abort();
  ((Header *)object)[-1] = header;
  return memset(object, 0, header.words * sizeof(void *));
}

static void **move(void **object) {
  if (!object)
    return NULL;
  Header *header = (Header *)object - 1;
  if (!header->copy) {
    header->copy = place(*header);
    memcpy(header->copy, object, header->words * sizeof(void *));
    for (uint32_t i = 0; i < header->refs; ++i)
      header->copy[i] = move(object[i]);
  }
  return header->copy;
}

void *allocate(uint64_t refs, uint64_t bytes) {
  Header header = {refs, refs + (bytes + 7) / 8, NULL};
  if (next + HEADER_WORDS + header.words > space + WORDS) {
    next = space = spaces[space == spaces[0]];
    for (struct Frame *frame = llvm_gc_root_chain; frame; frame = frame->caller)
      for (int32_t i = 0; i < *frame->root_count; ++i)
        frame->roots[i] = move(frame->roots[i]);
  }
  return place(header);
}
