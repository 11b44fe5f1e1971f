"""Runs clang-tidy on all the C++, a whole target at a time in a unity build."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def sources_of(unit: Path) -> set[Path]:
    """The unit, and the files that it includes if it is a unity file."""
    included = re.findall(r'#include "(/.*\.cpp)"', unit.read_text())
    return {unit, *(Path(name).resolve() for name in included)}


def tidy(arguments: list[str]) -> bool:
    run = subprocess.run(
        ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", *arguments],
        capture_output=True,
        text=True,
    )
    if run.returncode != 0:
        print(run.stdout + run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    build, pattern = sys.argv[1:]
    database = json.loads(Path(build, "compile_commands.json").read_text())
    files = {Path(entry["file"]) for entry in database}
    units = {
        unit: sources_of(unit)
        for unit in files
        if unit.suffix in (".cpp", ".cxx") and unit.exists()
    }
    tracked = subprocess.check_output(["git", "ls-files", "*.cpp"], cwd=ROOT, text=True)
    # These are built by the tests and benchmarks that use them.
    loose = {ROOT / name for name in tracked.splitlines()}.difference(*units.values())
    flags = ["-std=c++20", "-isystem/usr/lib/llvm-22/include"]
    flags += [f"-I{ROOT / name}" for name in ("include", "lib", "runtime", ".")]

    largest_first = sorted(units, key=lambda unit: -len(units[unit]))
    jobs = [[str(unit), "-p", build] for unit in largest_first]
    for file in sorted(loose):
        target = ["--target=x86_64-w64-windows-gnu"] * (file.stem == "Windows")
        jobs.append([str(file), "--", *flags, *target])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(tidy, [j for j in jobs if re.search(pattern, j[0])]))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
