"""check_workloads.py [--full] [--only REGEX] SCRATCH STILLC... -- RUNNER...

Builds the programs of benchmarks/ml with the STILLC command, and compares what
they print under RUNNER with what ocamlopt's build printed. Each runs at small size
on 1, 2 and 16 domains, by default and with a tiny nursery and the verifier; with
--full, at full size too.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parents[3] / "benchmarks/ml"


def runs(case, full):
    settings = [("small", ""), ("small", "nursery=64k:verify=1")]
    for size, options in settings + [("full", "")] * full:
        expected = (WORKLOADS / f"expected/{case['name']}.{size}.txt").read_text()
        for domains in ["1", "2", "16"] if case["domains"] == "yes" else [""]:
            yield f"{case[size]} {domains}".split(), options, expected


def main():
    split = sys.argv.index("--")
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--only", default="")
    parser.add_argument("scratch", type=Path)
    parser.add_argument("stillc", nargs=argparse.REMAINDER)
    args, runner = parser.parse_args(sys.argv[1:split]), sys.argv[split:][1:]
    args.scratch.mkdir(parents=True, exist_ok=True)

    passed = failed = 0
    for case in csv.DictReader((WORKLOADS / "cases.tsv").open(), delimiter="\t"):
        name = case["name"]
        if not re.search(args.only, name):
            continue
        program = args.scratch / f"{name}.exe"
        source = WORKLOADS / f"{name}.ml"
        subprocess.run([*args.stillc, source, "-o", program], check=True)
        for arguments, options, expected in runs(case, args.full):
            run = subprocess.run(
                [*runner, program, *arguments],
                env={**os.environ, "STILL_OPTIONS": options},
                capture_output=True,
                text=True,
                errors="replace",
            )
            if run.returncode == 0 and run.stdout == expected:
                passed += 1
            else:
                failed += 1
                print(f"{name} {arguments} {options}: status {run.returncode}")
                print(run.stdout[:500], run.stderr[:2000], flush=True)
    print(f"{passed} runs passed, {failed} failed")
    sys.exit(failed > 0 or passed == 0)


main()
