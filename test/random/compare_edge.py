"""Checks that edge_programs.py's programs print the same as with no collector.

A batch of seeds becomes one executable for each build, and each program runs in
a process of its own. The files of each one that fails are kept by themselves.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from compare import ROOT, Failure, run
from edge_programs import FILES, INPUTS, write_files

BUILDS = {
    "O0": ["-O0"],
    "O1": ["-O1"],
    "O2": ["-O2"],
    "O3": ["-O3"],
    "lto": ["-O2", "-flto"],
    "thin": ["-O2", "-flto=thin"],
}
SETTINGS = ["nursery=256k", "stress=1:verify=1"]
QUIETLY = ["-w", "-fno-crash-diagnostics"]


class Builder:
    """Builds batches one way, and what they have in common only once."""

    def __init__(self, directory, compiler, *libraries):
        directory.mkdir()
        self.directory = directory
        self.compiler = [*compiler, *QUIETLY, f"-I{INPUTS}"]
        self.header = directory / "edge-cxx.pch"
        native = directory / "native.o"
        run("clang", "-O1", "-c", INPUTS / "edge-native.c", "-o", native)
        run(*self.compiler, "-c", "-xc++-header", "-fpch-instantiate-templates",
            INPUTS / "edge-cxx.h", "-o", self.header)  # fmt: skip
        self.shared = [native, self.compile(INPUTS / "edge-far.c"), *libraries]

    def compile(self, source):
        output = self.directory / f"{source.stem}.o"
        header = ["-Xclang", "-include-pch", "-Xclang", self.header]
        flags = header if source.suffix == ".cpp" else []
        run(*self.compiler, *flags, "-c", source, "-o", output)
        return output

    def build(self, sources):
        objects = [self.compile(sources / file) for file in FILES]
        run(*self.compiler, *objects, *self.shared, "-o", self.directory / "batch")
        return self.directory / "batch"


def fault(executable, seed, settings, expected):
    """Why the program is wrong, or None."""
    # Under stress each allocation collects. Otherwise these fill most of a nursery.
    garbage = 2 if "stress" in settings else 6000
    try:
        found = run(executable, seed, garbage, STILL_OPTIONS=settings)
    except Failure as failure:
        return str(failure).strip()
    return None if found == expected else "prints another sum than the other build"


def check_batch(options, oracle, builders, seeds, directory, caught):
    """Returns the seeds that fail, and counts in `caught` those that should."""
    write_files(seeds, options.size, directory)
    executable = oracle.build(directory)
    expected = {seed: run(executable, seed, 0) for seed in seeds}
    failed = set()
    for name, builder in builders.items():
        try:
            executable = builder.build(directory)
        except Failure as failure:
            print(f"seeds {seeds[0]} to {seeds[-1]}, {name}: {failure}", flush=True)
            failed.update(seeds)
            continue
        for seed in seeds:
            for settings in options.settings or SETTINGS:
                if reason := fault(executable, seed, settings, expected[seed]):
                    kept = options.keep / str(seed)
                    kept.mkdir(parents=True, exist_ok=True)
                    write_files([seed], options.size, kept)
                    print(f"{kept}, {name}, {settings}: {reason}", flush=True)
                    failed.add(seed)
            for settings in options.broken:
                if fault(executable, seed, settings, expected[seed]):
                    caught[settings].add(seed)
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/check")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=250, help="programs in a batch")
    parser.add_argument("--size", type=int, default=8, help="the most constructs")
    parser.add_argument(
        "--builds", nargs="+", choices=BUILDS, default=["O0", "O2", "lto"]
    )
    parser.add_argument("--settings", nargs="+", help=f"default: {' '.join(SETTINGS)}")
    parser.add_argument(
        "--broken", nargs="+", default=[], help="settings under which some must fail"
    )
    parser.add_argument("--keep", type=Path, default=ROOT / "build/edge-failures")
    options = parser.parse_args()
    failed, caught = set(), {settings: set() for settings in options.broken}
    seeds = range(options.first, options.first + options.count)
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        oracle = Builder(
            directory / "oracle",
            ["clang", "-DNEVER_COLLECT", f"-I{ROOT}/include", "-fuse-ld=lld"],
            options.build / "lib/librandom-never-collect.a",
            "-lstdc++",
        )
        stillc = options.build / "bin/stillc"
        builders = {
            name: Builder(directory / name, [stillc, *BUILDS[name]])
            for name in options.builds
        }
        for done in range(0, len(seeds), options.batch):
            batch = seeds[done : done + options.batch]
            failed |= check_batch(options, oracle, builders, batch, directory, caught)
            print(f"{done + len(batch)} programs, {len(failed)} failing", flush=True)
    for settings, wrong in caught.items():
        print(f"{len(wrong)} fail with {settings}")
    return bool(failed) or not all(caught.values())


if __name__ == "__main__":
    sys.exit(main())
