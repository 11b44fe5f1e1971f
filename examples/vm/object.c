#include "object.h"

#include <stdio.h>

static String GC *blank_string(size_t length) {
  String GC *string = NEW_BYTES(sizeof(String) + length + 1);
  string->kind = STRING;
  string->hash = 0;
  string->length = length;
  string->text[length] = 0;
  return string;
}

String GC *new_string(const char *text, size_t length) {
  String GC *string = blank_string(length);
  memcpy((char *)string->text, text, length);
  return string;
}

String GC *concatenate(String GC *left, String GC *right) {
  String GC *both = blank_string(left->length + right->length);
  memcpy((char *)both->text, (char *)left->text, left->length);
  memcpy((char *)both->text + left->length, (char *)right->text, right->length);
  return both;
}

String GC *to_string(Value value) {
  if (is_a(value, STRING))
    return as_object(value);
  char digits[32];
  const char *text = digits;
  if (is_number(value))
    snprintf(digits, sizeof digits, "%.15g", as_number(value));
  else if (is_a(value, ARRAY))
    text = "<array>";
  else if (is_a(value, TABLE))
    text = "<table>";
  else if (is_object(value))
    text = "<function>";
  else
    text = is_nil(value) ? "nil" : is_true(value) ? "true" : "false";
  return new_string(text, strlen(text));
}

Array GC *new_array(size_t capacity) {
  Array GC *array = NEW(Array);
  array->kind = ARRAY;
  array->capacity = capacity;
  array->items = NEW_ARRAY(Value, capacity);
  return array;
}

void append(Array GC *array, Value item) {
  if (array->count == array->capacity) {
    array->capacity = 2 * array->capacity + 4;
    Value GC *larger = NEW_ARRAY(Value, array->capacity);
    memcpy((void *)larger, (void *)array->items, array->count * sizeof(Value));
    array->items = larger;
  }
  array->items[array->count++] = item;
}

bool equal(Value left, Value right) {
  if (is_number(left) && is_number(right))
    return as_number(left) == as_number(right);
  if (is_object(left) && is_object(right)) {
    String GC *a = as_object(left), *b = as_object(right);
    return a == b || (is_a(left, STRING) && is_a(right, STRING) &&
                      a->length == b->length &&
                      memcmp((char *)a->text, (char *)b->text, a->length) == 0);
  }
  return !is_number(left) && !is_number(right) && !is_object(left) &&
         !is_object(right) && is_nil(left) == is_nil(right) &&
         is_true(left) == is_true(right);
}

static uint32_t mix(uint64_t bits) {
  return (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static uint32_t hash(Value key) {
  if (is_a(key, STRING)) {
    String GC *string = as_object(key);
    if (string->hash == 0) {
      uint64_t sum = 1;
      for (size_t i = 0; i < string->length; ++i)
        sum = sum * 131 + (unsigned char)string->text[i];
      string->hash = mix(sum);
    }
    return string->hash;
  }
  if (is_object(key))
    return mix((uintptr_t)as_object(key));
  /* The addition gives both zeroes one hash. */
  double real = is_number(key) ? as_number(key) + 0.0 : is_true(key);
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return mix(bits);
}

Table GC *new_table(void) {
  Table GC *table = NEW(Table);
  table->kind = TABLE;
  table->capacity = 4;
  table->entries = NEW_ARRAY(Entry, 4);
  return table;
}

/* The entry that has `key`, or the empty one that would. */
static Entry GC *find(Table GC *table, Value key) {
  for (uint32_t i = hash(key);; ++i) {
    Entry GC *entry = &table->entries[i & (table->capacity - 1)];
    if (is_nil(entry->key) || equal(entry->key, key))
      return entry;
  }
}

static void grow(Table GC *table) {
  Entry GC *old = table->entries;
  uint32_t old_capacity = table->capacity;
  table->entries = NEW_ARRAY(Entry, 2 * (size_t)old_capacity);
  table->capacity = 2 * old_capacity;
  for (uint32_t i = 0; i < old_capacity; ++i)
    if (!is_nil(old[i].key))
      *find(table, old[i].key) = old[i];
}

Value table_get(Table GC *table, Value key) { return find(table, key)->value; }

void table_set(Table GC *table, Value key, Value value) {
  Entry GC *entry = find(table, key);
  entry->value = value;
  if (is_nil(entry->key)) {
    entry->key = key;
    if (++table->count > table->capacity / 4 * 3)
      grow(table);
  }
}
