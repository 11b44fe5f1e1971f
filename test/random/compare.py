"""Checks that random programs print the same under stress as with no collector.

A batch of seeds becomes one module and one process. When a batch fails, its
programs are tried alone, and the source of each that still fails is kept.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import c_programs
import ir_programs

ROOT = Path(__file__).resolve().parents[2]
DIALECTS = [(ir_programs, variant) for variant in ir_programs.VARIANTS]
DIALECTS.insert(1, (c_programs, None))


class Failure(Exception):
    pass


def run(*command, **environment):
    try:
        result = subprocess.run(
            list(map(str, command)),
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{command[0]} hangs") from None
    if result.returncode != 0:
        name = Path(command[0]).name
        raise Failure(f"{name} exits with {result.returncode}: {result.stderr[:600]}")
    return set(result.stdout.splitlines())


def compare(options, dialect, text, levels, directory):
    """Returns the first level at which `text` goes wrong and why, or None."""
    source, program = directory / f"batch{dialect.SUFFIX}", directory / "batch"
    libraries = options.build / "lib"
    harness = libraries / "librandom-harness.a"
    source.write_text(dialect.without_collection(text))
    run("clang", "-w", f"-I{ROOT}/include", "-fuse-ld=lld", source, harness,
        libraries / "librandom-never-collect.a", "-lstdc++", "-o", program)  # fmt: skip
    expected = run(program)
    source.write_text(text)
    for level in levels:
        try:
            stillc = options.build / "bin/stillc"
            run(
                stillc,
                f"-O{level}",
                "-w",
                *options.flags,
                source,
                harness,
                "-o",
                program,
            )
            found = run(program, STILL_OPTIONS=options.settings)
        except Failure as failure:
            return level, str(failure)
        if found != expected:
            return level, f"prints {min(found ^ expected)}, unlike the other build"
    return None


def failures_in(options, seeds, levels, directory):
    """Halves a failing batch until one program, or the mix, is to blame."""
    dialect, variant = DIALECTS[seeds[0] // options.batch % len(DIALECTS)]
    text = dialect.module(seeds, variant, options.size)
    failure = compare(options, dialect, text, levels, directory)
    if not failure:
        return
    level, reason = failure
    middle, blamed = len(seeds) // 2, False
    for half in (seeds[:middle], seeds[middle:]) if middle else ():
        for report in failures_in(options, half, level, directory):
            blamed = True
            yield report
        if blamed:
            return
    options.keep.mkdir(parents=True, exist_ok=True)
    kept = options.keep / f"{seeds[0]}-{len(seeds)}{dialect.SUFFIX}"
    kept.write_text(text)
    yield f"{kept} at -O{level}: {reason}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/check")
    parser.add_argument("--first", type=int, default=0, help="the first batch")
    parser.add_argument("--batches", type=int, default=len(DIALECTS))
    parser.add_argument("--batch", type=int, default=50, help="programs in a batch")
    parser.add_argument("--size", type=int, default=25, help="constructs in a program")
    parser.add_argument("--levels", default="0123")
    parser.add_argument("--settings", default="stress=1:verify=1")
    parser.add_argument("--keep", type=Path, default=ROOT / "build/random-failures")
    parser.add_argument("flags", nargs="*", help="for stillc, after --")
    options = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as directory:
        for batch in range(options.first, options.first + options.batches):
            seeds = range(batch * options.batch, (batch + 1) * options.batch)
            for report in failures_in(options, seeds, options.levels, Path(directory)):
                print(report, flush=True)
                failed += 1
    print(f"{options.batches * options.batch} programs, {failed} failing batches")
    return failed != 0


if __name__ == "__main__":
    sys.exit(main())
