"""C against Boehm's collector.

The programs in `benchmarks/c` are built from the same source by the same clang
at -O2. Boehm is Debian's build, with thread-local allocation and parallel
marking. It runs as it comes, and with interior pointers off, which shrinks its
objects; each ratio is to whichever of the two was faster. By default a program
with one thread collects on the second core too; `workers=1` shows it without.
The second table has the smaller programs of `kinds.c`, each on one thread.
"""

from pathlib import Path

from harness import ROOT, Bench, Program, geometric_mean

WORKLOADS = {"binary_trees": 19, "graph": 3_000_000}
KINDS = [
    "interpreter",
    "persistent_set",
    "concatenation",
    "queue",
    "buffer_pool",
    "growing_vectors",
    "lru_cache",
]
PEERS = {"Boehm": "-DBOEHM_INTERIOR=1", "Boehm, no interior": "-DBOEHM_INTERIOR=0"}
OURS = "Stillpoint"
ONE_CORE = {"STILL_OPTIONS": "workers=1:background=0"}


def build_each_way(bench: Bench, name: str) -> dict[str, Path]:
    source = ROOT / f"benchmarks/c/{name}.c"
    builds = {OURS: bench.stillc(name, source)}
    for index, (peer, define) in enumerate(PEERS.items()):
        flags = ["-DBOEHM", define, "-lgc"]
        builds[peer] = bench.clang(f"{name}-boehm{index}", source, *flags)
    return builds


def other_kinds(bench: Bench) -> None:
    builds = build_each_way(bench, "kinds")
    rows = []
    for kind in KINDS:
        ours, *peers = bench.race(
            {build: Program([path, kind]) for build, path in builds.items()}
        ).values()
        best = min(peers, key=lambda timing: timing.wall)
        ratio = best.wall / ours.wall
        rows.append((kind, ratio, ours.wall, best.wall, ours.peak_mib, best.peak_mib))
    bench.table(
        ["Kind", "Speed", "Ours (s)", "Boehm (s)", "Ours (MiB)", "Boehm (MiB)"], rows
    )
    worst, ratio, *_ = min(rows, key=lambda row: row[1])
    bench.goal(
        f"C, {len(KINDS)} other kinds of program: speed against Boehm, geometric mean",
        geometric_mean(row[1] for row in rows),
        at_least=2,
        headline=True,
    )
    bench.goal(f"The worst of those ({worst})", ratio, at_least=1, headline=True)


def run(bench: Bench) -> None:
    rows = []
    seconds = {}
    for name, size in WORKLOADS.items():
        builds = build_each_way(bench, name)
        programs = {
            f"{build}/{threads}": Program([executable, size, threads])
            for threads in (1, 2)
            for build, executable in builds.items()
        }
        programs["alone"] = Program([builds[OURS], size, 1], env=ONE_CORE)
        times = bench.race(programs)
        for threads, label in (1, f"{name}, 1 thread"), (2, f"{name}, 2 threads"):
            of = {build: times[f"{build}/{threads}"] for build in builds}
            seconds[label] = {build: timing.wall for build, timing in of.items()}
            rows += [(label, b, t.wall, t.cpu, t.peak_mib) for b, t in of.items()]
            best = min((of[peer] for peer in PEERS), key=lambda timing: timing.wall)
            bench.goal(
                f"C {label}: speed against Boehm",
                best.wall / of[OURS].wall,
                at_least=4,
                headline=threads == 1,
            )
            bench.goal(
                f"C {label}: memory against Boehm",
                of[OURS].peak_mib / best.peak_mib,
                at_most=1,
                headline=threads == 1,
            )
        alone = times["alone"]
        label = f"{name}, 1 thread, `workers=1`"
        rows.append((label, OURS, alone.wall, alone.cpu, alone.peak_mib))
        scaling = times[f"{OURS}/1"].wall / times[f"{OURS}/2"].wall
        bench.goal(f"C {name}: two threads against one", scaling, at_least=1.7)
    bench.table(["Workload", "Collector", "Wall (s)", "CPU (s)", "Peak (MiB)"], rows)
    bench.chart("boehm", "C on two collectors: seconds, shorter is better", seconds)
    other_kinds(bench)
