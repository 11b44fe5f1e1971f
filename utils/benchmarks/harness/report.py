"""What a section found, and how that is shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

Cell = str | int | float


@dataclass
class Report:
    title: str
    method: str
    # Paragraphs of Markdown.
    blocks: list[str] = field(default_factory=list)
    # Rows of the table of goals: what, measured, target, whether it was met.
    goals: list[list[str]] = field(default_factory=list)
    headlines: list[list[str]] = field(default_factory=list)
    # SVG text by file name.
    charts: dict[str, str] = field(default_factory=dict)
    headline_charts: list[str] = field(default_factory=list)


def show(value: Cell) -> str:
    """Three significant digits, or a whole number, and no exponent."""
    if isinstance(value, str):
        return value
    if isinstance(value, int) or value == 0:
        return f"{value:,.0f}"
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    return f"{value:,.{decimals}f}"


def markdown_table(headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """Padded, so that it reads in a terminal too."""
    text = [list(headers), *([show(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*text, strict=True)]
    numeric = [any(not isinstance(c, str) for c in column) for column in zip(*rows)]
    rule = ["-" * (w - 1) + (":" if n else "-") for w, n in zip(widths, numeric)]
    text.insert(1, rule)
    return "\n".join(
        "| "
        + " | ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric)
        )
        + " |"
        for row in text
    )


def goal_table(goals: Sequence[Sequence[str]]) -> str:
    return markdown_table(["Figure", "Measured", "Target", "Met"], goals)
