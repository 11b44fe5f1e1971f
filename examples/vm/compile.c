/* Compiles source text to bytecode in one pass, by precedence climbing. */
#include "bytecode.h"

#include <ctype.h>
#include <stdlib.h>

/* Tokens ------------------------------------------------------------------ */

typedef struct {
  enum { END, NAME, NUMERAL, QUOTED, SYMBOL } kind;
  const char *start;
  size_t length;
} Token;

static Token token;
static int line = 1, previous_line = 1;

static bool spells(Token word, const char *text) {
  return word.length == strlen(text) && !memcmp(word.start, text, word.length);
}

static bool is_keyword(Token word) {
  static const char *const keywords[] = {
      "let", "fn", "if", "else", "while", "return", "nil", "true", "false"};
  for (size_t i = 0; i < sizeof keywords / sizeof *keywords; ++i)
    if (spells(word, keywords[i]))
      return true;
  return false;
}

/* Returns the token that it moves past. */
static Token advance(void) {
  Token passed = token;
  previous_line = line;
  const char *at = token.start + token.length;
  while (isspace((unsigned char)*at) || *at == '#') {
    line += *at == '\n';
    at += *at == '#' ? strcspn(at, "\n") : 1;
  }
  token = (Token){*at ? SYMBOL : END, at, *at != 0};
  if (isdigit((unsigned char)*at)) {
    token = (Token){NUMERAL, at, strspn(at, "0123456789.")};
  } else if (isalpha((unsigned char)*at)) {
    while (isalnum((unsigned char)at[token.length]) || at[token.length] == '_')
      ++token.length;
    token.kind = is_keyword(token) ? SYMBOL : NAME;
  } else if (*at == '"') {
    token = (Token){QUOTED, at, strcspn(at + 1, "\"\n") + 2};
    if (at[token.length - 1] != '"')
      fail_at(line, "this string has no end");
  } else if (*at && strchr("=!<>&|", *at)) {
    token.length += at[1] == (strchr("&|", *at) ? *at : '=');
  }
  return passed;
}

static bool accept(const char *symbol) {
  if (token.kind != SYMBOL || !spells(token, symbol))
    return false;
  advance();
  return true;
}

static void expect(const char *symbol) {
  char message[] = "expected ' '";
  *strchr(message + sizeof "expected", ' ') = *symbol;
  if (!accept(symbol))
    fail_at(line, message);
}

/* Equal literals share a string, so that most field names compare at once. */
static String GC *intern(const char *text, size_t length) {
  static Table GC *interned;
  if (!interned)
    interned = new_table();
  Value string = object(new_string(text, length));
  if (is_nil(table_get(interned, string)))
    table_set(interned, string, string);
  return as_object(table_get(interned, string));
}

static String GC *expect_name(void) {
  if (token.kind != NAME)
    fail_at(line, "expected a name");
  Token name = advance();
  return intern(name.start, name.length);
}

/* Code -------------------------------------------------------------------- */

/* A function that is being compiled. Its slot 0 is the function itself. */
typedef struct Unit {
  struct Unit *enclosing;
  Function GC *function;
  Array GC *constants, *locals, *captures;
  int length, capacity, height, blocks;
} Unit;

static Unit *unit;

static void emit_byte(int byte) {
  Function GC *function = unit->function;
  if (byte >= BYTE_LIMIT)
    fail_at(previous_line, "this function or list is too long");
  if (unit->length == unit->capacity) {
    unit->capacity = 2 * unit->capacity + 64;
    uint8_t GC *code = NEW_BYTES(unit->capacity);
    int GC *lines = NEW_BYTES(unit->capacity * sizeof(int));
    for (int i = 0; i < unit->length; ++i) {
      code[i] = function->code[i];
      lines[i] = function->lines[i];
    }
    function->code = code;
    function->lines = lines;
  }
  function->lines[unit->length] = previous_line;
  function->code[unit->length++] = byte;
}

static void emit_pair(int operand) {
  emit_byte(operand % BYTE_LIMIT);
  emit_byte(operand / BYTE_LIMIT);
}

/* The instruction leaves `growth` more values on the stack. */
static void emit(Opcode opcode, int growth) {
  emit_byte(opcode);
  unit->height += growth;
  if (unit->height > unit->function->frame_size)
    unit->function->frame_size = unit->height;
}

static void emit_with_constant(Opcode opcode, int growth, Value value) {
  emit(opcode, growth);
  emit_pair(unit->constants->count);
  append(unit->constants, value);
}

static void emit_constant(Value value) {
  emit_with_constant(OP_CONSTANT, 1, value);
}

/* Returns where the distance goes, for land_jump. */
static int emit_jump(Opcode opcode, int growth) {
  emit(opcode, growth);
  emit_pair(0);
  return unit->length;
}

static void land_jump(int from) {
  int distance = unit->length - from;
  if (distance > UINT16_MAX)
    fail_at(previous_line, "this branch is too long");
  unit->function->code[from - 2] = distance % BYTE_LIMIT;
  unit->function->code[from - 1] = distance / BYTE_LIMIT;
}

static void begin_unit(Unit *inner, String GC *name) {
  *inner = (Unit){.enclosing = unit,
                  .function = NEW(Function),
                  .constants = new_array(0),
                  .locals = new_array(0),
                  .captures = new_array(0),
                  .height = 1};
  inner->function->kind = FUNCTION;
  append(inner->locals, name ? object(name) : nil());
  unit = inner;
}

static Function GC *end_unit(void) {
  emit_constant(nil());
  emit(OP_RETURN, -1);
  Function GC *function = unit->function;
  function->constants = unit->constants->items;
  function->captures = unit->captures->count;
  unit = unit->enclosing;
  return function;
}

/* Variables --------------------------------------------------------------- */

static int last_index(Array GC *names, String GC *name) {
  int i = names->count;
  while (--i >= 0 && !equal(names->items[i], object(name))) {
  }
  return i;
}

static int index_or_append(Array GC *names, String GC *name) {
  if (last_index(names, name) < 0)
    append(names, object(name));
  return last_index(names, name);
}

int global_index(String GC *name) {
  static Array GC *names;
  if (!names)
    names = new_array(0);
  return index_or_append(names, name);
}

static bool is_local_in(Unit *outer, String GC *name) {
  return outer && (last_index(outer->locals, name) >= 0 ||
                   is_local_in(outer->enclosing, name));
}

static void emit_read(String GC *name) {
  if (last_index(unit->locals, name) >= 0) {
    emit(OP_GET_LOCAL, 1);
    emit_byte(last_index(unit->locals, name));
  } else if (is_local_in(unit->enclosing, name)) {
    emit(OP_GET_CAPTURED, 1);
    emit_byte(index_or_append(unit->captures, name));
  } else {
    emit(OP_GET_GLOBAL, 1);
    emit_byte(global_index(name));
  }
}

static void emit_write(String GC *name) {
  int slot = last_index(unit->locals, name);
  if (slot < 0 && is_local_in(unit->enclosing, name))
    fail_at(previous_line, "a closure cannot assign what it has captured");
  emit(slot < 0 ? OP_SET_GLOBAL : OP_SET_LOCAL, -1);
  emit_byte(slot < 0 ? global_index(name) : slot);
}

/* Names the value on top of the stack. */
static void define(String GC *name) {
  if (unit->enclosing || unit->blocks > 0)
    append(unit->locals, object(name));
  else
    emit_write(name);
}

/* Expressions ------------------------------------------------------------- */

static void expression(void);
static void block(void);

/* Bounds the compiler's own recursion. */
static void nest(int levels) {
  static int depth;
  if ((depth += levels) > 200)
    fail_at(line, "this is nested too deeply");
}

/* Compiles items up to `closer`, and returns their number. */
static int list(void (*item)(void), const char *closer) {
  int count = 0;
  for (; !accept(closer); ++count) {
    if (count > 0)
      expect(",");
    item();
  }
  return count;
}

static void parameter(void) {
  append(unit->locals, object(expect_name()));
  ++unit->height;
}

static void field(void) {
  emit_constant(object(expect_name()));
  expect(":");
  expression();
}

static void closure(String GC *name) {
  Unit inner;
  begin_unit(&inner, name);
  expect("(");
  int arity = list(parameter, ")");
  expect("{");
  block();
  Function GC *function = end_unit();
  function->arity = arity;
  for (int i = 0; i < function->captures; ++i)
    emit_read(as_object(inner.captures->items[i]));
  emit_with_constant(OP_CLOSURE, 1 - function->captures, object(function));
}

static void literal(void) {
  if (token.kind == NUMERAL) {
    emit_constant(number(strtod(advance().start, NULL)));
  } else if (token.kind == QUOTED) {
    Token quoted = advance();
    emit_constant(object(intern(quoted.start + 1, quoted.length - 2)));
  } else if (accept("nil")) {
    emit_constant(nil());
  } else if (accept("true")) {
    emit_constant(boolean(true));
  } else if (accept("false")) {
    emit_constant(boolean(false));
  } else if (accept("fn")) {
    closure(NULL);
  } else if (accept("[")) {
    int count = list(expression, "]");
    emit(OP_ARRAY, 1 - count);
    emit_byte(count);
  } else if (accept("{")) {
    int count = list(field, "}");
    emit(OP_TABLE, 1 - 2 * count);
    emit_byte(count);
  } else if (accept("(")) {
    expression();
    expect(")");
  } else {
    fail_at(line, "expected an expression");
  }
}

/* Returns true if it was an assignment, which leaves no value. */
static bool postfix(bool may_assign) {
  if (token.kind == NAME) {
    String GC *name = expect_name();
    if (may_assign && accept("=")) {
      expression();
      emit_write(name);
      return true;
    }
    emit_read(name);
  } else {
    literal();
  }
  for (;;) {
    if (accept("(")) {
      int count = list(expression, ")");
      emit(OP_CALL, -count);
      emit_byte(count);
      continue;
    }
    if (accept(".")) {
      emit_constant(object(expect_name()));
    } else if (accept("[")) {
      expression();
      expect("]");
    } else {
      return false;
    }
    if (may_assign && accept("=")) {
      expression();
      emit(OP_SET_ITEM, -3);
      return true;
    }
    emit(OP_GET_ITEM, -1);
  }
}

static const struct {
  const char *symbol;
  int precedence;
  Opcode opcode;
} operators[] = {
    {"||", 1, OP_OR},       {"&&", 2, OP_AND},      {"==", 3, OP_EQUAL},
    {"!=", 3, OP_EQUAL},    {"<", 4, OP_LESS},      {">", 4, OP_GREATER},
    {"<=", 4, OP_AT_MOST},  {">=", 4, OP_AT_LEAST}, {"+", 5, OP_ADD},
    {"-", 5, OP_SUBTRACT},  {"*", 6, OP_MULTIPLY},  {"/", 6, OP_DIVIDE},
    {"%", 6, OP_REMAINDER},
};
enum { OPERATORS = sizeof operators / sizeof *operators, UNARY = 7 };

static int accept_operator(int precedence) {
  for (int i = 0; i < OPERATORS; ++i)
    if (operators[i].precedence >= precedence && accept(operators[i].symbol))
      return i;
  return -1;
}

static void binary(int precedence) {
  nest(1);
  if (accept("-")) {
    binary(UNARY);
    emit(OP_NEGATE, 0);
  } else if (accept("!")) {
    binary(UNARY);
    emit(OP_NOT, 0);
  } else {
    postfix(false);
  }
  for (int i; (i = accept_operator(precedence)) >= 0;) {
    Opcode opcode = operators[i].opcode;
    int jump = opcode == OP_AND || opcode == OP_OR ? emit_jump(opcode, -1) : 0;
    binary(operators[i].precedence + 1);
    if (jump)
      land_jump(jump);
    else
      emit(opcode, -1);
    if (operators[i].symbol[0] == '!')
      emit(OP_NOT, 0);
  }
  nest(-1);
}

static void expression(void) { binary(0); }

/* Statements -------------------------------------------------------------- */

/* Compiles `condition { block }`, and returns the jump that skips the block. */
static int guarded_block(void) {
  expression();
  int skip = emit_jump(OP_JUMP_UNLESS, -1);
  expect("{");
  block();
  return skip;
}

static void statement(void) {
  nest(1);
  if (accept("let")) {
    String GC *name = expect_name();
    expect("=");
    expression();
    expect(";");
    define(name);
  } else if (accept("fn")) {
    String GC *name = expect_name();
    closure(name);
    define(name);
  } else if (accept("if")) {
    int skip = guarded_block();
    if (accept("else")) {
      int end = emit_jump(OP_JUMP, 0);
      land_jump(skip);
      skip = end;
      if (!spells(token, "if") && !spells(token, "{"))
        expect("{");
      statement();
    }
    land_jump(skip);
  } else if (accept("while")) {
    int start = unit->length;
    int skip = guarded_block();
    emit(OP_LOOP, 0);
    emit_pair(unit->length + 2 - start);
    land_jump(skip);
  } else if (accept("return")) {
    expression();
    expect(";");
    emit(OP_RETURN, -1);
  } else if (accept("{")) {
    block();
  } else {
    if (!postfix(true))
      emit(OP_POP, -1);
    expect(";");
  }
  nest(-1);
}

static void block(void) {
  size_t outer_locals = unit->locals->count;
  ++unit->blocks;
  while (!accept("}"))
    statement();
  --unit->blocks;
  for (; unit->locals->count > outer_locals; --unit->locals->count)
    emit(OP_POP, -1);
}

Function GC *compile(const char *source) {
  Unit script;
  begin_unit(&script, NULL);
  token.start = source;
  advance();
  while (token.kind != END)
    statement();
  return end_unit();
}
