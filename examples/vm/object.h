/* The objects of the heap. Each starts as an Object does. */
#ifndef TERN_OBJECT_H
#define TERN_OBJECT_H

#include "value.h"

typedef struct {
  Kind kind;
  uint32_t hash; /* Zero until it is needed. */
  size_t length;
  char text[]; /* With a final zero. */
} String;

typedef struct {
  Kind kind;
  size_t count, capacity;
  Value GC *items;
} Array;

typedef struct {
  Value key, value;
} Entry;

typedef struct {
  Kind kind;
  uint32_t count, capacity;
  Entry GC *entries;
} Table;

typedef struct {
  Kind kind;
  int arity, captures, frame_size;
  uint8_t GC *code;
  int GC *lines; /* One for each byte of code. */
  Value GC *constants;
} Function;

typedef struct {
  Kind kind;
  Function GC *function;
  Value GC *captured;
} Closure;

typedef struct {
  Kind kind;
  int arity;
  Value (*call)(const Value *arguments);
} Builtin;

String GC *new_string(const char *text, size_t length);
String GC *concatenate(String GC *left, String GC *right);
String GC *to_string(Value value);

Array GC *new_array(size_t capacity);
void append(Array GC *array, Value item);

Table GC *new_table(void);
/* A missing key has the value nil. */
Value table_get(Table GC *table, Value key);
void table_set(Table GC *table, Value key, Value value);

bool equal(Value left, Value right);

#endif
