"""Pauses

`big_live` keeps many small trees alive while it replaces them, and writes a byte
after every 64. Another process times the gaps between those bytes, so they include
page faults and scheduling as well as collection. Each figure is a median of runs.
The last row is the machine's own share: `idle_beat.c` has no heap, and keeps two
cores busy for as long as the large run does.
"""

from pathlib import Path

from harness import ROOT, Bench, Program, Word

SOURCE = ROOT / "benchmarks/ml/big_live.ml"
TREES = 300_000
FIGURES = ["longest", "p99.9"]
SMALL, PEER, LARGE = "Stillpoint", "OCaml", "Stillpoint, ten times the data"


def run(bench: Bench) -> None:
    listener = bench.clang("heartbeat", ROOT / "benchmarks/sync/heartbeat.c")
    idle = bench.clang("idle_beat", ROOT / "benchmarks/sync/idle_beat.c")
    ours = bench.stillc("big_live", SOURCE)
    theirs = bench.ocamlopt("big_live-ocaml", SOURCE)

    def heard(*command: Word) -> list[Word]:
        pipeline = '"$@" 2>&1 >/dev/null | "$0"'
        return ["bash", "-o", "pipefail", "-c", pipeline, listener, *command]

    def big_live(program: Path, trees: int) -> list[Word]:
        return heard(program, trees, 3 * trees, 64)

    timings = bench.race(
        {
            SMALL: Program(big_live(ours, TREES)),
            PEER: Program(big_live(theirs, TREES)),
        },
        rounds=5,
        same_output=False,
    ) | bench.race({LARGE: Program(big_live(ours, 10 * TREES))}, same_output=False)
    control = Program(heard(idle, round(timings[LARGE].wall)))
    timings |= bench.race({"No heap at all": control}, same_output=False)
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
