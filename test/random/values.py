"""Constructs that make values: allocation, derived pointers and aggregates."""

from builder import (
    ARRAY,
    CELL,
    END,
    INT,
    NODE,
    NODE_TYPE,
    PAIR,
    RAW,
    RECORD,
    REF,
    REFERENCE,
    SLOT,
    UNION,
    UNION_TYPE,
    VECTOR,
    WORD,
    Value,
    number,
)
from function import makes

NODE_HEADER = 3 | 5 << 3 | 2 << 16
UNION_LAYOUT = ", !stillpoint.layout !1"


@makes(INT, simplest=True)
def constant(f):
    return number(f.random.randrange(1000))


@makes(INT, 3)
def unknown(f):
    return f.binary("add", f.op(INT, "load volatile i64, ptr @zero"), constant(f))


@makes(INT)
def arithmetic(f):
    return f.binary(f.one_of("add", "sub", "mul", "xor"), f.get(INT), f.get(INT))


@makes(INT, 2)
def number_in_node(f):
    return f.load(INT, f.field(SLOT, f.get(NODE), f.one_of(2, 3)))


@makes(INT)
def same_object(f):
    return f.op(INT, f"zext {f.compare('eq', f.get(NODE), f.get(NODE))} to i64")


@makes(INT)
def header_field(f):
    return f.call(INT, f.one_of("still_tag", "still_ref_count"), f.get(ARRAY))


@makes(INT)
def distance(f):
    array = f.get(ARRAY)
    ends = [f.field(SLOT, array, f.below(9)), array]
    f.meanwhile()
    return f.binary("sub", *(f.op(INT, f"ptrtoint {end} to i64") for end in ends))


@makes(NODE, simplest=True)
def plain_node(f):
    node = f.call(NODE, "still_alloc", number(2), number(16))
    f.store(constant(f), f.field(SLOT, node, f.one_of(2, 3)))
    return node


def allocate_node(f):
    way, tag = f.random.randrange(12), number(f.random.randrange(4096))
    if way == 0:
        size = f.binary("add", f.below(40), f.one_of(16, 16, 16, 5000, 70000))
        return f.call(NODE, "still_alloc", number(2), size)
    if way == 1:
        return f.call(NODE, "still_alloc_fixed", "ptr @node_layout", tag, number(0))
    if way < 5:
        layout = f.one_of("ptr @node_layout", "ptr @aligned_layout")
        return f.call(NODE, "still_alloc_object", layout, tag, number(0))
    return f.call(NODE, "still_alloc_tagged", tag, number(2), number(16))


@makes(NODE, 8)
def initialised_node(f):
    """Some fields stay zero, and some are computed after the allocation."""
    fields = [(i, k) for i, k in enumerate([WORD, WORD, INT, INT]) if f.chance(0.85)]
    early = {index: f.get(kind) for index, kind in fields if f.chance(0.8)}
    node = allocate_node(f)
    for index, kind in f.random.sample(fields, len(fields)):
        f.store(early.get(index) or f.get(kind), f.field(SLOT, node, index))
    return node


@makes(NODE, 2)
def neighbours(f):
    """Allocations that may share one check, and point at each other."""
    nodes = [plain_node(f) for _ in range(f.random.randint(2, 4))]
    for node in nodes:
        word = f.encoding.box(f, f.random.choice(nodes), f.random)
        f.store(word, f.field(SLOT, node, f.one_of(0, 1)))
    f.scope += nodes[1:]
    return nodes[0]


@makes(NODE, 4)
def unboxed(f):
    word, fallback = f.get(WORD), f.get(NODE)
    is_node = f.encoding.is_node(f, word)
    if f.chance(0.5):
        return f.op(NODE, f"select {is_node}, {f.encoding.unbox(f, word)}, {fallback}")
    return f.branch(is_node, lambda: [f.encoding.unbox(f, word)], lambda: [fallback])[0]


@makes(NODE)
def static_node(f):
    initial = f"{{ i64 {NODE_HEADER}, {NODE_TYPE} zeroinitializer }}"
    variable = f.program.variable(RAW, f"global {{ i64, {NODE_TYPE} }} {initial}")
    start = f"getelementptr (i8, {variable}, i64 8)"
    return Value(NODE, f"addrspacecast (ptr {start} to {REF})")


@makes(NODE, when=lambda f: f.is_entry)
def stack_node(f):
    """It outlives every use, because the program ends with this frame."""
    memory = f.alloca(RAW, NODE_TYPE)
    f.store(f"{NODE_TYPE} zeroinitializer", memory)
    return f.cast(NODE, memory)


@makes(NODE)
def node_from_its_end(f):
    return f.field(NODE, f.get(END), -4)


@makes(NODE, 2)
def node_from_aggregate(f):
    kind, index = f.one_of((PAIR, 0), (RECORD, 3))
    return f.op(NODE, f"extractvalue {f.get(kind)}, {index}")


@makes(WORD, 4, simplest=True)
def boxed(f):
    return f.encoding.box(f, f.get(NODE), f.random)


@makes(WORD)
def not_a_node(f):
    if f.encoding.immediate_tag and f.chance(0.8):
        return f.encoding.immediate(f, f.get(INT))
    return Value(WORD, "null")


@makes(WORD, 4)
def loaded(f):
    manner = f.one_of("{}", "{}", "{}", "volatile {}", "atomic {} acquire")
    return f.op(WORD, f"load {manner.format(f'{REF}, {f.place()}')}, align 8")


@makes(WORD)
def exchanged(f):
    return f.op(WORD, f"atomicrmw xchg {f.place()}, {f.get(WORD)} acq_rel, align 8")


@makes(WORD)
def compared_and_exchanged(f):
    place, new = f.place(), f.get(WORD)
    expected = f.load(WORD, place) if f.chance(0.6) else f.get(WORD)
    pair = f.op(RAW, f"cmpxchg {place}, {expected}, {new} seq_cst seq_cst, align 8")
    f.meanwhile()
    return f.op(WORD, f"extractvalue {{ {REF}, i1 }} {pair.name}, 0")


@makes(WORD)
def word_from_aggregate(f):
    if f.chance(0.5):
        return f.op(WORD, f"extractvalue {f.get(RECORD)}, 1, {f.one_of(0, 1)}")
    return f.op(WORD, f"extractelement {f.get(VECTOR)}, {f.below(2)}")


@makes(ARRAY, 3, simplest=True)
def empty_array(f):
    return f.call(ARRAY, "still_alloc", number(f.one_of(8, 8, 9, 600)), number(0))


@makes(ARRAY, 3)
def filled_array(f):
    length, word = f.binary("add", f.below(30), 8), f.get(WORD)
    array = f.call(ARRAY, "still_alloc_tagged", f.below(99), length, number(0))
    f.loop(length, [], lambda index: f.store(word, f.field(SLOT, array, index)))
    return array


@makes(ARRAY)
def resized(f):
    length = number(f.one_of(8, 20, 9000))
    return f.call(ARRAY, "still_resize", f.get(ARRAY), length)


@makes(UNION, 2, simplest=True)
def heap_union(f):
    return f.call(UNION, "still_alloc_object", "ptr @union_layout", *[number(0)] * 2)


@makes(UNION)
def global_union(f):
    definition = f"global {UNION_TYPE} zeroinitializer, align 8{UNION_LAYOUT}"
    return f.cast(UNION, f.program.variable(RAW, definition))


def union_variable(f):
    return f.alloca(RAW, f"{UNION_TYPE}, align 8{UNION_LAYOUT}")


@makes(UNION, when=lambda f: f.is_entry)
def stack_union(f):
    memory = union_variable(f)
    f.store("i32 0", memory)
    f.store(number(0), f.field(RAW, memory, 1))
    f.store(number(0), f.field(RAW, memory, 2))
    return f.cast(UNION, memory)


@makes(END, simplest=True)
def end_of_node(f):
    return f.field(END, f.get(NODE), 4)


@makes(SLOT, 2, simplest=True)
def node_field(f):
    return f.field(SLOT, f.get(NODE), f.one_of(0, 1))


@makes(SLOT)
def array_element(f):
    return f.field(SLOT, f.get(ARRAY), f.below(8))


@makes(CELL, 2, simplest=True)
def variable(f):
    cell = f.alloca(CELL, REF + ", align 64" * (f.chance(0.3) and not f.is_generator))
    f.store(f.get(WORD), cell)
    return cell


@makes(CELL)
def element_of_variable(f):
    padding = f.one_of(3, 3, 3, 70000)
    type = f"{{ [{padding} x i8], [3 x {{ i32, {REF} }}] }}"
    memory, index = f.alloca(RAW, type), f.below(3)
    cell = f.op(CELL, f"getelementptr {type}, {memory}, i32 0, i32 1, {index}, i32 1")
    f.store(f.get(WORD), cell)
    return cell


@makes(CELL)
def global_variable(f):
    linkage = f.one_of("internal", "")
    array = f.program.variable(RAW, f"{linkage} global [2 x {REF}] zeroinitializer")
    return f.field(CELL, array, f.one_of(0, 1))


@makes(CELL)
def thread_local_variable(f):
    symbol = f.program.variable(RAW, f"internal thread_local global {REF} null")
    return f.call(CELL, "llvm.threadlocal.address.p0", symbol)


def aggregate(f, kind, members):
    result = Value(kind, f.one_of("poison", "undef", "zeroinitializer"))
    for path, member in members.items():
        result = f.op(kind, f"insertvalue {result}, {f.get(member)}, {path}")
    return result


@makes(PAIR, simplest=True)
def pair(f):
    return aggregate(f, PAIR, {0: NODE, 1: INT})


@makes(RECORD, simplest=True)
def record(f):
    return aggregate(f, RECORD, {"1, 0": WORD, "1, 1": WORD, 3: NODE, 4: INT})


@makes(VECTOR, simplest=True)
def loaded_vector(f):
    return f.load(VECTOR, f.get(NODE))


@makes(VECTOR)
def shuffled(f):
    lanes = f"<2 x i32> <i32 {f.random.randrange(4)}, i32 {f.random.randrange(4)}>"
    changed = f.op(VECTOR, f"insertelement {f.get(VECTOR)}, {f.get(WORD)}, i32 1")
    return f.op(VECTOR, f"shufflevector {changed}, {f.get(VECTOR)}, {lanes}")


@makes(NODE)
def through_a_vector_of_derived_pointers(f):
    nodes = Value(VECTOR, "poison")
    for lane in range(2):
        nodes = f.op(VECTOR, f"insertelement {nodes}, {f.get(NODE)}, i32 {lane}")
    ends = f.op(VECTOR, f"getelementptr i64, {nodes}, <2 x i64> <i64 4, i64 4>")
    f.meanwhile()
    return f.field(NODE, f.op(END, f"extractelement {ends}, {f.below(2)}"), -4)


@makes(NODE, when=lambda f: f.encoding.interior)
def only_through_a_slice(f):
    """Nothing else need keep the node alive."""
    distance = f.random.randrange(0, 33, f.encoding.step)
    holder = f.one_of(
        lambda: f.call(SLOT, "still_alloc", number(1), number(0)),
        lambda: f.program.variable(CELL, f"global {REF} null"),
        lambda: f.alloca(CELL, REF),
    )()
    f.do(f"store volatile {f.offset(REFERENCE, f.make(NODE), distance)}, {holder}")
    f.safepoint()
    return f.offset(NODE, f.op(REFERENCE, f"load volatile {REF}, {holder}"), -distance)


@makes(NODE)
def through_a_distant_pointer(f):
    distance = f.binary("shl", unknown(f), 20)
    distant = f.offset(REFERENCE, f.get(NODE), distance)
    f.meanwhile()
    return f.offset(NODE, distant, f.binary("sub", number(0), distance))


def either(kind):
    @makes(kind, 0.7)
    def selected(f):
        return f.op(kind, f"select {f.condition()}, {f.get(kind)}, {f.get(kind)}")


for each in (NODE, WORD, ARRAY, UNION, END, SLOT, CELL, PAIR, RECORD, VECTOR):
    either(each)
