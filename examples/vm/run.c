/* The interpreter: a stack machine with a frame for each call. */
#include "bytecode.h"

#include <math.h>

typedef struct {
  Closure GC *closure;
  const uint8_t GC *ip; /* Up to date only during a call or a failure. */
  size_t base;          /* Where its slots start in the stack. */
} Frame;

enum { STACK_SIZE = 1 << 13, FRAME_LIMIT = 1 << 10 };

Value globals[BYTE_LIMIT];
static Value stack[STACK_SIZE];
static Frame frames[FRAME_LIMIT];
static Frame *running;

void fail(const char *message) {
  Function GC *function = running->closure->function;
  fail_at(function->lines[running->ip - function->code - 1], message);
}

static Closure GC *new_closure(Function GC *function, const Value *captured) {
  Closure GC *closure = NEW(Closure);
  closure->kind = CLOSURE;
  closure->function = function;
  if (function->captures > 0)
    closure->captured = NEW_ARRAY(Value, function->captures);
  for (int i = 0; i < function->captures; ++i)
    closure->captured[i] = captured[i];
  return closure;
}

/* Null if `index` is not one of the array's. */
static Value GC *item_at(Array GC *array, Value index) {
  if (!is_number(index) ||
      !(as_number(index) >= 0 && as_number(index) < (int64_t)array->count))
    return NULL;
  return &array->items[(int64_t)as_number(index)];
}

static double remainder_of(double left, double right) {
  return left - right * floor(left / right);
}

#define READ_BYTE() (*ip++)
#define READ_PAIR() (ip += 2, ip[-2] | ip[-1] << 8)
#define SAVE() (frame->ip = ip, running = frame)
#define REQUIRE(condition, message)                                            \
  ((condition) ? (void)0 : (SAVE(), fail(message)))
#define ARITHMETIC(result)                                                     \
  {                                                                            \
    REQUIRE(is_number(top[-2]) && is_number(top[-1]), "expected two numbers"); \
    double left = as_number(top[-2]), right = as_number(top[-1]);              \
    --top;                                                                     \
    top[-1] = result;                                                          \
    break;                                                                     \
  }

void run(Function GC *script) {
  if (script->frame_size > STACK_SIZE)
    fail_at(1, "the stack is full");
  Frame *frame = frames;
  *frame = (Frame){new_closure(script, NULL), NULL, 0};
  const uint8_t GC *ip = script->code;
  const Value GC *constants = script->constants;
  Value *slots = stack, *top = stack + 1;

  for (;;) {
    switch ((Opcode)READ_BYTE()) {
    case OP_CONSTANT:
      *top++ = constants[READ_PAIR()];
      break;
    case OP_POP:
      --top;
      break;
    case OP_GET_LOCAL:
      *top++ = slots[READ_BYTE()];
      break;
    case OP_SET_LOCAL:
      slots[READ_BYTE()] = *--top;
      break;
    case OP_GET_CAPTURED:
      *top++ = frame->closure->captured[READ_BYTE()];
      break;
    case OP_GET_GLOBAL:
      *top++ = globals[READ_BYTE()];
      break;
    case OP_SET_GLOBAL:
      globals[READ_BYTE()] = *--top;
      break;

    case OP_GET_ITEM:
      if (is_a(top[-2], ARRAY)) {
        Value GC *item = item_at(as_object(top[-2]), top[-1]);
        REQUIRE(item, "the array has no such index");
        top[-2] = *item;
      } else {
        REQUIRE(is_a(top[-2], TABLE), "expected an array or a table");
        top[-2] = table_get(as_object(top[-2]), top[-1]);
      }
      --top;
      break;
    case OP_SET_ITEM:
      if (is_a(top[-3], ARRAY)) {
        Value GC *item = item_at(as_object(top[-3]), top[-2]);
        REQUIRE(item, "the array has no such index");
        *item = top[-1];
      } else {
        REQUIRE(is_a(top[-3], TABLE), "expected an array or a table");
        REQUIRE(!is_nil(top[-2]), "nil is no key");
        table_set(as_object(top[-3]), top[-2], top[-1]);
      }
      top -= 3;
      break;

    case OP_ADD:
      if (!is_number(top[-1]) && is_a(top[-1], STRING) &&
          is_a(top[-2], STRING)) {
        top[-2] = object(concatenate(as_object(top[-2]), as_object(top[-1])));
        --top;
        break;
      }
      ARITHMETIC(number(left + right))
    case OP_SUBTRACT:
      ARITHMETIC(number(left - right))
    case OP_MULTIPLY:
      ARITHMETIC(number(left * right))
    case OP_DIVIDE:
      ARITHMETIC(number(left / right))
    case OP_REMAINDER:
      ARITHMETIC(number(remainder_of(left, right)))
    case OP_LESS:
      ARITHMETIC(boolean(left < right))
    case OP_GREATER:
      ARITHMETIC(boolean(left > right))
    case OP_AT_MOST:
      ARITHMETIC(boolean(left <= right))
    case OP_AT_LEAST:
      ARITHMETIC(boolean(left >= right))
    case OP_NEGATE:
      REQUIRE(is_number(top[-1]), "expected a number");
      top[-1] = number(-as_number(top[-1]));
      break;
    case OP_NOT:
      top[-1] = boolean(!is_true(top[-1]));
      break;
    case OP_EQUAL:
      top[-2] = boolean(equal(top[-2], top[-1]));
      --top;
      break;

    case OP_JUMP: {
      int distance = READ_PAIR();
      ip += distance;
      break;
    }
    case OP_JUMP_UNLESS: {
      int distance = READ_PAIR();
      if (!is_true(*--top))
        ip += distance;
      break;
    }
    case OP_AND:
    case OP_OR: {
      bool decides = is_true(top[-1]) == (ip[-1] == OP_OR);
      int distance = READ_PAIR();
      if (decides)
        ip += distance;
      else
        --top;
      break;
    }
    case OP_LOOP: {
      int distance = READ_PAIR();
      ip -= distance;
      break;
    }

    case OP_ARRAY: {
      int count = READ_BYTE();
      Array GC *array = new_array(count);
      top -= count;
      for (int i = 0; i < count; ++i)
        array->items[i] = top[i];
      array->count = count;
      *top++ = object(array);
      break;
    }
    case OP_TABLE: {
      int count = READ_BYTE();
      Table GC *table = new_table();
      top -= 2 * count;
      for (int i = 0; i < count; ++i)
        table_set(table, top[2 * i], top[2 * i + 1]);
      *top++ = object(table);
      break;
    }
    case OP_CLOSURE: {
      Function GC *function = as_object(constants[READ_PAIR()]);
      top -= function->captures;
      *top = object(new_closure(function, top));
      ++top;
      break;
    }

    case OP_CALL: {
      int count = READ_BYTE();
      Value *callee = top - count - 1;
      if (!is_a(*callee, CLOSURE)) {
        REQUIRE(is_a(*callee, BUILTIN), "expected a function");
        Builtin GC *builtin = as_object(*callee);
        REQUIRE(builtin->arity == count, "wrong number of arguments");
        SAVE();
        *callee = builtin->call(callee + 1);
        top = callee + 1;
        break;
      }
      Closure GC *closure = as_object(*callee);
      Function GC *function = closure->function;
      REQUIRE(function->arity == count, "wrong number of arguments");
      REQUIRE(frame + 1 < frames + FRAME_LIMIT &&
                  function->frame_size <= stack + STACK_SIZE - callee,
              "the stack is full");
      frame->ip = ip;
      ++frame;
      frame->closure = closure;
      frame->base = callee - stack;
      slots = callee;
      ip = function->code;
      constants = function->constants;
      break;
    }
    case OP_RETURN:
      if (frame == frames)
        return;
      *slots = top[-1];
      top = slots + 1;
      --frame;
      ip = frame->ip;
      slots = stack + frame->base;
      constants = frame->closure->function->constants;
      break;
    default:
      __builtin_unreachable();
    }
  }
}
