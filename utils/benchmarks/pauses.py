"""Pauses

`big_live` keeps many small trees alive while it replaces them, and writes a byte
after every 64. Another process times the gaps between those bytes, so they include
page faults and scheduling as well as collection. Each figure is a median of runs.
"""

from pathlib import Path

from harness import ROOT, Bench, Program

SOURCE = ROOT / "benchmarks/ml/big_live.ml"
TREES = 300_000
FIGURES = ["longest", "p99.9"]


def run(bench: Bench) -> None:
    listener = bench.clang("heartbeat", ROOT / "benchmarks/sync/heartbeat.c")

    def listen(program: Path, trees: int) -> Program:
        pipeline = '"$0" "$1" "$2" 64 2>&1 >/dev/null | "$3"'
        shell = ["bash", "-o", "pipefail", "-c", pipeline]
        return Program([*shell, program, trees, 3 * trees, listener])

    ours = bench.stillc("big_live", SOURCE)
    timings = bench.race(
        {
            "Stillpoint": listen(ours, TREES),
            "OCaml": listen(bench.ocamlopt("big_live-ocaml", SOURCE), TREES),
        },
        rounds=3,
        same_output=False,
    ) | bench.race(
        {"Stillpoint, ten times the data": listen(ours, 10 * TREES)},
        rounds=3,
        same_output=False,
    )
    gaps = {
        name: [timing.figure(rf"{figure} ([\d.]+)") for figure in FIGURES]
        for name, timing in timings.items()
    }
    bench.table(
        ["Gap (ms)", *FIGURES], [[name, *figures] for name, figures in gaps.items()]
    )
    for figure, small, peer, large in zip(FIGURES, *gaps.values()):
        bench.goal(f"big_live, {figure} gap over OCaml's", small / peer, at_most=0.5)
        bench.goal(
            f"big_live, {figure} gap with ten times the data, over the same of OCaml's",
            large / peer,
            at_most=0.5,
        )
