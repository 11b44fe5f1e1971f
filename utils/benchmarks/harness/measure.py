"""Runs programs in turn, and measures their time and memory."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build"

Word = str | int | Path


class BenchmarkError(Exception):
    """A program failed, or printed the wrong thing."""


@dataclass
class Program:
    command: Sequence[Word]
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: int = 120

    def environment(self) -> dict[str, str]:
        """The caller's, less any settings that would skew a comparison."""
        tuning = ("STILL_OPTIONS", "OCAMLRUNPARAM", "GC_")
        kept = {k: v for k, v in os.environ.items() if not k.startswith(tuning)}
        return {**kept, **self.env}


@dataclass
class Sample:
    wall: float
    cpu: float
    peak_mib: float
    stdout: str
    stderr: str


@dataclass
class Timing:
    """One program's runs. Times are medians, in seconds."""

    samples: list[Sample] = field(default_factory=list)

    @property
    def wall(self) -> float:
        return median(sample.wall for sample in self.samples)

    @property
    def cpu(self) -> float:
        return median(sample.cpu for sample in self.samples)

    @property
    def peak_mib(self) -> float:
        return median(sample.peak_mib for sample in self.samples)

    def figure(self, pattern: str) -> float:
        return median(self.figures(pattern))

    def figures(self, pattern: str) -> list[float]:
        """The number that the pattern's group finds in each run's output."""
        values = []
        for sample in self.samples:
            match = re.search(pattern, sample.stdout + sample.stderr, re.MULTILINE)
            if not match:
                raise BenchmarkError(f"no {pattern!r} in:\n{sample}")
            values.append(float(match[1]))
        return values


def sample(program: Program) -> Sample:
    words = [str(word) for word in program.command]
    with tempfile.TemporaryDirectory() as scratch:
        report, out, err = (Path(scratch, name) for name in ("report", "out", "err"))
        # Files, so that nothing of ours wakes up while the program runs.
        with out.open("w") as stdout, err.open("w") as stderr:
            subprocess.run(
                [BUILD / "libexec/still-measure", report, str(program.timeout), *words],
                env=program.environment(),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                check=True,
            )
        output, errors = (file.read_text(errors="replace") for file in (out, err))
        run = json.loads(report.read_text())
    if run["status"] or run["signal"]:
        raise BenchmarkError(f"{shlex.join(words)} failed: {run}\n{errors[-2000:]}")
    return Sample(run["wall"], run["cpu"], run["peak_bytes"] / 2**20, output, errors)


def interleave(programs: Mapping[str, Program], rounds: int) -> dict[str, Timing]:
    """Runs each program once a round, so that noise falls on all alike."""
    timings = {name: Timing() for name in programs}
    names = list(programs)
    for _ in range(rounds):
        for name in names:
            timings[name].samples.append(sample(programs[name]))
        names.reverse()
    return timings
