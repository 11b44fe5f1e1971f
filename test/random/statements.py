"""Constructs that store, copy, branch and loop."""

from builder import (
    ARRAY,
    CELL,
    INT,
    NODE,
    NODE_TYPE,
    RAW,
    REF,
    SLOT,
    UNION,
    VECTOR,
    WORD,
    Kind,
    number,
)
from function import Function, statement
from values import plain_node, union_variable, unknown


def copy(f, to, source, size):
    spaces = ".".join("p1" if end.kind.type == REF else "p0" for end in (to, source))
    ends = [f"{end.kind.type} align 8 {end.name}" for end in (to, source)]
    intrinsic = "memcpy" if spaces != "p1.p1" and "p1" in spaces else "memmove"
    f.call(None, f"llvm.{intrinsic}.{spaces}.i64", *ends, size, "i1 false")


@statement(8)
def new_value(f):
    f.make(*f.kinds(1))


@statement(4)
def safepoint(f):
    f.safepoint()


@statement(2)
def observation(f):
    f.observe_some(1)


@statement(6)
def store_word(f):
    manner = f.one_of("{}", "{}", "{}", "volatile {}", "atomic {} release")
    f.do(f"store {manner.format(f'{f.get(WORD)}, {f.place()}')}, align 8")


@statement(2)
def store_young_into_old(f):
    """The second store may or may not be able to share the first's barrier."""
    place = f.get(SLOT)
    for _ in range(f.one_of(1, 2)):
        f.meanwhile()
        f.store(f.encoding.box(f, plain_node(f), f.random), place)
    f.call(None, "churn")
    f.observe(place)


@statement(2)
def store_number(f):
    f.store(f.get(INT), f.field(SLOT, f.get(NODE), f.one_of(2, 3)))


@statement()
def store_vector(f):
    f.store(f.get(VECTOR), f.get(NODE))


@statement(2)
def copy_node(f):
    source, way = f.get(NODE), f.random.randrange(3)
    if way == 0:
        copy(f, f.get(NODE), source, number(f.one_of(8, 16, 32)))
    elif way == 1:
        whole = f.load(Kind("a node's contents", NODE_TYPE), source)
        f.meanwhile()
        f.store(whole, f.get(NODE))
    else:
        temporary = f.alloca(RAW, NODE_TYPE)
        copy(f, temporary, source, number(32))
        f.meanwhile()
        copy(f, f.get(NODE), temporary, number(32))


@statement()
def copy_word(f):
    to, source = f.get(SLOT), f.get(SLOT)
    copy(f, to, source, number(8))


@statement()
def move_elements(f):
    to, source = (f.field(SLOT, f.get(ARRAY), f.below(4)) for _ in range(2))
    size = f.binary("shl", f.below(6), 3)
    if f.chance(0.8):
        copy(f, to, source, size)
    else:
        f.call(None, "llvm.memset.p1.i64", to, "i8 0", size, "i1 false")


@statement()
def copy_elements_in_a_loop(f):
    to, source = f.get(ARRAY), f.get(ARRAY)

    def body(index):
        f.store(f.load(WORD, f.field(SLOT, source, index)), f.field(SLOT, to, index))

    f.loop(f.one_of(number(8), f.below(9)), [], body)


@statement()
def walk_down_an_array(f):
    def body(_, cursor):
        previous = f.field(SLOT, cursor, -1)
        f.scope.append(previous)
        f.meanwhile()
        f.observe(previous)
        return [previous]

    f.loop(number(3), [f.field(SLOT, f.get(ARRAY), 8)], body)


@statement(2)
def assign_union(f):
    """Tag 1 makes the first word of the payload a reference, and 2 the second."""
    union, tag = f.get(UNION), f.random.randrange(3)
    payload = [f.get(WORD if tag == index else INT) for index in (1, 2)]
    for index, value in f.random.sample(list(enumerate([f"i32 {tag}", *payload])), 3):
        f.store(value, f.field(SLOT, union, index), ", !stillpoint.union !{}")


@statement()
def copy_union(f):
    source = f.get(UNION)
    if f.chance(0.5):
        temporary = union_variable(f)
        copy(f, temporary, source, number(24))
        f.meanwhile()
        source = temporary
    copy(f, f.get(UNION), source, number(24))


@statement(when=lambda f: f.can_nest() and not f.is_generator)
def variable_length_array(f):
    stack = f.call(RAW, "llvm.stacksave.p0")
    index = f.below(5)
    length = f.binary("add", index, 1)
    array = f.op(RAW, f"alloca {REF}, {length}, align {f.one_of(8, 64)}")
    with f.nested():
        cell = f.field(CELL, array, index)
        f.store(f.get(WORD), cell)
        f.scope.append(cell)
        f.meanwhile()
        f.observe(cell)
    f.call(None, "llvm.stackrestore.p0", stack)


@statement(when=Function.can_nest)
def scoped_variable(f):
    """Code generation may give one slot to variables with disjoint lives."""
    kind = f.one_of(WORD, WORD, INT)
    memory = f.alloca(CELL, kind.type)
    f.call(None, "llvm.lifetime.start.p0", memory)
    with f.nested():
        f.do(f"store volatile {f.get(kind)}, {memory}")
        f.meanwhile()
        f.observe(f.op(kind, f"load volatile {kind.type}, {memory}"))
    f.call(None, "llvm.lifetime.end.p0", memory)


def block_yielding(f, kinds):
    f.statements()
    f.observe_some(f.one_of(0, 1))
    return [f.get(kind) for kind in kinds]


@statement(4, when=Function.can_nest)
def conditional(f):
    kinds = f.kinds(f.random.randrange(3))
    merged = f.branch(f.condition(), *[lambda: block_yielding(f, kinds)] * 2)
    f.scope += merged


@statement(2)
def escape_on_one_path(f):
    """The allocation can sink into the branch, if its changes come too."""
    with f.nested():
        node, place = f.make(NODE), f.place()
        f.store(f.get(INT), f.field(SLOT, node, 2))
        f.meanwhile()
        word = f.encoding.box(f, node, f.random)
        f.branch(f.condition(), lambda: f.store(word, place))
        if f.chance(0.5):
            f.store(f.get(INT), f.field(SLOT, node, 3))
        f.observe(place)


@statement(3, when=Function.can_nest)
def loop(f):
    kinds = f.kinds(f.random.randrange(4))

    def body(*carried):
        f.scope += carried
        return block_yielding(f, kinds)

    trips = number(f.one_of(2, 3)) if f.chance(0.5) else f.below(4)
    results = f.loop(trips, [f.get(kind) for kind in kinds], body)
    f.scope += results


@statement()
def long_loop(f):
    """Only its poll lets other threads collect, and then the node moves."""
    data = f.field(SLOT, f.get(NODE), 2)

    def body(index):
        total = f.binary("add", f.op(INT, f"load volatile i64, {data}"), index)
        f.store(total, data)

    f.loop(f.binary("shl", unknown(f), 6), [], body)


@statement(0.3)
def many_live_references(f):
    nodes = [plain_node(f) for _ in range(f.one_of(8, 8, 16, 40))]
    f.meanwhile()
    for node in nodes:
        f.observe(f.encoding.box(f, node, f.random))


@statement()
def inline_assembly(f):
    node = f.get(NODE)
    f.scope.append(f.op(NODE, f'call {REF} asm sideeffect "", "=r,0"({node})'))


@statement()
def bytes_passed_to_native_code(f):
    data = f.cast(RAW, f.field(SLOT, f.get(NODE), 2))
    f.call(None, "scramble_bytes", data, "ptr @churn")


@statement()
def pinned(f):
    address = f.call(RAW, "still_pin", f.get(ARRAY))
    f.safepoint()
    f.observe(f.load(WORD, address))
    f.call(None, "still_unpin", address)


@statement()
def held_by_a_handle(f):
    with f.nested():
        handle = f.call(RAW, "still_handle_new", f.make(WORD))
    f.safepoint()
    f.scope.append(f.call(WORD, "still_handle_get", handle))
    f.call(None, "still_handle_free", handle)


@statement()
def made_by_native_code(f):
    f.scope.append(f.call(NODE, "native_node", f.get(WORD), f.get(WORD)))


@statement()
def identity_hash(f):
    array = f.get(ARRAY)
    before = f.call(INT, "still_identity_hash", array)
    f.meanwhile()
    f.observe(f.binary("sub", before, f.call(INT, "still_identity_hash", array)))


@statement()
def swap_with_other_programs(f):
    f.observe(f.call(INT, "swap_mail", f.get(INT)))
