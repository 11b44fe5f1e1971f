"""Runs programs in turn, and measures their time and memory."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

Word = str | int | Path


class BenchmarkError(Exception):
    """A program failed, or printed the wrong thing."""


@dataclass
class Program:
    command: Sequence[Word]
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 120

    def words(self) -> list[str]:
        return [str(word) for word in self.command]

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
        """The median of the number that the pattern's group finds in the output."""
        values = []
        for sample in self.samples:
            match = re.search(pattern, sample.stdout + sample.stderr, re.MULTILINE)
            if not match:
                raise BenchmarkError(f"no {pattern!r} in:\n{sample}")
            values.append(float(match[1]))
        return median(values)


def sample(program: Program) -> Sample:
    with tempfile.TemporaryDirectory() as scratch:
        peak, out, err = (Path(scratch, name) for name in ("peak", "out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            start = time.perf_counter()
            # A direct child's peak memory would start from Python's own.
            child = subprocess.Popen(
                ["/usr/bin/time", "-f%M", f"-o{peak}", *program.words()],
                env=program.environment(),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                process_group=0,
            )
        limit = threading.Timer(program.timeout, os.killpg, [child.pid, signal.SIGKILL])
        limit.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            limit.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        output, errors = (file.read_text(errors="replace") for file in (out, err))
        if child.returncode != 0:
            raise BenchmarkError(
                f"{shlex.join(program.words())} ended with status {child.returncode}"
                f" after {wall:.1f} s\n{errors[-2000:]}"
            )
        cpu = usage.ru_utime + usage.ru_stime
        return Sample(wall, cpu, int(peak.read_text()) / 1024, output, errors)


def interleave(programs: Mapping[str, Program], rounds: int) -> dict[str, Timing]:
    """Runs each program once a round, so that noise falls on all alike."""
    timings = {name: Timing() for name in programs}
    names = list(programs)
    for _ in range(rounds):
        for name in names:
            timings[name].samples.append(sample(programs[name]))
        names.reverse()
    return timings
