/* The contract between compiled code and the runtime, with the tables in abi/.
 *
 * The plugin reads offsets and constants from this header and the runtime
 * implements it. Programs use <stillpoint/gc.h> or <stillpoint/runtime.h>.
 * Any change that an existing object file would notice needs a new
 * STILL_CONTRACT_VERSION. The frametable's bytes are in docs/frametable.md. */
#ifndef STILLPOINT_CONTRACT_H
#define STILLPOINT_CONTRACT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STILL_CONTRACT_VERSION = 1 };

/* Objects ------------------------------------------------------------------
 *
 * An object is one header word followed by its fields. Its start is the address
 * of field 0, and it owns every address from there to one past its end.
 *
 *   bits    PREFIX             MASK               LAYOUT
 *   0-1     form               form               form
 *   2       zero               zero               zero
 *   3-15    words              words              address of a StillLayout,
 *   16-47   reference count    reference mask       bits 3-47
 *   48-51   the runtime's; zero in a new object
 *   52-63   the language's tag
 *
 * `words` counts the header; it is zero in a large object, whose size the
 * runtime keeps. */

enum StillHeaderForm {
  STILL_FORM_FORWARDED = 0, /* Seen only during a collection. */
  STILL_FORM_MASK = 1,      /* Field i is a reference if bit i is set. */
  STILL_FORM_LAYOUT = 2,    /* A StillLayout says which fields are. */
  STILL_FORM_PREFIX = 3     /* The references come first. */
};

enum {
  STILL_WORD_BYTES = 8,
  STILL_HEADER_FORM_BITS = 2,
  STILL_HEADER_WORDS_SHIFT = 3,
  STILL_HEADER_WORDS_BITS = 13,
  STILL_HEADER_REFS_SHIFT = 16,
  STILL_HEADER_REFS_BITS = 32,
  STILL_HEADER_RUNTIME_SHIFT = 48,
  STILL_HEADER_TAG_SHIFT = 52,
  STILL_HEADER_TAG_BITS = 12,
  /* An object of no fields. Pads the nursery for 16-byte alignment. */
  STILL_FILLER_HEADER = STILL_FORM_PREFIX | 1 << STILL_HEADER_WORDS_SHIFT,
  /* The most that compiled code takes with one bump, headers included. */
  STILL_MAX_INLINE_BYTES = 4096
};

enum StillLayoutFlags {
  /* Field 0 is at a multiple of 16. */
  STILL_LAYOUT_ALIGN_16 = 1
};

struct StillLayout;

/* One arm of a discriminated union: `layout` applies at `offset` while the
 * unsigned tag of `tag_bytes` at `tag_offset` is within [first, last]. */
typedef struct StillCase {
  uint32_t tag_offset;
  uint32_t tag_bytes;
  uint32_t first;
  uint32_t last;
  uint64_t offset;
  const struct StillLayout *layout;
} StillCase;

/* Where the references of a type are. It must outlive its objects unchanged.
 *
 * With an `element`, the `size` bytes are followed by a tail of elements, and
 * the allocator writes their number to the uint64_t at `count_offset`, which
 * the program must not change. An object's size is rounded up to whole words.
 * An element has no tail of its own. */
typedef struct StillLayout {
  uint32_t size;
  uint32_t flags;
  uint32_t ref_count;
  uint32_t case_count;
  const uint32_t *refs; /* Byte offsets, each a multiple of 8. */
  const StillCase *cases;
  const struct StillLayout *element;
  uint64_t count_offset;
} StillLayout;

/* Value encodings ------------------------------------------------------------
 *
 * A program's encoding is one word: the kind in bits 0-7, flags in bits 8-15,
 * and two 16-bit parameters, A and B. A move keeps all the tag bits. */

enum StillEncodingKind {
  /* The word is an address. */
  STILL_ENCODING_PLAIN = 0,
  /* The low A bits are a tag; tag t marks a reference if bit t of B is set. */
  STILL_ENCODING_LOW_TAGS = 1,
  /* The word is a reference if its top 16 bits are zero or within [A, B]. */
  STILL_ENCODING_NAN_BOX = 2
};

enum {
  /* No root or field of the program points into the middle of a heap object.
   * Pins and ambiguous roots still may. */
  STILL_ENCODING_STARTS = 1 << 8,
  STILL_ENCODING_A_SHIFT = 16,
  STILL_ENCODING_B_SHIFT = 32
};

/* Modules --------------------------------------------------------------------
 *
 * Each object file registers itself from a constructor, with its own globals
 * and the index of the whole executable or library that it is in. */

enum StillRootMode {
#define STILL_ROOT_MODE(ID, NUMBER, ...) STILL_ROOTS_##ID = (NUMBER),
#include <stillpoint/abi/RootModes.def>
};

/* In StillModule's `roots`: some frame of the module has ambiguous words. */
enum { STILL_MODULE_AMBIGUOUS = 1 << 16 };

/* One per function with a descriptor. Each offset is from its own address. */
typedef struct StillIndexEntry {
  int32_t function;
  int32_t record;
} StillIndexEntry;

/* `count` values of `layout` in a global. The same global may be listed twice.
 * A thread-local one has `locate`, which returns the caller's copy. */
typedef struct StillGlobal {
  void *address;
  void *(*locate)(void);
  const StillLayout *layout;
  uint64_t count;
} StillGlobal;

/* Lives only for the call that it is passed to. */
typedef struct StillModule {
  uint32_t version;
  uint32_t roots;
  uint64_t encoding;
  const StillIndexEntry *index_begin;
  const StillIndexEntry *index_end;
  const StillGlobal *globals_begin;
  const StillGlobal *globals_end;
} StillModule;

void still_register_module(const StillModule *module);
void still_unregister_module(const StillModule *module);

/* Precedes each variable-sized stack object that holds references. A frame
 * links its own from a slot that its function's record names. */
typedef struct StillStackObject {
  struct StillStackObject *previous;
  void *address;
  const StillLayout *layout; /* Null: `count` ambiguous words. */
  uint64_t count;
} StillStackObject;

/* With STILL_ROOTS_SHADOW, a frame's roots follow one of these, as LLVM lays
 * them out. The first `chain_count`, at most one, is a StillStackObject list.
 */
typedef struct StillShadowFrame {
  struct StillShadowFrame *next;
  const struct StillShadowMap {
    uint32_t root_count;
    uint32_t chain_count;
  } *map;
} StillShadowFrame;

/* Thread state ---------------------------------------------------------------
 *
 * Compiled code finds this in the thread-local `still_thread`, all zero before
 * the thread first runs managed code. Only `limit` and `stack_limit` are
 * written by other threads; compiled code reads those two relaxed. */

struct StillTransition;

enum { STILL_MAX_TAIL_ARGUMENT_BYTES = 8192 };

typedef struct StillThread {
  /* Allocation takes [cursor, cursor + n) if that ends at or below `limit`.
   * The memory is not zero. By the next safepoint it holds whole objects. */
  uintptr_t cursor;
  uintptr_t limit;
  /* A poll calls still_poll_stub when the stack pointer is below this. */
  uintptr_t stack_limit;
  /* Nonzero while the innermost frame is managed code's or a leaf call's. */
  uintptr_t managed;
  /* The innermost call out of managed code. */
  struct StillTransition *transition;
  /* The target of an indirect call, on its way to the dispatcher. */
  void *callee;
  /* What still_raise was given, for the landing pad to read at once. */
  void *exception;
  /* The arguments of a tailcc call that do not fit in registers. */
  void *tail_arguments;
  StillShadowFrame *shadow_frames;
} StillThread;

/* The distance to `still_thread` from the thread pointer, or on Windows from
 * the image's thread-locals, for code that the linker cannot tell. */
extern intptr_t still_thread_offset;

/* The write barrier ----------------------------------------------------------
 *
 * Before the reference `value` is stored at `slot`:
 *
 *   offset = slot - still_heap.base;
 *   if (offset < still_heap.size &&
 *       !(still_heap.logged[offset / 512] >> (offset / 8 % 64) & 1))
 *     still_log_stub(slot, value);
 *
 * The bits of young objects are set. The three words are written before any
 * managed code runs; the bits are read relaxed. A store needs no barrier when
 * no safepoint lies between it and its object's inline allocation. */

typedef struct StillHeap {
  uintptr_t base;
  uintptr_t size;
  const uint64_t *logged;
} StillHeap;

extern StillHeap still_heap;

/* The barrier for a write of any bytes at any address. Never a safepoint. */
void still_log_range(void *address, uint64_t bytes);

/* memmove and memset with that barrier. A long write leaves the next pause far
 * less to do this way, so they do any that may exceed STILL_LONG_WRITE_BYTES.
 * Never safepoints. */
enum { STILL_LONG_WRITE_BYTES = 32768 };
void still_move_range(void *to, const void *from, uint64_t bytes);
void still_fill_range(void *to, int byte, uint64_t bytes);

/* Stubs ----------------------------------------------------------------------
 *
 * These take arguments as C does, but keep every general register that LLVM's
 * preserve_most does. The first two are safepoints, whose callers may have
 * roots in any of those registers; they also keep the 128-bit vector registers
 * that preserve_all does. */

/* Makes `bytes` available at `cursor`, whatever `limit` then says. */
void still_refill_stub(uint64_t bytes);
void still_poll_stub(void);
void still_log_stub(void *slot, void *value);

/* Continues at the handler of the nearest call site that has one. */
void still_raise_stub(void *exception);

/* Calls out of managed code --------------------------------------------------
 *
 * The plugin wraps each in a thunk. The thunk has a frame pointer, saves every
 * callee-saved register, and has a descriptor for its call of
 * still_enter_native. It calls still_leave_native when it unwinds, too. */

enum StillCallKind {
  /* Collections run during the call, without the thread. */
  STILL_CALL_NATIVE = 0,
  /* They wait until the callee calls the runtime, and then pin whatever its
   * frames and registers may point to. */
  STILL_CALL_COOPERATIVE = 1,
  /* The callee is one of the runtime's still_ functions. */
  STILL_CALL_RUNTIME = 2
};

/* In the thunk's frame, followed by `pin_count` words in the program's
 * encoding or plain addresses. What they point into stays alive and still. */
typedef struct StillTransition {
  void *runtime[7];
  uint64_t pin_count;
} StillTransition;

void still_enter_native(StillTransition *transition, void *frame_pointer,
                        uint32_t kind);
void still_leave_native(StillTransition *transition);

/* Calls into managed code ----------------------------------------------------
 *
 * A function that native code can reach tests `managed` and, if it is zero,
 * runs between these two calls. The frame that holds the entry is the last
 * managed one before the native frames. */

typedef struct StillEntry {
  void *runtime[8];
} StillEntry;

void still_enter_managed(StillEntry *entry);
void still_leave_managed(StillEntry *entry);

/* Precedes still_leave_managed for each reference in the result. Not a
 * safepoint. */
void still_keep_result(StillEntry *entry, void *reference);

/* The 8 bytes before a managed function whose address may be taken. If that
 * place is in other use, they are instead its bytes 8 to 15. */
#define STILL_MANAGED_MARKER UINT64_C(0x51a7e9017c0de5b1)

/* Non-local jumps ------------------------------------------------------------
 *
 * Managed code calls setjmp and longjmp as leaves. On Windows the personality
 * of thunks and entries is still_glue_personality, which hears of native jumps.
 */

/* Precedes longjmp: leaves the transitions and entries that it will skip. */
void still_before_longjmp(void *jump_buffer);

/* Follows setjmp when `managed` is zero, that is, when native code jumped. It
 * is called from below the skipped frames, which a collection may be reading.
 * `stack_pointer` is the caller's own. */
void still_after_longjmp(void *stack_pointer);

#ifdef __cplusplus
}
#endif

#endif
