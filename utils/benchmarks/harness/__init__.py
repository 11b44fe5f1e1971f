"""What a benchmark section is written with.

A section is a file in utils/benchmarks with a function `run(bench: Bench)`. The
first line of its docstring is its title and the rest is its method, as they
appear in docs/performance.md.
"""

from statistics import geometric_mean

from .bench import Bench
from .measure import BUILD, ROOT, BenchmarkError, Program, Sample, Timing, Word
from .report import Cell

__all__ = [
    "BUILD",
    "ROOT",
    "Bench",
    "BenchmarkError",
    "Cell",
    "Program",
    "Sample",
    "Timing",
    "Word",
    "geometric_mean",
]
