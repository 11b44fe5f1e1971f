"""The ML workloads against ocamlopt 5.3

Each program in `benchmarks/ml` is built by `stillc` and by `ocamlopt -O3`, and run
at full size with default settings; the parallel ones use two domains. OCaml also
runs with `OCAMLRUNPARAM=s=4M`, a 32 MiB nursery. Every run's output is checked.
A ratio is OCaml's time over ours, so higher is better.
"""

import csv
from dataclasses import dataclass

from harness import ROOT, Bench, Program, Timing, geometric_mean

WORKLOADS = ROOT / "benchmarks/ml"
DOMAINS = 2
MEMORY_SLACK_MIB = 32


@dataclass
class Result:
    name: str
    ours: Timing
    ocaml: Timing
    tuned: Timing

    @property
    def speedup(self) -> float:
        return self.ocaml.wall / self.ours.wall

    @property
    def cpu_speedup(self) -> float:
        return self.ocaml.cpu / self.ours.cpu

    @property
    def tuned_speedup(self) -> float:
        return self.tuned.wall / self.ours.wall

    @property
    def memory_allowance_used(self) -> float:
        return self.ours.peak_mib / (1.25 * self.ocaml.peak_mib + MEMORY_SLACK_MIB)


def full_arguments(case: dict[str, str]) -> list[str]:
    return case["full"].split() + [str(DOMAINS)] * (case["domains"] == "yes")


def race(bench: Bench, case: dict[str, str]) -> Result:
    name = case["name"]
    source = WORKLOADS / f"{name}.ml"
    arguments = full_arguments(case)
    ours = [str(bench.stillc(name, source)), *arguments]
    theirs = [str(bench.ocamlopt(f"{name}-ocaml", source)), *arguments]
    timings = bench.race(
        {
            "ours": Program(ours),
            "OCaml": Program(theirs),
            "tuned": Program(theirs, env={"OCAMLRUNPARAM": "s=4M"}),
        },
        rounds=2,
        expected=(WORKLOADS / f"expected/{name}.full.txt").read_text(),
    )
    return Result(name, *timings.values())


def run(bench: Bench) -> None:
    with (WORKLOADS / "cases.tsv").open() as cases:
        results = [race(bench, case) for case in csv.DictReader(cases, delimiter="\t")]

    bench.table(
        ["Workload", "Ours (s)", "OCaml (s)", "Wall ratio", "CPU ratio"]
        + ["Ratio to s=4M", "Ours (MiB)", "OCaml (MiB)", "s=4M (MiB)"],
        [
            (r.name, r.ours.wall, r.ocaml.wall, r.speedup, r.cpu_speedup)
            + (r.tuned_speedup, r.ours.peak_mib, r.ocaml.peak_mib, r.tuned.peak_mib)
            for r in results
        ],
    )
    speedup = geometric_mean([r.speedup for r in results])
    cpu_speedup = geometric_mean([r.cpu_speedup for r in results])
    tuned_speedup = geometric_mean([r.tuned_speedup for r in results])
    bench.note(
        f"By geometric mean the ratio is {speedup:.2f} in wall time, {cpu_speedup:.2f}"
        f" in CPU time, and {tuned_speedup:.2f} in wall time against `s=4M`."
    )
    bench.chart(
        "ml",
        "Speed relative to ocamlopt 5.3 (higher is better)",
        {
            r.name: {"OCaml's defaults": r.speedup, "OCaml with s=4M": r.tuned_speedup}
            for r in results
        },
        baseline=1,
        headline=True,
    )

    slowest = min(results, key=lambda r: r.speedup)
    largest = max(results, key=lambda r: r.memory_allowance_used)
    bench.goal(
        f"Speed against ocamlopt, geometric mean of {len(results)} ML programs",
        speedup,
        at_least=2,
        headline=True,
    )
    bench.goal(
        f"Speed against ocamlopt, worst program ({slowest.name})",
        slowest.speedup,
        at_least=1,
        headline=True,
    )
    bench.goal(
        f"Peak memory over 1.25x OCaml's + 32 MiB, worst program ({largest.name})",
        largest.memory_allowance_used,
        at_most=1,
        headline=True,
    )
