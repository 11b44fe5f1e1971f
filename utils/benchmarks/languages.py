"""Three languages that are not OCaml.

The programs in `examples/languages`, at -O2 with link-time optimisation. The
same IR also runs on Boehm's collector, which cannot follow NaN-boxed pointers
and so has no figure for the dynamic language.
"""

import re
from pathlib import Path

from harness import ROOT, Bench, Program

EXAMPLES = ROOT / "examples/languages"
JOBS = {"dynamic": 1500, "typed": 4000, "tiger": 1500}
SIZE = 1000
OURS = "Stillpoint"


def run(bench: Bench) -> None:
    include, driver = f"-I{ROOT}/include", EXAMPLES / "driver.c"
    gcc = ["g++", "-std=c++20", "-O2", "-c", include]
    runtimes: dict[str, list[Path]] = {
        "dynamic": [bench.compile("Runtime.o", *gcc, EXAMPLES / "dynamic/Runtime.cpp")],
        "typed": [],
        "tiger": [EXAMPLES / "tiger/runtime.c"],
    }
    boehm = [f"{ROOT}/benchmarks/languages/boehm.c", "-DGC_THREADS", "-includegc.h"]
    boehm += [include, "-w", "-fuse-ld=lld", "-lgc"]
    rows = []
    for name, jobs in JOBS.items():
        source = EXAMPLES / name / "program.ll"
        rest = [*map(str, runtimes[name]), str(driver), "-flto"]
        builds = {OURS: bench.stillc(name, source, *rest)}
        if name != "dynamic":
            # Boehm must see the frames of generators.
            text = re.sub(r"@(malloc|free)\b", r"@GC_\1", source.read_text())
            plain = bench.directory / f"{name}-boehm.ll"
            plain.write_text(text.replace(' gc "stillpoint"', ""))
            builds["Boehm"] = bench.clang(f"{name}-boehm", plain, *rest, *boehm)
        times = bench.race(
            {
                f"{build}, {threads}": Program([executable, threads, jobs, SIZE])
                for threads in (1, 2)
                for build, executable in builds.items()
            }
        )
        rows += [(name, run, t.wall, t.cpu, t.peak_mib) for run, t in times.items()]
    headers = ["Language", "Collector, threads", "Wall (s)", "CPU (s)", "Peak (MiB)"]
    bench.table(headers, rows)
