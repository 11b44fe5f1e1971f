"""Stopping the world, and barriers

`stw_round_trip` forces minor collections while other domains compute, and
`stw_storm` splits short-lived allocation among domains. `barriers.cpp` times one
round of a barrier on the runtime's spin-then-futex wait and on two other ways to
wait. `deep_scan.ml` times a walk of a whole stack: ours in a major collection,
since a minor one skips unchanged frames, and OCaml's in a minor one.
"""

import shutil

from harness import BUILD, ROOT, Bench, Program

WAITS = ["spin then futex", "condition variable", "sleep with back-off"]
WINDOWS = "x86_64-w64-windows-gnu"
ROUND_TRIPS = 500_000
STORM_TASKS = 1_000_000


def against_ocaml(bench: Bench) -> None:
    def race(name: str, *arguments: int, rounds: int = 3) -> tuple[float, float]:
        source = ROOT / f"benchmarks/ml/{name}.ml"
        if name not in built:
            built[name] = [
                str(bench.stillc(name, source)),
                str(bench.ocamlopt(f"{name}-ocaml", source)),
            ]
        ours, theirs = bench.race(
            {program: Program([program, *arguments]) for program in built[name]}, rounds
        ).values()
        rows.append([" ".join(map(str, [name, *arguments])), ours.wall, theirs.wall])
        return ours.wall, theirs.wall

    built: dict[str, list[str]] = {}
    rows: list[list[str | float]] = []
    ours, theirs = race("stw_round_trip", ROUND_TRIPS, 2)
    bench.goal(
        f"Stop, collect and restart two threads ({ours / ROUND_TRIPS * 1e6:.2f} µs):"
        " time against OCaml",
        ours / theirs,
        at_most=1,
    )
    ours, theirs = race("stw_round_trip", 200, 8, rounds=1)
    bench.goal("stw_round_trip, 8 domains: speed", theirs / ours, at_least=10)
    race("stw_storm", STORM_TASKS, 2)
    ours, theirs = race("stw_storm", STORM_TASKS, 16, rounds=1)
    bench.goal("stw_storm, 16 domains: speed", theirs / ours, at_least=10)
    storm = built["stw_storm"][0]
    few, many = bench.race(
        {f"{count} domains": Program([storm, STORM_TASKS, count]) for count in (2, 16)},
        rounds=15,
    ).values()
    bench.goal(
        "stw_storm: our time on 16 domains over 2", many.wall / few.wall, at_most=1.2
    )
    bench.table(["Program", "Ours (s)", "OCaml (s)"], rows)


def stack_walk(bench: Bench) -> None:
    source = ROOT / "benchmarks/sync/deep_scan.ml"
    builds = {
        "major": bench.stillc("scan", source),
        "minor": bench.ocamlopt("scan-ocaml", source),
    }
    for sites, label in ("one", "one call site"), ("three", "three call sites in turn"):
        programs = {
            collection: Program([build, 100_000, 200, collection, sites])
            for collection, build in builds.items()
        }
        ours, theirs = (
            timing.figure(r"([\d.]+) ns")
            for timing in bench.race(programs, rounds=5, same_output=False).values()
        )
        bench.goal(
            f"A frame walked, {label} ({ours:.1f} ns): time over OCaml's",
            ours / theirs,
            at_most=0.5,
        )


def barriers(bench: Bench) -> None:
    source = [f"-I{ROOT}/runtime", f"-I{ROOT}/lib"]
    source.append(f"{ROOT}/benchmarks/sync/barriers.cpp")
    commands = {
        "Linux": [str(bench.clang("barriers", *source, BUILD / "lib/libstillpoint.a"))]
    }
    runtime = BUILD / f"lib/stillpoint/{WINDOWS}/libstillpoint.a"
    if runtime.exists() and shutil.which("wine"):
        flags = [f"--target={WINDOWS}", "-fuse-ld=lld", "-static", "-lsynchronization"]
        program = bench.clang("barriers.exe", *source, runtime, *flags)
        commands["Wine"] = ["wine", str(program)]
    wine = {"WINEPREFIX": str(BUILD / "wine"), "WINEDEBUG": "-all"}
    timings = bench.race(
        {
            f"{system}, {threads} threads": Program([*command, threads], wine)
            for system, command in commands.items()
            for threads in (2, 8, 64)
        },
        rounds=1,
        same_output=False,
    )
    bench.table(
        ["One round of a barrier (µs)", *WAITS],
        [
            [name, *(timing.figure(rf"{wait}: ([\d.]+)") for wait in WAITS)]
            for name, timing in timings.items()
        ],
    )


def run(bench: Bench) -> None:
    against_ocaml(bench)
    stack_walk(bench)
    barriers(bench)
