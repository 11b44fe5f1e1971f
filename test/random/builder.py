"""Writes the text of structured SSA functions."""

from contextlib import contextmanager
from typing import NamedTuple

REF = "ptr addrspace(1)"
NODE_TYPE = f"{{ {REF}, {REF}, i64, i64 }}"
UNION_TYPE = "{ i32, [2 x i64] }"


class Kind(NamedTuple):
    """A type, and what a value of it is known to be."""

    name: str
    type: str


INT = Kind("number", "i64")
NODE = Kind("the start of two words and then two numbers", REF)
WORD = Kind("null, an immediate or a tagged node", REF)
ARRAY = Kind("the start of at least eight words in the heap", REF)
UNION = Kind("the start of a discriminated union", REF)
END = Kind("one past the end of a node", REF)
SLOT = Kind("the address of a word in an object", REF)
CELL = Kind("the address of a word in a frame or a global", "ptr")
PAIR = Kind("a node and a number", f"{{ {REF}, i64 }}")
RECORD = Kind("too large for registers", f"{{ i64, [2 x {REF}], i64, {REF}, i64 }}")
VECTOR = Kind("two words", f"<2 x {REF}>")
FLAG = Kind("condition", "i1")
RAW = Kind("any other address", "ptr")
REFERENCE = Kind("any other reference", REF)


class Value(NamedTuple):
    kind: Kind
    name: str

    def __str__(self):
        return f"{self.kind.type} {self.name}"

    def as_kind(self, kind):
        return Value(kind, self.name)


def number(value):
    return Value(INT, str(value))


def listed(values):
    return ", ".join(map(str, values))


class Builder:
    """One function's body. `scope` holds values that dominate its end."""

    def __init__(self):
        self.allocas, self.lines, self.scope = [], [], []
        self.count, self.block = 0, "entry"

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def do(self, instruction):
        self.lines.append(f"  {instruction}")

    def op(self, kind, instruction):
        result = Value(kind, self.fresh("%v"))
        self.do(f"{result.name} = {instruction}")
        return result

    def alloca(self, kind, description):
        result = Value(kind, self.fresh("%a"))
        self.allocas.append(f"  {result.name} = alloca {description}")
        return result

    def call(self, kind, function, *arguments):
        text = f"call {kind.type if kind else 'void'} @{function}({listed(arguments)})"
        return self.op(kind, text) if kind else self.do(text)

    def binary(self, opcode, left, right):
        return self.op(left.kind, f"{opcode} {left}, {getattr(right, 'name', right)}")

    def compare(self, predicate, left, right):
        return self.binary(f"icmp {predicate}", left, right).as_kind(FLAG)

    def offset(self, kind, base, count, type="i8", flags=""):
        count = getattr(count, "name", count)
        return self.op(kind, f"getelementptr {flags}{type}, {base}, i64 {count}")

    def field(self, kind, base, index):
        return self.offset(kind, base, index, "i64", "inbounds ")

    def load(self, kind, address):
        return self.op(kind, f"load {kind.type}, {address}, align 8")

    def store(self, value, address, metadata=""):
        self.do(f"store {value}, {address}, align 8{metadata}")

    def cast(self, kind, pointer):
        return self.op(kind, f"addrspacecast {pointer} to {kind.type}")

    def start(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    @contextmanager
    def nested(self):
        outer = list(self.scope)
        yield
        self.scope = outer

    def merge(self, *arms):
        """Joins (block, body) arms, each of which returns a list of values."""
        join, results = self.fresh("join"), []
        for block, body in arms:
            self.start(block)
            with self.nested():
                values = body() or []
            results.append([(value, self.block) for value in values])
            self.do(f"br label %{join}")
        self.start(join)
        return [self.phi(incoming) for incoming in zip(*results)]

    def phi(self, incoming):
        kind = incoming[0][0].kind
        edges = listed(f"[ {value.name}, %{block} ]" for value, block in incoming)
        return self.op(kind, f"phi {kind.type} {edges}")

    def branch(self, condition, then, otherwise=list):
        yes, no = self.fresh("then"), self.fresh("else")
        self.do(f"br {condition}, label %{yes}, label %{no}")
        return self.merge((yes, then), (no, otherwise))

    def leave_if(self, condition, leave):
        """`leave` writes a block that does not come back."""
        yes, no = self.fresh("leave"), self.fresh("stay")
        self.do(f"br {condition}, label %{yes}, label %{no}")
        self.start(yes)
        with self.nested():
            leave()
        self.start(no)

    def loop(self, trips, initial, body):
        """Runs `body(index, *carried)`, which returns the next `carried`."""
        before, head, exit = self.block, self.fresh("loop"), self.fresh("exit")
        initial = [number(0), *initial]
        carried = [Value(value.kind, self.fresh("%v")) for value in initial]
        self.do(f"br label %{head}")
        self.start(head)
        position = len(self.lines)
        with self.nested():
            updated = body(*carried) or []
        step = self.binary("add", carried[0], 1)
        self.lines[position:position] = [
            f"  {phi.name} = phi {phi.kind.type} "
            f"[ {first.name}, %{before} ], [ {later.name}, %{self.block} ]"
            for phi, first, later in zip(carried, initial, [step, *updated])
        ]
        self.do(f"br {self.compare('ult', step, trips)}, label %{head}, label %{exit}")
        self.start(exit)
        return updated

    def text(self, header):
        return "\n".join([f"{header} {{", "entry:", *self.allocas, *self.lines, "}\n"])
