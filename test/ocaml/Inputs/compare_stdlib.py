"""compare_stdlib.py DUMP ASSEMBLY...

Checks still-dump's JSON for OCaml's stdlib.a against what `ocamlopt -S` writes
for some of its modules. Offsets come from the assembler, and source positions
from the .loc directives, so nothing here decodes a table's bytes.
"""

import json
import re
import subprocess
import sys

REGISTERS = "rax rbx rdi rsi rdx rcx r8 r9 r12 r13 r10 r11 rbp".split()


def label_offsets(path):
    """Each function has a section of its own, so these count from its start."""
    assemble = ["llvm-mc", "--save-temp-labels", "-filetype=obj", path]
    subprocess.run([*assemble, "-o", path + ".o"], check=True)
    symbols = subprocess.check_output(["llvm-nm", path + ".o"], text=True)
    return {n: int(at, 16) for at, n in re.findall(r"^(\w+) t (\S+)", symbols, re.M)}


def label_places(code):
    """For each label, its function and the last source position before it."""
    files, places, function, position = {}, {}, None, None
    for line in code.splitlines():
        if match := re.match(r'\t\.file\t(\d+)\t"(.*)"', line):
            files[match[1]] = match[2]
        elif match := re.match(r"\t\.loc\t(\d+)\t(\d+)\t(\d+)", line):
            position = [files[match[1]], int(match[2]), int(match[3])]
        elif "caml_ml_array_bound_error" in line:
            position = None  # These calls are out of line, with no .loc.
        elif match := re.match(r"(caml\S+):", line):
            function = match[1]
        elif match := re.match(r"(\.L\d+):", line):
            places[match[1]] = (function, position)
    return places


def expected_sites(path):
    code, symbol, table = re.split(r"\n(\S+\.frametable):", open(path).read())
    offsets, places = label_offsets(path), label_places(code)
    for label, fields in re.findall(r"\.quad\t(\.L\d+)(.*?)\.align\t8", table, re.S):
        data, _, *live = map(int, re.findall(r"\.word\t(\d+)", fields))
        sizes = [int(size) + 1 for size in re.findall(r"\.byte\t(\d+)", fields)]
        function, position = places[label]
        yield {
            "table": symbol,
            # The numbers that make names unique vary with the compiler's flags.
            "function": re.sub(r"_\d+$", "", function),
            "offset": offsets[label],
            "frame_size": data & ~3,
            "roots": [REGISTERS[n // 2] if n % 2 else f"[sp+{n}]" for n in live],
            "allocations": sizes[1:] if data & 2 else None,
            "position": position if data & 3 == 1 else None,
        }


def dumped_site(site, has_position):
    site = dict(site, function=re.sub(r"_\d+$", "", site["function"]))
    positions = site.pop("positions")
    site["position"] = None
    if has_position:
        innermost = positions[0][0]
        site["position"] = [innermost[key] for key in ("file", "line", "column")]
    return site


def main(dump, *assemblies):
    sites = [site for file in json.load(open(dump)) for site in file["ocaml_sites"]]
    total = 0
    for path in assemblies:
        expected = list(expected_sites(path))
        if not expected:
            continue
        dumped = [s for s in sites if s["table"] == expected[0]["table"]]
        for site, theirs in zip(dumped, expected, strict=True):
            ours = dumped_site(site, theirs["position"] is not None)
            if ours != theirs:
                sys.exit(f"{path}: still-dump read\n{ours}\nnot\n{theirs}")
        total += len(expected)
    print(f"{total} of {len(sites)} sites compared, and all agree")


main(*sys.argv[1:])
