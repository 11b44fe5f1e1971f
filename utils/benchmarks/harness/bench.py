"""A section's view of the harness: build, race, report."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .chart import bar_chart
from .measure import BUILD, BenchmarkError, Program, Timing, Word, interleave
from .report import Cell, Report, markdown_table, show


@dataclass
class Bench:
    # The section's own scratch directory.
    directory: Path
    report: Report
    # Overrides every race's number of rounds.
    rounds: int | None
    rebuilds: bool

    def call(self, *command: Word) -> str:
        """Runs a command in the scratch directory, untimed, for its output."""
        words = [str(word) for word in command]
        run = subprocess.run(words, cwd=self.directory, capture_output=True, text=True)
        if run.returncode != 0:
            raise BenchmarkError(f"{shlex.join(words)}\n{run.stdout}{run.stderr}")
        return run.stdout

    def compile(self, name: str, *command: Word) -> Path:
        """Runs a compiler with `-o name`."""
        output = self.directory / name
        if self.rebuilds or not output.exists():
            self.call(*command, "-o", output)
        return output

    def stillc(self, name: str, *arguments: Word) -> Path:
        return self.compile(name, BUILD / "bin/stillc", *arguments)

    def clang(self, name: str, *arguments: Word) -> Path:
        """Builds C or C++ at -O2, without the plugin."""
        is_cxx = any(str(argument).endswith(".cpp") for argument in arguments)
        compiler = ["clang++", "-std=c++20"] if is_cxx else ["clang"]
        return self.compile(name, *compiler, "-O2", "-pthread", *arguments)

    def ocamlopt(self, name: str, source: Path, *flags: Word) -> Path:
        prefix = os.environ["STILLPOINT_OCAML_PREFIX"]
        # It leaves files beside its input.
        copy = shutil.copy(source, self.directory)
        ocamlopt = ["micromamba", "run", "-p", prefix, "ocamlopt", "-O3"]
        return self.compile(name, *ocamlopt, *flags, copy)

    def target(self, name: str) -> Path:
        """Builds one of the project's CMake targets; returns its executable."""
        if self.rebuilds:
            self.call("cmake", "--build", BUILD, "--target", name)
        return BUILD / "bin" / name

    def race(
        self,
        programs: Mapping[str, Program],
        rounds: int = 3,
        same_output: bool = True,
        expected: str | None = None,
    ) -> dict[str, Timing]:
        """Times the programs interleaved, and checks what they print."""
        timings = interleave(programs, self.rounds or rounds)
        for name, timing in timings.items():
            for sample in timing.samples if same_output else []:
                if expected is None:
                    expected = sample.stdout
                if sample.stdout != expected:
                    raise BenchmarkError(
                        f"{name} printed\n{sample.stdout[:500]}\nnot\n{expected[:500]}"
                    )
        return timings

    def note(self, markdown: str) -> None:
        print(markdown, end="\n\n", flush=True)
        self.report.blocks.append(markdown)

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        self.note(markdown_table(headers, rows))

    def goal(
        self,
        what: str,
        value: float,
        unit: str = "x",
        at_least: float | None = None,
        at_most: float | None = None,
        headline: bool = False,
    ) -> None:
        """Sets a figure beside its target. A headline also goes in the README."""
        if at_least is not None:
            target, met = f"≥ {at_least:g}{unit}", value >= at_least
        else:
            assert at_most is not None
            target, met = f"≤ {at_most:g}{unit}", value <= at_most
        row = [what, show(value) + unit, target, "yes" if met else "**no**"]
        self.report.goals.append(row)
        if headline:
            self.report.headlines.append(row)

    def chart(
        self,
        name: str,
        title: str,
        groups: Mapping[str, Mapping[str, float]],
        baseline: float | None = None,
        headline: bool = False,
    ) -> None:
        """Draws docs/charts/NAME.svg, with a bar for each series in each group."""
        self.report.charts[name] = bar_chart(title, groups, baseline)
        self.report.blocks.append(f"![{title}](charts/{name}.svg)")
        if headline:
            self.report.headline_charts.append(f"![{title}](docs/charts/{name}.svg)")
