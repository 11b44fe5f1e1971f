"""limits.py SCRATCH STILLC...: compiles programs that are deep, long or explosive."""

import subprocess
import sys
from pathlib import Path

scratch, *stillc = sys.argv[1:]
source = Path(scratch + ".ml")
DEEP, NESTING = 50_000, "nesting is deeper than 10000 levels"


def nested(before, inside, after="", depth=DEEP):
    return before * depth + inside + after * depth


def chain(first, step, length):
    return first + "".join(step.format(n=n + 1, m=n) for n in range(length))


programs = [
    ("let x = " + nested("(", "1", ")"), NESTING),
    ("let x = " + nested("[", "1", "]"), NESTING),
    ("let x = " + nested("1 + ", "1"), NESTING),
    ("let x = " + nested("1 :: ", "[]"), NESTING),
    ("let x = " + nested("! ", "r"), NESTING),
    ("let x = " + nested("", "r", ".a"), NESTING),
    ("let x = " + nested("let y = 1 in ", "y"), NESTING),
    ("let x = " + nested("if true then 1 else ", "1"), NESTING),
    ("let x = " + nested("{ ", "r", " with a = 1 }"), NESTING),
    ("let x = " + nested("List.(", "1", ")"), NESTING),
    ("let f " + nested("(", "x", ")") + " = x", NESTING),
    ("let f (" + nested("Some ", "x") + ") = x", NESTING),
    ("type t = " + nested("", "int", " list"), NESTING),
    ("type t = " + nested("int -> ", "int"), NESTING),
    (nested("module M = struct ", "", " end"), NESTING),
    ("let x = [" + "1;" * 100_001 + "]", "more than 100000 elements"),
    (chain("let f0 x = (x, x)", " let f{n} x = f{m} (f{m} x)", 9), "10000 parts"),
    (chain("type t0 = int", " type t{n} = t{m} * t{m}", 40), "10000 parts"),
    (
        "type 'a t = N | C of 'a * 'a list t let f (x : int t) = x = x "
        "let _ = f N",
        "grows without bound",
    ),
    (nested("(*", "", "*)"), None),
    ("let () = print_int " + nested("(1 + ", "1", ")", 3000), None),
    ("let () = List.iter print_int [" + "1;" * 20_000 + "]", None),
]
failed = 0
for text, message in programs:
    source.write_text(text)
    command = [*stillc, "-c", "-emit-llvm", source, "-o", scratch + ".bc"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=100)
    if run.returncode != bool(message) or (message or "") not in run.stderr:
        failed += 1
        print(f"{text[:60]}: status {run.returncode}: {run.stderr[:200]}")
sys.exit(failed > 0)
