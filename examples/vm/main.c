/* Runs a Tern script, with the built-in functions defined. */
#include "bytecode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *path;

void fail_at(int line, const char *message) {
  fprintf(stderr, "%s:%d: %s\n", path, line, message);
  exit(1);
}

static Value print(const Value *arguments) {
  puts((char *)to_string(arguments[0])->text);
  return nil();
}

static Value str(const Value *arguments) {
  return object(to_string(arguments[0]));
}

static Value len(const Value *arguments) {
  if (is_a(arguments[0], STRING))
    return number(((String GC *)as_object(arguments[0]))->length);
  if (is_a(arguments[0], ARRAY))
    return number(((Array GC *)as_object(arguments[0]))->count);
  if (is_a(arguments[0], TABLE))
    return number(((Table GC *)as_object(arguments[0]))->count);
  fail("only a string, an array or a table has a length");
}

static Value push(const Value *arguments) {
  if (!is_a(arguments[0], ARRAY))
    fail("expected an array");
  append(as_object(arguments[0]), arguments[1]);
  return nil();
}

static Value round_down(const Value *arguments) {
  if (!is_number(arguments[0]))
    fail("expected a number");
  return number(floor(as_number(arguments[0])));
}

static Value slice(const Value *arguments) {
  if (!is_a(arguments[0], STRING) || !is_number(arguments[1]) ||
      !is_number(arguments[2]))
    fail("expected a string and two numbers");
  String GC *whole = as_object(arguments[0]);
  double begin = as_number(arguments[1]), end = as_number(arguments[2]);
  if (!(0 <= begin && begin <= end && end <= whole->length))
    fail("the string has no such slice");
  return object(new_string((char *)whole->text + (size_t)begin,
                           (size_t)end - (size_t)begin));
}

static void define(const char *name, int arity, Value (*call)(const Value *)) {
  Builtin GC *builtin = NEW(Builtin);
  *builtin = (Builtin){BUILTIN, arity, call};
  globals[global_index(new_string(name, strlen(name)))] = object(builtin);
}

static char *read_script(void) {
  FILE *file = fopen(path, "rb");
  char *text = NULL;
  size_t length = 0;
  while (file && !feof(file) && !ferror(file)) {
    size_t more = length + 4096;
    text = realloc(text, length + more + 1);
    length += fread(text + length, 1, more, file);
    text[length] = 0;
  }
  if (!file || ferror(file)) {
    perror(path);
    exit(1);
  }
  fclose(file);
  return text;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s SCRIPT\n", argv[0]);
    return 2;
  }
  path = argv[1];
  define("print", 1, print);
  define("str", 1, str);
  define("len", 1, len);
  define("push", 2, push);
  define("floor", 1, round_down);
  define("slice", 3, slice);
  run(compile(read_script()));
}
