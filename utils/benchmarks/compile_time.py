"""Compile time.

Each module goes through `clang -O2 -c` with the plugin, and without it and
without its `gc` attributes. The ML programs are the IR that the front end emits.
The second table is one function that keeps many references live at once.
"""

import re
from pathlib import Path

from _modules import crowded_module, ordinary_module
from harness import BUILD, ROOT, Bench, Program, Timing, geometric_mean
from tables import table_of

C_PROGRAMS = ["benchmarks/c/graph.c"]
ML_PROGRAMS = ["closure_interp", "raytrace", "symbolic", "text_buffer"]
LIVE_COUNTS = [100, 1_000, 10_000]


def race(bench: Bench, source: Path, rounds: int) -> tuple[Timing, Timing]:
    """With the collector, leaving with.o, and without."""
    plain = bench.directory / f"plain{source.suffix}"
    plain.write_text(re.sub(r' gc "[\w-]+"', "", source.read_text()))
    clang = ["clang", "-O2", "-c", "-w", f"-I{ROOT}/include", f"-I{source.parent}"]
    plugin = f"-fpass-plugin={BUILD}/lib/Stillpoint.so"
    times = bench.race(
        {
            "with": Program([*clang, plugin, source, f"-o{bench.directory}/with.o"]),
            "without": Program([*clang, plain, f"-o{bench.directory}/without.o"]),
        },
        rounds,
    )
    return times["with"], times["without"]


def ordinary_code(bench: Bench) -> None:
    generated = bench.directory / "generated.ll"
    generated.write_text(ordinary_module(3000))
    sources = [generated, *(ROOT / name for name in C_PROGRAMS)]
    for name in ML_PROGRAMS:
        source = ROOT / f"benchmarks/ml/{name}.ml"
        sources.append(bench.stillc(f"{name}.ll", "-S", "-emit-llvm", source))
    rows = []
    for source in sources:
        gc, plain = race(bench, source, rounds=3)
        ratio = gc.wall / plain.wall
        rows.append((source.name, gc.wall, plain.wall, ratio, gc.peak_mib))
    bench.table(["Module", "With (s)", "Without (s)", "Ratio", "Peak (MiB)"], rows)
    mean = geometric_mean(row[3] for row in rows)
    bench.goal("Compile time against no collector", mean, at_most=1.5, headline=True)


def crowded_code(bench: Bench) -> None:
    rows = []
    for live in LIVE_COUNTS:
        source = bench.directory / "crowded.ll"
        source.write_text(crowded_module(live))
        gc, plain = race(bench, source, rounds=1)
        _, size = table_of(bench, bench.directory / "with.o")
        rows.append((live, gc.wall, plain.wall, gc.peak_mib, size))
    headers = ["Live references", "With (s)", "Without (s)", "Peak (MiB)", "Table (B)"]
    bench.table(headers, rows)
    _, smaller, larger = rows
    growth = "from 1,000 to 10,000 live references (linear: 10x)"
    bench.goal(f"Time {growth}", larger[1] / smaller[1], at_most=15)
    bench.goal(f"Table {growth}", larger[4] / smaller[4], at_most=15)


def run(bench: Bench) -> None:
    ordinary_code(bench)
    crowded_code(bench)
