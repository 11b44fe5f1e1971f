"""A bytecode VM.

[Tern](../examples/vm) is built from one source by the same clang at -O2, with each
representation of values, and runs the scripts in `benchmarks/vm`. With no
collector it calls `calloc` and never frees. Boehm is Debian's build as it comes.
`-flto`, for both sides, removes the tests on calls between files. Times are
CPU seconds, on all threads, and each goal is a geometric mean.
"""

from pathlib import Path

from harness import ROOT, Bench, Program, Timing, geometric_mean

REPRESENTATIONS = {"tagged union": "-UNAN_BOX", "NaN box": "-DNAN_BOX"}
NOT_ALLOCATING = ["calls", "mandelbrot", "sieve", "fields"]
ALLOCATING = ["trees", "closures", "strings"]
OURS, NONE, BOEHM = "Stillpoint", "No collector", "Boehm"


def build(bench: Bench, collector: str, *flags: str) -> Path:
    name = "".join([collector.split()[0], *flags])
    sources = sorted((ROOT / "examples/vm").glob("*.c"))
    if collector == OURS:
        return bench.stillc(name, "-O2", *flags, *sources)
    choice = ["-DBOEHM", "-lgc"] if collector == BOEHM else ["-DNO_COLLECTOR"]
    return bench.clang(name, "-fuse-ld=lld", *flags, *sources, *choice, "-lm")


def race(bench: Bench, builds: list[Path], script: str) -> list[Timing]:
    path = ROOT / f"benchmarks/vm/{script}.tern"
    programs = {each.name: Program([each, path]) for each in builds}
    return list(bench.race(programs, rounds=5).values())


def not_allocating(bench: Bench) -> None:
    rows = []
    for values, define in REPRESENTATIONS.items():
        for label, flags in (values, [define]), (f"{values}, LTO", [define, "-flto"]):
            builds = [build(bench, collector, *flags) for collector in (OURS, NONE)]
            costs = []
            for script in NOT_ALLOCATING:
                ours, none = race(bench, builds, script)
                costs.append(ours.cpu / none.cpu)
                rows.append((script, label, ours.cpu, none.cpu, costs[-1]))
            bench.goal(
                f"VM, {label}, not allocating: time against no collector",
                geometric_mean(costs),
                at_most=1.05,
            )
    bench.table(["Script", "Values", f"{OURS} (s)", f"{NONE} (s)", "Ratio"], rows)


def allocating(bench: Bench) -> None:
    rows: list[list[str | float]] = []
    collectors = OURS, NONE, BOEHM
    for values, define in REPRESENTATIONS.items():
        builds = [build(bench, collector, define) for collector in collectors]
        speeds = []
        for script in ALLOCATING:
            times = race(bench, builds, script)
            speeds.append(times[-1].cpu / times[0].cpu)
            figures = [t.cpu for t in times] + [t.peak_mib for t in times]
            rows.append([script, values, *figures])
        bench.goal(
            f"VM, {values}, allocating: speed against Boehm",
            geometric_mean(speeds),
            at_least=2,
        )
    columns = [f"{name} ({unit})" for unit in ("s", "MiB") for name in collectors]
    bench.table(["Script", "Values", *columns], rows)


def run(bench: Bench) -> None:
    not_allocating(bench)
    allocating(bench)
