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

enum { STILL_CONTRACT_VERSION = 2 };

/* Objects ------------------------------------------------------------------
 *
 * An object is one header word followed by its fields. Its start is the address
 * of field 0, and it owns every address from there to one past its end.
 *
 *   bits    PREFIX             MASK               LAYOUT
 *   0-1     form               form               form
 *   2       the runtime's; zero in a new object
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
  STILL_LAYOUT_ALIGN_16 = 1,
  /* The words that `refs` lists are ambiguous. Each may hold any bits, and
   * keeps what they may point into alive and exposed. */
  STILL_LAYOUT_AMBIGUOUS = 2,
  /* The layout of a case or of the element has this flag or the last. An object
   * whose layout has either is exposed when it is made. */
  STILL_LAYOUT_HOLDS_AMBIGUOUS = 4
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

/* In StillModule's `roots`: some frame of the module may hold an address that
 * its table does not list. From then on, as from the first exposure, loan, card
 * or still_add_roots, every unlisted word of every managed frame is ambiguous.
 */
enum { STILL_MODULE_AMBIGUOUS = 1 << 16 };

/* One per function with a descriptor. Each offset is from its own address. */
typedef struct StillIndexEntry {
  int32_t function;
  int32_t record;
} StillIndexEntry;

/* `count` values of `layout` in a global, or `count` ambiguous words if that is
 * null. The same global may be listed twice.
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

/* Exposure and the write barrier ---------------------------------------------
 *
 * Nothing moves between pauses. So by the next pause, each copy of an address
 * that no layout or table describes must be findable, or its object exposed.
 * Nothing here is a safepoint, and none may lie between it and its store.
 *
 * A word w "is in the heap" if w - still_heap.base < still_heap.size, with its
 * top 16 bits cleared first under STILL_ENCODING_NAN_BOX. bit(map, w) is
 * map[offset / 512] >> (offset / 8 % 64) & 1, where offset is that difference.
 *
 * To expose a word w that is in the heap, which may be any number:
 *
 *   if (!bit(still_heap.exposed, w)) still_expose_stub(w);
 *
 * Its object never moves again, and still dies when nothing reaches it. What
 * that object refers to does not move while it does so.
 *
 * Before a store of `value` at a `slot` that is in the heap:
 *
 *   if (!bit(still_heap.logged, slot)) still_log_stub(slot, value);
 *
 * That is for a reference. For an untyped word that is in the heap, and for any
 * piece of a word, the call is still_log_word_stub(slot). The bits of young
 * objects are set. A store needs no barrier if its value is no heap address, or
 * if no safepoint lies between it and its object's inline allocation.
 *
 * Before a store of a word that is in the heap at a `slot` that is not:
 *
 *   card = slot >> STILL_CARD_SHIFT;
 *   if (still_heap.cards[card % STILL_RECENT_CARDS] != card)
 *     still_card_stub(slot);
 *
 * The words of that card are then ambiguous, but for those that are precise
 * roots. A store to the storing function's own frame, or directly to a global
 * that its module lists, needs no barrier.
 *
 * StillHeap's words are written before any managed code runs. What they point
 * to is read relaxed. */

enum { STILL_CARD_SHIFT = 9, STILL_RECENT_CARDS = 4096 };

typedef struct StillHeap {
  uintptr_t base;
  uintptr_t size;
  const uint64_t *logged;
  const uint64_t *exposed;
  const uintptr_t *cards;
} StillHeap;

extern StillHeap still_heap;

/* The barrier for a write of any bytes into the heap, before or after it. It
 * ignores any other address. */
void still_log_range(void *address, uint64_t bytes);

/* Follows a write of any bytes at any address, and looks at what was written.
 * Outside the heap it does nothing until frames have become ambiguous, so the
 * source must be memory in which no layout or table describes references. */
void still_note_range(void *address, uint64_t bytes);

/* memmove with the barrier, from any source to any address. A long write leaves
 * the next pause far less to do this way. */
void still_move_range(void *to, const void *from, uint64_t bytes);

/* Follows a leaf call that may have written references through `pointer`. */
void still_after_write(void *pointer);

/* These forget the heap addresses in a block that is about to be freed. The
 * first is only for malloc's blocks. */
void still_before_free(void *block);
void still_before_delete(void *block, uint64_t bytes);

/* realloc, which carries a block's cards with it. */
void *still_realloc(void *block, uint64_t bytes);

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
void still_log_word_stub(void *slot);
void still_card_stub(void *slot);
void still_expose_stub(uint64_t address);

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
 * encoding or plain addresses. What they point into stays alive and still.
 * Bit i of a mask is for pin i, and bit 31 for the later pins too. Both masks
 * are zero unless the call is STILL_CALL_NATIVE. */
typedef struct StillTransition {
  void *runtime[7];
  /* Native code may keep or hash these, which are therefore exposed. */
  uint32_t kept_mask;
  /* It may write or permute references through these, with no barrier. */
  uint32_t written_mask;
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

/* Precedes still_leave_managed for each reference in the result, and exposes it
 * if the caller is native. Not a safepoint. */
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
