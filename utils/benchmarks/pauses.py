"""Pauses

`big_live` keeps many small trees alive while it replaces them, and writes a byte
after every 64. Another process times the gaps between those bytes, so they include
page faults and scheduling as well as collection. Each figure is a median of runs.
`idle_beat.c` shows the machine's own share: it has no heap, and keeps two cores busy
for as long as a run does. The last table has the longest pause, by `stats=1`, that
`big_data.c` sees with many things of one kind; the least of three runs, since the
machine only ever adds to it.
"""

from pathlib import Path

from harness import ROOT, Bench, Program, Timing, Word

SOURCE = ROOT / "benchmarks/ml/big_live.ml"
TREES = 300_000
FIGURES = ["longest", "p99.9"]
SMALL, PEER, LARGE = "Stillpoint", "OCaml", "Stillpoint, ten times the data"
KINDS = "list array copies weak_references ephemerons finalizers handles".split()
COUNTS = [300_000, 3_000_000]


def heartbeats(bench: Bench) -> None:
    listener = bench.clang("heartbeat", ROOT / "benchmarks/sync/heartbeat.c")
    idle = bench.clang("idle_beat", ROOT / "benchmarks/sync/idle_beat.c")
    ours = bench.stillc("big_live", SOURCE)
    theirs = bench.ocamlopt("big_live-ocaml", SOURCE)

    def heard(*command: Word) -> list[Word]:
        pipeline = '"$@" 2>&1 >/dev/null | "$0"'
        return ["bash", "-o", "pipefail", "-c", pipeline, listener, *command]

    def big_live(program: Path, trees: int) -> list[Word]:
        return heard(program, trees, 3 * trees, 64)

    def with_control(
        programs: dict[str, Program], control: str, rounds: int
    ) -> dict[str, Timing]:
        first = next(iter(programs))
        seconds = bench.race({first: programs[first]}, 1, same_output=False)[first].wall
        idler = {control: Program(heard(idle, f"{seconds:.1f}"))}
        return bench.race(programs | idler, rounds, same_output=False)

    timings = with_control(
        {
            SMALL: Program(big_live(ours, TREES)),
            PEER: Program(big_live(theirs, TREES)),
        },
        "No heap at all",
        rounds=9,
    ) | with_control(
        {LARGE: Program(big_live(ours, 10 * TREES))},
        "No heap at all, for as long as that",
        rounds=3,
    )
    gaps = {
        name: [timing.figure(rf"{figure} ([\d.]+)") for figure in FIGURES]
        for name, timing in timings.items()
    }
    bench.table(
        ["Gap (ms)", *FIGURES], [[name, *figures] for name, figures in gaps.items()]
    )
    for figure, small, peer, large in zip(
        FIGURES, gaps[SMALL], gaps[PEER], gaps[LARGE]
    ):
        bench.goal(f"big_live, {figure} gap over OCaml's", small / peer, at_most=0.5)
        bench.goal(
            f"big_live, {figure} gap with ten times the data, over the same of OCaml's",
            large / peer,
            at_most=0.5,
        )


def longest_pauses(bench: Bench) -> None:
    program = bench.stillc("big_data", ROOT / "benchmarks/sync/big_data.c")

    def longest(kind: str, count: int) -> float:
        measured = Program([program, kind, count], {"STILL_OPTIONS": "stats=1"})
        return min(bench.race({kind: measured})[kind].figures(r"pauses: .* max (\S+)"))

    bench.table(
        ["Longest pause (ms)", *(f"{count:,}" for count in COUNTS)],
        [[kind, *(longest(kind, count) for count in COUNTS)] for kind in KINDS],
    )


def run(bench: Bench) -> None:
    heartbeats(bench)
    longest_pauses(bench)
