"""Other ways in.

One workload, which builds and counts binary trees, is written in C and as plain
IR, and is linked statically, as a shared library, and by the JIT, whose time
includes starting LLVM and compiling. The calls are of functions that add one.
"""

import re
from pathlib import Path

from harness import BUILD, ROOT, Bench, Cell, Program

SOURCES = ROOT / "benchmarks/interfaces"
# The depth of the trees, and their number.
SIZES = {"small": (10, 1_000), "large": (16, 1_000)}


def jit(bench: Bench, main: Path) -> Path:
    flags = bench.call("llvm-config", "--cppflags", "--ldflags", "--libs").split()
    flags += [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
    flags += ["-lStillpointPasses", "-Wl,--no-as-needed", "-lstillpoint"]
    caller = bench.clang("main.o", "-c", main)
    return bench.clang("jit", caller, SOURCES / "ChurnInJIT.cpp", *flags)


def ways_to_load(bench: Bench) -> None:
    main = SOURCES / "trees_main.c"
    c, ir = SOURCES / "trees.c", SOURCES / "trees.ll"
    library = bench.stillc("libtrees.so", "-shared", c)
    builds = {
        "C, static": bench.stillc("c", main, c),
        "IR, static": bench.stillc("ir", main, ir),
        "C, shared library": bench.stillc("shared", main, library),
        "IR, JIT": jit(bench, main),
    }
    env = {"CHURN_SOURCE": str(ir)}
    rows: list[list[Cell]] = []
    for size, arguments in SIZES.items():
        programs = {
            way: Program([file, *arguments], env=env) for way, file in builds.items()
        }
        times = bench.race(programs, rounds=5)
        static = times["C, static"].wall
        rows += [
            [way, size, t.wall * 1000, t.wall / static, t.peak_mib]
            for way, t in times.items()
        ]
    bench.table(["Way in", "Size", "Wall (ms)", "Against static C", "Peak (MiB)"], rows)


def calls(bench: Bench) -> None:
    program = Program([bench.stillc("calls", *sorted(SOURCES.glob("calls*.c")))])
    [timing] = bench.race({"calls": program}, same_output=False).values()
    kinds = re.findall(r"^(.*):", timing.samples[0].stdout, re.MULTILINE)
    rows = [(kind, timing.figure(rf"^{kind}: (\S+)")) for kind in kinds]
    bench.table(["Call", "Nanoseconds"], rows)


def run(bench: Bench) -> None:
    ways_to_load(bench)
    calls(bench)
