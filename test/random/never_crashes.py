"""Adds references to llvm-stress output, which the plugin must compile or refuse."""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from builder import REF

ROOT = Path(__file__).resolve().parents[2]
TARGETS = ["x86_64-linux-gnu", "aarch64-linux-gnu", "x86_64-w64-windows-gnu"]
DECLARATIONS = f"""
declare {REF} @still_alloc(i64, i64)
declare void @native()
declare void @managed() gc "stillpoint"
"""

# Each defines the reference %new from older ones, %a and %b. %p is any pointer.
ORDINARY = [
    "%new = call REF @still_alloc(i64 2, i64 8)",
    "%new = call REF @still_alloc(i64 %4, i64 0)",
    "store REF %a, REF %b\n%new = load REF, REF %a",
    "%new = getelementptr i8, REF %a, i32 %3",
    "%new.c = icmp ult REF %a, %b\n%new = select i1 %new.c, REF %a, REF %b",
    "%new.v = load <3 x REF>, REF %a\ncall void @native()\n"
    "store <3 x REF> %new.v, REF %b\n%new = extractelement <3 x REF> %new.v, i32 %3",
    "%new.v = getelementptr i8, REF %a, <2 x i64> <i64 1, i64 9>\n"
    "call void @managed()\n%new = extractelement <2 x REF> %new.v, i32 %3",
    "%new.s = call { TYPE, REF } @managed(TYPE %x, REF %a)\ncall void @native()\n"
    "%new = extractvalue { TYPE, REF } %new.s, 1",
    "call TYPE @native(TYPE %x, REF %a)\n%new = freeze REF %b",
    "%new.f = load ptr, REF %a\n%new = call REF %new.f(TYPE %x, REF %b)",
]
DUBIOUS = [
    "store REF %a, POINTER %p\n%new = load REF, POINTER %p",
    "%new = inttoptr i64 %4 to REF",
    "%new.i = ptrtoint REF %a to i64\ncall void @native()\n"
    "%new = inttoptr i64 %new.i to REF",
    "%new.r = addrspacecast REF %a to ptr\ncall void @managed(ptr %new.r)\n"
    "%new = addrspacecast ptr %new.r to REF",
    "%new = select i1 undef, REF poison, REF %a",
]


def with_references(text, choices):
    pointer = choices.choice(["ptr", REF])
    templates = ORDINARY + choices.sample(DUBIOUS, choices.randrange(3))
    references, pointers, loaded = ["null"], ["%0"], [("i8", "%5")]
    lines = [DECLARATIONS]
    for line in re.sub(r"\bptr\b", pointer, text).splitlines()[2:]:
        if " = alloca " in line:
            pointers.append(line.split()[0])
            line += ", addrspace(1)" * (pointer == REF)
        elif load := re.match(r"  (\S+) = load (<.*?>|\w+),", line):
            loaded.append((load[2], load[1]))
        lines.append(line.replace(") {", ') gc "stillpoint" {'))
        if re.match(r"  (%|store)", line) and choices.random() < 0.3:
            type, value = choices.choice(loaded)
            names = {
                "REF": REF,
                "POINTER": pointer,
                "TYPE": type,
                "%x": value,
                "%new": f"%ref{len(references)}",
                "%a": choices.choice(references[-6:]),
                "%b": choices.choice(references),
                "%p": choices.choice(pointers),
            }
            template = choices.choice(templates if references[1:] else ORDINARY[:1])
            lines.append(re.sub("|".join(names), lambda m: names[m[0]], template))
            references.append(names["%new"])
    return "\n".join(lines)


def outcome(text, command):
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    if result.returncode == 0:
        return "compiled", ""
    # A parse error would be this script's fault, and would prove nothing.
    clean = result.returncode == 1 and not re.search(
        "<stdin>|Stack dump", result.stderr
    )
    return "refused" if clean else "crashed", result.stderr[:400]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/check")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--keep", type=Path, default=ROOT / "build/random-failures")
    options = parser.parse_args()
    plugin = f"-load-pass-plugin={options.build}/lib/Stillpoint.so"
    counts = dict.fromkeys(["compiled", "refused", "crashed", "crashed LLVM alone"], 0)
    for seed in range(options.first, options.first + options.count):
        choices = random.Random(seed)
        command = ["llvm-stress", f"-seed={seed}", f"-size={choices.choice([30, 100])}"]
        text = with_references(subprocess.check_output(command, text=True), choices)
        llc = [
            "llc",
            f"-O{choices.choice('02')}",
            f"-mtriple={choices.choice(TARGETS)}",
        ]
        result, message = outcome(text, [*llc, plugin])
        if result == "crashed":
            _, alone = outcome(text.replace(' gc "stillpoint"', ""), llc)
            if "Stack dump" in alone:
                result = "crashed LLVM alone"
            else:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"stress-{seed}.ll").write_text(text)
                print(f"{options.keep}/stress-{seed}.ll with", *llc, message)
        counts[result] += 1
    print(", ".join(f"{count} {result}" for result, count in counts.items()))
    return counts["crashed"] != 0


if __name__ == "__main__":
    sys.exit(main())
