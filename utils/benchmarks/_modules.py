"""Generates large IR modules, for the sections that measure the compiler."""

import random

REF = "ptr addrspace(1)"
# Stock LLVM knows this strategy too, so one module serves both.
GC = 'gc "statepoint-example"'
DECLARATIONS = f"""
declare {REF} @make({REF}, i64) {GC}
declare i64 @use({REF}, {REF}) {GC}
"""


def ordinary_function(name: str, calls: int, chance: random.Random) -> str:
    """Calls that pass recent results on, with loads and early exits between."""
    refs, number = ["%a", "%b"], "%n"
    body = []
    for i in range(calls):
        x, y = chance.choice(refs[-4:]), chance.choice(refs)
        if chance.random() < 0.3:
            body += [
                f"%p{i} = getelementptr {REF}, {REF} {x}, i64 {chance.randrange(4)}",
                f"%f{i} = load {REF}, {REF} %p{i}",
            ]
            x = f"%f{i}"
        if chance.random() < 0.6:
            body.append(f"%r{i} = call {REF} @make({REF} {x}, i64 {number})")
            refs.append(f"%r{i}")
        else:
            number = f"%n{i}"
            body += [
                f"{number} = call i64 @use({REF} {x}, {REF} {y})",
                f"%c{i} = icmp eq i64 {number}, {i}",
                f"br i1 %c{i}, label %exit{i}, label %next{i}",
                f"exit{i}: ret {REF} {x}",
                f"next{i}:",
            ]
    head = f"define internal {REF} @{name}({REF} %a, {REF} %b, i64 %n) {GC} {{"
    return "\n  ".join([head, *body, f"ret {REF} {chance.choice(refs)}"]) + "\n}\n"


def ordinary_module(calls: int) -> str:
    """Functions of 2 to 18 calls. All are internal, so copies link together."""
    chance = random.Random(1)
    functions: list[str] = []
    while calls > 0:
        count = min(calls, chance.randint(2, 18))
        functions.append(ordinary_function(f"f{len(functions)}", count, chance))
        calls -= count
    kept = ", ".join(f"ptr @f{i}" for i in range(len(functions)))
    used = f"@llvm.used = appending global [{len(functions)} x ptr] [{kept}]"
    return "\n".join([DECLARATIONS, *functions, used + ', section "llvm.metadata"\n'])


def crowded_module(live: int) -> str:
    """One function that makes `live` references, and only then uses them."""
    body = [f"%r{i} = call {REF} @make({REF} null, i64 {i})" for i in range(live)]
    body += [f"call i64 @use({REF} %r{i}, {REF} null)" for i in range(live)]
    head = f"define void @crowded() {GC} {{"
    return DECLARATIONS + "\n  ".join([head, *body, "ret void"]) + "\n}\n"
