"""Runs benchmark sections, and prints their figures beside their targets."""

import argparse
import importlib
import inspect
import json
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path

from .bench import Bench
from .measure import BUILD, ROOT
from .publish import publish
from .report import Report, goal_table


def section_names() -> list[str]:
    """The comparison with OCaml leads the page."""
    names = [file.stem for file in (ROOT / "utils/benchmarks").glob("[a-z]*.py")]
    return sorted(names, key=lambda name: (name != "ml", name))


def saved_report(name: str) -> Path:
    return BUILD / "bench" / name / "report.json"


def run_section(name: str, rounds: int | None, rebuilds: bool) -> None:
    saved = saved_report(name)
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.unlink(missing_ok=True)
    section = importlib.import_module(name)
    title, _, method = (inspect.getdoc(section) or name).partition("\n")
    report = Report(title.rstrip("."), method.strip())
    print(f"## {report.title} ({name})\n", flush=True)
    start = time.monotonic()
    section.run(Bench(saved.parent, report, rounds, rebuilds))
    if report.goals:
        print(goal_table(report.goals))
    print(f"\n({time.monotonic() - start:.0f} s)\n", flush=True)
    saved.write_text(json.dumps(asdict(report)))


def main() -> int:
    names = section_names()
    parser = argparse.ArgumentParser(prog="utils/bench", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"{', '.join(names)} (default: all)",
    )
    parser.add_argument("--rounds", type=int, help="run each program this often")
    parser.add_argument(
        "--no-build", action="store_true", help="reuse the last run's executables"
    )
    parser.add_argument(
        "--write",
        action="store_true",
        help="write each section's latest figures to the docs and the README",
    )
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(names):
        parser.error(f"no section '{name}': choose from {', '.join(names)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    failed = []
    for name in arguments.sections or names:
        try:
            run_section(name, arguments.rounds, not arguments.no_build)
        except Exception:
            traceback.print_exc()
            failed.append(name)
    if arguments.write:
        missing = [name for name in names if not saved_report(name).exists()]
        if missing:
            sys.exit(f"nothing written; first run: utils/bench {' '.join(missing)}")
        publish({n: Report(**json.loads(saved_report(n).read_text())) for n in names})
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
