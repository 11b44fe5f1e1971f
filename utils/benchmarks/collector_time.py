"""Time in the collector

`perf` samples each ML workload once, on all its threads, and the samples that fall
in the collector's and the write barrier's functions are added up. That includes
spinning and our background marking. It leaves out the kernel, and the few
instructions of allocation and barrier that are inline.
"""

import csv
import re
from pathlib import Path

from harness import ROOT, Bench, geometric_mean

WORKLOADS = ROOT / "benchmarks/ml"
SAMPLES_PER_SECOND = 5000
OURS = r"stillpoint::(?!ml::)|still_(refill|poll|log|on_(refill|poll|log)|alloc|copy)"
OCAML = (
    r"^(caml_)?(oldify|mark|do_some_marking|sweep|pool_|large_alloc|shared_|darken"
    r"|modify|initialize|alloc_shr|alloc_small|scan_stack|scan_native|empty_minor"
    r"|major_|minor_|do_roots|do_local|do_opportunistic|find_frame|next_frame|stw_"
    r"|try_update|call_gc|garbage_collection|plat_(barrier|latch|spin)|global_barrier"
    r"|try_run_on_all|handle_(incoming|gc)|poll_gc|write_barrier|spin_on|get_header)"
)


def milliseconds(bench: Bench, functions: str, *command: str | Path) -> float:
    record = ["perf", "record", "-q", "-e", "cpu-clock", "-F", str(SAMPLES_PER_SECOND)]
    bench.call(*record, "-o", "perf.data", "--", *command)
    symbols = bench.call("perf", "script", "-i", "perf.data", "-F", "ip,sym")
    names = [line.split(maxsplit=1)[-1] for line in symbols.splitlines()]
    samples = sum(bool(re.search(functions, name)) for name in names)
    return max(samples, 1) * 1000 / SAMPLES_PER_SECOND


def run(bench: Bench) -> None:
    rows = []
    with (WORKLOADS / "cases.tsv").open() as cases:
        for case in csv.DictReader(cases, delimiter="\t"):
            name = case["name"]
            source = WORKLOADS / f"{name}.ml"
            arguments = case["full"].split() + ["2"] * (case["domains"] == "yes")
            ours = milliseconds(bench, OURS, bench.stillc(name, source), *arguments)
            peer = bench.ocamlopt(f"{name}-ocaml", source)
            theirs = milliseconds(bench, OCAML, peer, *arguments)
            rows.append((name, ours, theirs, ours / theirs))
    bench.table(["Workload", "Ours (ms)", "OCaml (ms)", "Ratio"], rows)
    bench.goal(
        "Time in the collector and barrier over OCaml's, geometric mean",
        geometric_mean([ratio for *_, ratio in rows]),
        at_most=0.5,
    )
