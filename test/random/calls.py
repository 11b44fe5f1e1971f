"""Constructs that write another function, and call it or unwind out of it."""

from builder import CELL, INT, NODE, RAW, REF, WORD, Kind, listed, number
from function import Function, statement

CONVENTIONS = ["", "", "", "fastcc", "tailcc", "tailcc", "preserve_mostcc", "coldcc"]
SMALL, BYTE = Kind("narrow number", "i32"), Kind("byte", "i8")
TOKEN = Kind("token", "token")


def callee(f, kinds, unwind):
    return Function(f.program, kinds, f.depth + 1, unwind)


def fill(g, result):
    g.statements(4)
    g.observe_some(2)
    return g.get(result)


def visibility(f):
    """Linkage and attributes: from freely inlined to wholly opaque."""
    return f.one_of(("internal", ""), ("internal", "noinline"), ("weak", ""), ("", ""))


def signature(f):
    kinds = f.kinds(f.one_of(0, 1, 2, 2, 3, 9), crossing=True)
    return kinds + [CELL] * f.chance(0.3), *f.kinds(1, crossing=True)


def any_convention(f, result):
    """LLVM loses a coldcc result that takes more than one general register."""
    chosen = f.random.choice(CONVENTIONS)
    return "" if chosen == "coldcc" and result.type not in (REF, "i64") else chosen


def prepare_call(f, unwind):
    """Defines a function, and returns its result's kind and a call of it."""
    kinds, result = signature(f)
    arguments = [f.get(kind) for kind in kinds]
    g, convention = callee(f, kinds, unwind), any_convention(f, result)
    value = fill(g, result)
    if unwind and g.chance(0.5):
        g.leave_if(g.condition(), lambda: unwind(g))
    g.do(f"ret {value}")
    linkage, attributes = visibility(f)
    g.define(f"{linkage} {convention} {result.type}", attributes=attributes)
    target = g.name
    if f.chance(0.25):
        pointer = f.program.variable(RAW, f"global ptr {g.name}")
        target = f.load(RAW, pointer).name
    return result, f"{convention} {result.type} {target}({listed(arguments)})"


@statement(6, when=Function.can_nest)
def call(f):
    result, text = prepare_call(f, f.unwind)
    f.scope.append(f.op(result, f"call {text}"))


@statement(when=Function.can_nest)
def call_through_memory(f):
    kind, result = f.kinds(2, crossing=True)
    g = callee(f, [], f.unwind)
    g.safepoint()
    g.scope.append(g.load(kind, "ptr %in"))
    g.store(fill(g, result), "ptr %out")
    g.safepoint()
    g.do("ret void")
    pattern = (
        f"ptr sret({result.type}) align 8 {{}}, ptr byval({kind.type}) align 8 {{}}"
    )
    pattern = pattern.replace("{ ", "{{ ").replace(" }", " }}")
    linkage, attributes = visibility(f)
    g.define(f"{linkage} void", pattern.format("%out", "%in"), attributes)
    out, argument = f.alloca(RAW, result.type), f.alloca(RAW, kind.type)
    f.store(f.get(kind), argument)
    f.do(f"call void {g.name}({pattern.format(out.name, argument.name)})")
    f.scope.append(f.load(result, out))


@statement(when=Function.can_nest)
def variadic_call(f):
    kinds = f.random.choices([NODE, WORD, INT], k=f.one_of(1, 3, 8))
    g = callee(f, [INT], None)
    rest = g.alloca(RAW, "[4 x i64]")
    g.call(None, "llvm.va_start.p0", rest)
    g.safepoint()
    g.scope += [g.op(kind, f"va_arg {rest}, {kind.type}") for kind in kinds]
    g.call(None, "llvm.va_end.p0", rest)
    g.do(f"ret {fill(g, NODE)}")
    g.define(f"internal {REF}", f"{g.parameters[0]}, ...")
    arguments = listed(f.get(kind) for kind in [INT, *kinds])
    f.scope.append(f.op(NODE, f"call {REF} (i64, ...) {g.name}({arguments})"))


@statement(2, when=Function.can_nest)
def recursion(f):
    """Two functions call each other, in tail position or not."""
    (result,), marker = f.kinds(1, crossing=True), f.one_of("", "tail", "musttail")
    convention = "tailcc" if marker else any_convention(f, result)
    pair = [
        callee(f, [INT, *f.kinds(f.one_of(1, 2, 10), crossing=True)], f.unwind)
        for _ in range(2)
    ]

    def call_of(caller, target, depth):
        arguments = [depth] + [caller.get(p.kind) for p in target.parameters[1:]]
        return f"call {convention} {result.type} {target.name}({listed(arguments)})"

    for g, other in (pair, pair[::-1]):
        depth = g.parameters[0]
        g.leave_if(g.compare("eq", depth, 0), lambda: g.do(f"ret {fill(g, result)}"))
        g.meanwhile()
        value = g.op(result, f"{marker} {call_of(g, other, g.binary('sub', depth, 1))}")
        if not marker:
            g.scope.append(value)
            value = fill(g, result)
        g.do(f"ret {value}")
        linkage, attributes = visibility(f)
        g.define(f"{linkage} {convention} {result.type}", attributes=attributes)
    f.scope.append(f.op(result, call_of(f, pair[0], f.below(4))))


@statement(2, when=Function.can_nest)
def called_by_native_code(f):
    """On this thread or on a new one, with a variable in the caller's frame."""
    runner = f.one_of("call_back", "call_back", "call_on_new_thread")
    crosses = runner == "call_back" and f.unwind is not raise_fast
    (kind,) = f.kinds(1, crossing=True)
    g = callee(f, [RAW], f.unwind if crosses else None)
    g.scope = [g.load(kind, g.parameters[0])]
    g.store(fill(g, kind), g.parameters[0])
    g.do("ret void")
    g.define("internal void")
    variable = f.alloca(RAW, kind.type)
    f.store(f.get(kind), variable)
    f.call(None, runner, f"ptr {g.name}", variable)
    f.scope.append(f.load(kind, variable))


def raise_fast(f):
    f.call(None, "still_raise", f.get(NODE))
    f.do("unreachable")


def throw(f):
    f.call(None, "throw_number", f.get(INT))
    f.do("unreachable")


@statement(4, when=lambda f: f.unwind)
def unwind_early(f):
    f.leave_if(f.condition(), lambda: f.unwind(f))


@statement(3, when=Function.can_nest)
def try_calls(f):
    """One landing pad for up to three calls, with a value from each."""
    f.personality = f.personality or f.one_of(
        "still_personality", "__gxx_personality_v0"
    )
    fast = f.personality == "still_personality"
    pad, done, (kind,) = f.fresh("pad"), f.fresh("done"), f.kinds(1)
    incoming = []
    with f.nested():
        for _ in range(f.one_of(1, 1, 2, 3)):
            result, text = prepare_call(f, raise_fast if fast else throw)
            incoming.append((f.get(kind), f.block))
            after = f.fresh("after")
            f.scope.append(
                f.op(result, f"invoke {text} to label %{after} unwind label %{pad}")
            )
            f.start(after)
        normal = f.get(kind)
    f.do(f"br label %{done}")

    def handler():
        f.scope.append(f.phi(incoming))
        if fast:
            f.op(RAW, "landingpad { ptr, i32 } catch ptr null")
            f.scope.append(f.call(NODE, "still_caught"))
        else:
            caught = f.op(RAW, "landingpad { ptr, i32 } catch ptr null")
            exception = f.op(RAW, f"extractvalue {{ ptr, i32 }} {caught.name}, 0")
            f.scope.append(f.call(INT, "catch_number", exception))
        f.observe(f.scope[-1])
        f.meanwhile()
        return [f.get(kind)]

    merged = f.merge((done, lambda: [normal]), (pad, handler))
    f.scope += merged


@statement(when=lambda f: f.can_nest() and not f.is_generator)
def set_jump(f):
    buffer = f.program.variable(RAW, "internal global [64 x i64] zeroinitializer")

    def jump(g):
        g.call(None, "longjmp", buffer, "i32 1")
        g.do("unreachable")

    kinds = f.kinds(2, crossing=True)
    arguments, g = [f.get(kind) for kind in kinds], callee(f, kinds, jump)
    g.meanwhile()
    g.leave_if(g.condition(), lambda: jump(g))
    g.do("ret void")
    g.define("weak void")
    again = f.op(SMALL, f"call i32 @_setjmp({buffer}) returns_twice")
    f.branch(
        f.compare("eq", again, 0),
        lambda: f.call(None, g.name[1:], *arguments),
        lambda: f.observe_some(2),
    )


@statement(2, when=Function.can_nest)
def generator(f):
    """It yields through its promise for ever, and is destroyed while suspended."""
    kinds, (yielded,) = f.kinds(f.one_of(1, 2, 3), crossing=True), f.kinds(1, True)
    g = callee(f, kinds, None)
    g.is_generator = True
    promise = g.alloca(RAW, f"{yielded.type}, align 16")
    token = g.call(TOKEN, "llvm.coro.id", "i32 16", promise, "ptr null", "ptr null")
    frame = g.call(RAW, "malloc", g.call(INT, "llvm.coro.size.i64"))
    itself = g.call(RAW, "llvm.coro.begin", token, frame)

    def step(_, carried):
        g.scope.append(carried)
        for _ in range(g.one_of(1, 2)):
            g.store(fill(g, yielded), promise)
            woken = g.call(BYTE, "llvm.coro.suspend", "token none", "i1 false")
            resume = g.fresh("resume")
            cases = f"i8 0, label %{resume} i8 1, label %destroy"
            g.do(f"switch {woken}, label %suspend [ {cases} ]")
            g.start(resume)
        return [g.get(carried.kind)]

    g.loop(number(1000), g.parameters[:1], step)
    g.do("unreachable")
    g.start("destroy")
    g.call(None, "free", g.call(RAW, "llvm.coro.free", token, itself))
    g.do("br label %suspend")
    g.start("suspend")
    g.call(None, "llvm.coro.end", itself, "i1 false", "token none")
    g.do(f"ret {itself}")
    g.define("internal ptr", attributes="presplitcoroutine")

    handle = f.call(RAW, g.name[1:], *[f.get(kind) for kind in kinds])
    for _ in range(f.one_of(1, 2, 3)):
        f.safepoint()
        f.call(None, "llvm.coro.resume", handle)
        f.safepoint()
        address = f.call(RAW, "llvm.coro.promise", handle, "i32 16", "i1 false")
        f.scope.append(f.load(yielded, address))
    f.call(None, "llvm.coro.destroy", handle)
