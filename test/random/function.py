"""A random function in the making, and the registry of what it may contain.

Every construct is defined whatever surrounds it, so that any mix of them is a
program with one right output. Addresses never reach that output.
"""

import random
from collections import defaultdict

from builder import (
    ARRAY,
    CELL,
    END,
    INT,
    NODE,
    PAIR,
    RAW,
    RECORD,
    SLOT,
    UNION,
    VECTOR,
    WORD,
    Builder,
    Value,
    listed,
    number,
)

GC = 'gc "stillpoint"'
STATEMENT = None
CONSTRUCTS = defaultdict(list)
SIMPLEST = {}


def makes(kind, weight=1, when=lambda f: True, simplest=False):
    """Registers a way to make a `kind` of value. The simplest must end."""

    def register(construct):
        CONSTRUCTS[kind].append((construct, weight, when))
        if simplest:
            SIMPLEST[kind] = construct
        return construct

    return register


def statement(weight=1, when=lambda f: True):
    return makes(STATEMENT, weight, when)


class Program:
    """The functions and globals of one seed, which one thread runs at a time."""

    def __init__(self, seed, encoding, size):
        self.random = random.Random(seed)
        self.name, self.encoding, self.fuel = f"p{seed}", encoding, size
        self.definitions, self.count = [], 0
        self.sum = self.variable(RAW, "global i64 0")
        # Each program leaves most constructs out, so that the rest meet often.
        self.emphasis = defaultdict(lambda: self.random.choice([0.05, 0.05, 1, 3]))

    def symbol(self):
        self.count += 1
        return f"@{self.name}.{self.count}"

    def variable(self, kind, definition):
        result = Value(kind, self.symbol())
        definition = definition.replace("@self", result.name)
        self.definitions.append(f"{result.name} = {definition}\n")
        return result


class Function(Builder):
    def __init__(self, program, kinds=(), depth=0, unwind=None):
        super().__init__()
        self.program, self.encoding = program, program.encoding
        self.random, self.name = program.random, program.symbol()
        self.depth = depth  # Of statements, across calls.
        self.unwind = unwind  # Writes a way out to the nearest handler.
        self.nesting = 0  # Of expressions.
        self.personality = None
        self.is_entry = False
        self.is_generator = False
        self.parameters = [Value(kind, self.fresh("%p")) for kind in kinds]
        self.scope += self.parameters

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *choices):
        return self.random.choice(choices)

    def construct(self, kind):
        allowed = [entry for entry in CONSTRUCTS[kind] if entry[2](self)]
        weights = [weight * self.program.emphasis[c] for c, weight, _ in allowed]
        self.program.fuel -= 1
        return self.random.choices(allowed, weights)[0][0](self)

    def make(self, kind):
        self.nesting += 1
        spent = self.nesting > 3 or self.program.fuel <= 0
        value = SIMPLEST[kind](self) if spent else self.construct(kind)
        self.nesting -= 1
        self.scope.append(value)
        return value

    def get(self, kind):
        """A value, most often one that has been live for a while."""
        known = [value for value in self.scope if value.kind == kind]
        if known and (self.program.fuel <= 0 or self.chance(0.75)):
            return self.random.choice(known)
        return self.make(kind)

    def place(self):
        return self.get(self.one_of(SLOT, SLOT, CELL))

    def below(self, limit):
        return self.binary("urem", self.get(INT), limit)

    def condition(self):
        return self.compare("ne", self.below(self.one_of(2, 3, 5)), 0)

    def kinds(self, count, crossing=False):
        """Kinds of values. Those `crossing` a call suit the encoding."""
        pool = [NODE] * 4 + [INT, INT, WORD, WORD, ARRAY, UNION, PAIR, RECORD, VECTOR]
        if self.encoding.interior or not crossing:
            pool += [SLOT, END]
        return self.random.choices(pool, k=count)

    def can_nest(self):
        return self.depth < 4 and self.program.fuel > 0

    def statements(self, most=3):
        self.depth += 1
        for _ in range(self.random.randint(1, most)):
            if self.program.fuel > 0:
                self.construct(STATEMENT)
        self.depth -= 1

    def safepoint(self):
        choice = self.one_of("still_collect", "still_collect_minor", "churn", "churn")
        self.call(None, choice)

    def meanwhile(self):
        """What happens between hiding a reference and looking for it."""
        if self.can_nest() and self.chance(0.4):
            self.statements(2)
        if self.chance(0.8):
            self.safepoint()

    def observe(self, value):
        """Makes the output depend on `value`."""
        kind, sum = value.kind, self.program.sum
        if kind == INT:
            self.call(None, "observe", sum, value)
        elif kind == NODE and self.chance(0.5):
            # This way the node need not escape.
            self.observe(self.load(INT, self.field(SLOT, value, self.one_of(2, 3))))
        elif kind == NODE:
            self.observe(self.encoding.box(self, value, self.random))
        elif kind == WORD:
            self.call(None, "observe_word", sum, value, number(3))
        elif kind == ARRAY:
            self.call(None, "observe_array", sum, value)
        elif kind == UNION:
            self.call(None, "observe_union", sum, value)
        elif kind in (SLOT, CELL):
            self.observe(self.load(WORD, value))
        elif kind == END:
            self.observe(self.load(INT, self.field(SLOT, value, -1)))
        elif kind == PAIR:
            self.observe(self.op(NODE, f"extractvalue {value}, 0"))
        elif kind == RECORD:
            self.observe(self.op(WORD, f"extractvalue {value}, 1, 1"))
            self.observe(self.op(NODE, f"extractvalue {value}, 3"))
        elif kind == VECTOR:
            lane = self.one_of(0, 1)
            self.observe(self.op(WORD, f"extractelement {value}, i32 {lane}"))

    def observe_some(self, most):
        held = [value for value in self.scope if value.kind != INT]
        for value in self.random.sample(held, min(most, len(held))):
            self.observe(value)

    def define(self, prefix, parameters=None, attributes=""):
        """`prefix` ends with the result's type."""
        parameters = listed(self.parameters) if parameters is None else parameters
        header = f"define {prefix} {self.name}({parameters}) {attributes} {GC}"
        if self.personality:
            header += f" personality ptr @{self.personality}"
        self.program.definitions.append(self.text(header))
