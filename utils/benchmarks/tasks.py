"""Tasks

The C programs in `benchmarks/tasks` run under each scheduler on two workers, and
under the default on one. Every run must print the same. oneTBB's programs are
built by the same clang. Our wavefront makes its graph as it runs, so oneTBB's is
shown both whole and without the time that it takes to build its graph.
"""

from harness import ROOT, Bench, Program

SOURCES = ROOT / "benchmarks/tasks"
SCHEDULERS = ["steal", "pool", "threads"]
COARSE = {"mandelbrot": 800, "primes": 3000, "nbody": 10000, "cholesky": 24}
FINE = {"ring": 10000, "tree": 15}
PEERED = {"fib": 32, "wavefront": 1000}


def run(bench: Bench) -> None:
    tasks = bench.stillc("tasks", *sorted(SOURCES.glob("*.c")))
    onetbb = bench.clang("onetbb", SOURCES / "onetbb.cpp", "-ltbb")

    def ours(name: str, size: int, options: str) -> Program:
        return Program([tasks, name, size], env={"STILL_OPTIONS": options})

    rows: list[list[str | float]] = []
    for name, size in (COARSE | FINE).items():
        settings = ["workers=1"] + [f"scheduler={s}:workers=2" for s in SCHEDULERS]
        timings = bench.race({each: ours(name, size, each) for each in settings})
        seconds = [timing.wall for timing in timings.values()]
        rows.append([f"{name} {size}", *seconds])
        if name in COARSE:
            scaling = seconds[0] / seconds[1]
            bench.goal(f"Tasks, {name}: two workers against one", scaling, at_least=1.8)
    bench.table(["Seconds", "steal, one worker", *SCHEDULERS], rows)

    rows = []
    for name, size in PEERED.items():
        mine, theirs = bench.race(
            {
                "ours": ours(name, size, "workers=2"),
                "oneTBB": Program([onetbb, name, size, 2]),
            }
        ).values()
        rows.append([f"{name} {size}", mine.wall, theirs.wall])
        speed = theirs.wall / mine.wall
        bench.goal(f"Tasks, {name}: speed against oneTBB", speed, at_least=2)
        if name == "wavefront":
            running = theirs.figure(r"ran in ([\d.]+) s")
            rows.append(["the same, oneTBB's graph built already", mine.wall, running])
    bench.table(["Seconds on two workers", "Stillpoint", "oneTBB"], rows)
