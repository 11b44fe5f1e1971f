/* A value is nil, a boolean, a number or an object. All zero is nil. */
#ifndef TERN_VALUE_H
#define TERN_VALUE_H

#include "heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum { STRING, ARRAY, TABLE, FUNCTION, CLOSURE, BUILTIN } Kind;

typedef struct {
  Kind kind;
} Object;

#ifdef NAN_BOX

/* An object is its address, and the constants are addresses too small to be
 * one. A double is offset, so that its top 16 bits are never zero. */
typedef Object GC *Value;

#ifdef STILL_ENCODING
STILL_ENCODING("nan-box=ffff-ffff");
#endif

#define DOUBLE_OFFSET (UINT64_C(1) << 48)
enum { NIL_BITS, FALSE_BITS, TRUE_BITS };

static inline Value nil(void) { return (Value)NIL_BITS; }
static inline Value boolean(bool truth) {
  return (Value)(uintptr_t)(FALSE_BITS + truth);
}
static inline Value object(void GC *address) { return address; }
static inline Value number(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return (Value)(bits + DOUBLE_OFFSET);
}

static inline bool is_nil(Value v) { return v == nil(); }
static inline bool is_true(Value v) { return (uintptr_t)v > FALSE_BITS; }
static inline bool is_number(Value v) { return (uintptr_t)v >= DOUBLE_OFFSET; }
static inline bool is_object(Value v) {
  return (uintptr_t)v > TRUE_BITS && !is_number(v);
}

static inline void GC *as_object(Value v) { return v; }
static inline double as_number(Value v) {
  uint64_t bits = (uintptr_t)v - DOUBLE_OFFSET;
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

#else

typedef struct {
  enum { NIL_TAG, FALSE_TAG, TRUE_TAG, NUMBER_TAG, OBJECT_TAG } tag;
  union {
    double number;
    Object GC *object;
  } as;
} Value;

static inline Value nil(void) { return (Value){NIL_TAG, {0}}; }
static inline Value boolean(bool truth) {
  return (Value){truth ? TRUE_TAG : FALSE_TAG, {0}};
}
static inline Value object(void GC *address) {
  return (Value){OBJECT_TAG, {.object = address}};
}
static inline Value number(double real) {
  return (Value){NUMBER_TAG, {.number = real}};
}

static inline bool is_nil(Value v) { return v.tag == NIL_TAG; }
static inline bool is_true(Value v) { return v.tag > FALSE_TAG; }
static inline bool is_number(Value v) { return v.tag == NUMBER_TAG; }
static inline bool is_object(Value v) { return v.tag == OBJECT_TAG; }

static inline void GC *as_object(Value v) { return v.as.object; }
static inline double as_number(Value v) { return v.as.number; }

#endif

static inline bool is_a(Value v, Kind kind) {
  return is_object(v) && ((Object GC *)as_object(v))->kind == kind;
}

#endif
