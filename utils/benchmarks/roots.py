"""Ways of finding roots.

Each ML workload is built with each `--roots` mode and run at full size; every run's
output is checked. A ratio is that mode's time over `stackmap`'s.
"""

import csv
import re

from harness import ROOT, Bench, Cell, Program, geometric_mean
from ml import WORKLOADS, full_arguments

TABLE = (ROOT / "include/stillpoint/abi/RootModes.def").read_text()
# The default, with which the others are compared, comes first.
MODES = re.findall(r'^STILL_ROOT_MODE\([^"]*"([^"]+)"', TABLE, re.MULTILINE)
TARGETS = {"gcroot": 1.05, "shadow": 1.15, "conservative": 2}


def run(bench: Bench) -> None:
    rows: list[list[Cell]] = []
    ratios: dict[str, list[float]] = {mode: [] for mode in MODES[1:]}
    memory: dict[str, list[float]] = {mode: [] for mode in MODES[1:]}
    with (WORKLOADS / "cases.tsv").open() as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    for case in cases:
        name = case["name"]
        source = WORKLOADS / f"{name}.ml"
        builds = {m: bench.stillc(f"{name}-{m}", f"--roots={m}", source) for m in MODES}
        times = bench.race(
            {m: Program([file, *full_arguments(case)]) for m, file in builds.items()},
            expected=(WORKLOADS / f"expected/{name}.full.txt").read_text(),
        )
        ours = times[MODES[0]]
        for mode in ratios:
            ratios[mode].append(times[mode].wall / ours.wall)
            memory[mode].append(times[mode].peak_mib / ours.peak_mib)
        rows.append([name, ours.wall, *(each[-1] for each in ratios.values())])
    means = {mode: geometric_mean(each) for mode, each in ratios.items()}
    rows.append(["Geometric mean", "", *means.values()])
    rows.append(["The same, of peak memory", "", *map(geometric_mean, memory.values())])
    bench.table(["Workload", f"{MODES[0]} (s)", *MODES[1:]], rows)
    bench.chart(
        "roots",
        "Run time relative to stack maps (lower is better)",
        {mode: {"geometric mean": means.get(mode, 1)} for mode in MODES},
        baseline=1,
    )
    for mode, target in TARGETS.items():
        what = f"Speed against `{mode}` roots"
        bench.goal(what, means[mode], at_least=target, headline=mode != "gcroot")
