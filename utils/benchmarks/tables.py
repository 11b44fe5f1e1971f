"""Table size and start-up.

The generated module has 10,000 calls, in functions of 2 to 18 that keep a few
references live; the others are real programs. Stock is LLVM's own
`rewrite-statepoints-for-gc` after -O2. Our bytes include the index. For start-up,
100 copies of the generated module are linked into a program that allocates one
object, and then either exits or collects.
"""

import json
import re
import shutil
from pathlib import Path

from _modules import ordinary_module
from harness import BUILD, ROOT, Bench, Cell, Program

CALLS = 10_000
COPIES = 100
REAL_PROGRAMS = ["benchmarks/c/graph.c", "benchmarks/ml/symbolic.ml"]


def table_of(bench: Bench, file: Path) -> tuple[int, int]:
    """The sites in a file's frametable, and its bytes."""
    [table] = json.loads(bench.call(BUILD / "bin/still-dump", "--json", file))
    return table["site_count"], table["index_bytes"] + table["record_bytes"]


def stock_bytes(bench: Bench, source: Path) -> int:
    passes = "-passes=default<O2>,rewrite-statepoints-for-gc"
    lowered = bench.compile("stock.bc", "opt", "-mtriple=x86_64-linux", passes, source)
    stock = bench.compile("stock.o", "llc", "-O2", "-filetype=obj", lowered)
    sections = bench.call("llvm-size", "-A", stock)
    return int(re.findall(r"\.llvm_stackmaps\s+(\d+)", sections)[0])


def start_up(bench: Bench, module: Path) -> None:
    main = ROOT / "benchmarks/interfaces/start_up.c"
    copies = [shutil.copy(module, f"{module}.{i}.o") for i in range(COPIES)]
    builds = {
        "a few": bench.stillc("small", main),
        f"{CALLS * COPIES:,}": bench.stillc("large", main, *copies),
    }
    actions = {"allocate and exit": 0, "collect once": 1}
    times = bench.race(
        {
            f"{sites}/{action}": Program([executable, collects])
            for action, collects in actions.items()
            for sites, executable in builds.items()
        },
        rounds=31,
    )
    bench.table(
        ["Call sites", "Program", "Wall (ms)", "Peak (MiB)"],
        [[*name.split("/"), t.wall * 1000, t.peak_mib] for name, t in times.items()],
    )


def run(bench: Bench) -> None:
    source = bench.directory / "generated.ll"
    source.write_text(ordinary_module(CALLS))
    module = bench.stillc("generated.o", "-c", source)
    sites, size = table_of(bench, module)
    stock = stock_bytes(bench, source)
    rows: list[list[Cell]] = [
        ["generated", "`.llvm_stackmaps`", CALLS, stock, stock / CALLS],
        ["generated", "frametable", sites, size, size / sites],
    ]
    what = "Table size against `.llvm_stackmaps`"
    bench.goal(what, size / stock, at_most=0.1, headline=True)
    bench.goal("Table bytes for each call in the source", size / CALLS, "", at_most=8)
    for path in (ROOT / name for name in REAL_PROGRAMS):
        sites, size = table_of(bench, bench.stillc(f"{path.stem}.o", "-c", path))
        rows.append([path.name, "frametable", sites, size, size / sites])
    bench.table(["Module", "Format", "Sites", "Bytes", "Bytes a site"], rows)
    start_up(bench, module)
