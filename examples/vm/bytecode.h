/* What the compiler and the interpreter agree on. */
#ifndef TERN_BYTECODE_H
#define TERN_BYTECODE_H

#include "object.h"

/* Operands follow their instruction. Those of two bytes are little-endian. */
typedef enum {
  OP_CONSTANT, /* index:2 */
  OP_POP,
  OP_GET_LOCAL,    /* slot:1 */
  OP_SET_LOCAL,    /* slot:1 */
  OP_GET_CAPTURED, /* index:1 */
  OP_GET_GLOBAL,   /* index:1 */
  OP_SET_GLOBAL,   /* index:1 */
  OP_GET_ITEM,
  OP_SET_ITEM,
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_REMAINDER,
  OP_NEGATE,
  OP_NOT,
  OP_EQUAL,
  OP_LESS,
  OP_GREATER,
  OP_AT_MOST,
  OP_AT_LEAST,
  OP_JUMP,        /* forward:2 */
  OP_JUMP_UNLESS, /* forward:2 */
  OP_AND,         /* forward:2; keeps its operand if it jumps */
  OP_OR,          /* forward:2; likewise */
  OP_LOOP,        /* back:2 */
  OP_ARRAY,       /* count:1 */
  OP_TABLE,       /* count:1, of pairs */
  OP_CLOSURE,     /* index:2; takes the captured values from the stack */
  OP_CALL,        /* count:1 */
  OP_RETURN
} Opcode;

enum { BYTE_LIMIT = 256 };

extern Value globals[BYTE_LIMIT];
int global_index(String GC *name);

Function GC *compile(const char *source);
void run(Function GC *script);

/* Both end the program. The second blames the line that is running. */
_Noreturn void fail_at(int line, const char *message);
_Noreturn void fail(const char *message);

#endif
