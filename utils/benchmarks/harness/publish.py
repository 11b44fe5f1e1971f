"""Writes docs/performance.md, its charts, and the README's headline figures."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from .measure import ROOT
from .report import Report, goal_table


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of"
        f" {model[1] if model else os.uname().machine}, {memory:.0f} GiB, Linux"
    )


def figures_page(reports: Mapping[str, Report]) -> str:
    blocks = [
        "# Performance",
        f"`utils/bench --write` writes this page. Machine: {machine()}.",
        "The programs in a comparison run in turn, several times, and each figure is"
        " the median. Memory is the peak resident set. Settings are the defaults"
        " unless a section says otherwise. Stillpoint was tuned on these programs, so"
        " expect less from others.",
    ]
    for name, report in reports.items():
        blocks += [f"## {report.title}", f"`utils/bench {name}`", report.method]
        blocks += [goal_table(report.goals)] if report.goals else []
        blocks += report.blocks
    return "\n\n".join(filter(None, blocks)) + "\n"


def publish(reports: Mapping[str, Report]) -> None:
    (ROOT / "docs/performance.md").write_text(figures_page(reports))
    charts = ROOT / "docs/charts"
    charts.mkdir(exist_ok=True)
    for report in reports.values():
        for name, svg in report.charts.items():
            (charts / f"{name}.svg").write_text(svg)

    headlines = [
        f"Measured on {machine()}:",
        goal_table([row for report in reports.values() for row in report.headlines]),
        *(chart for report in reports.values() for chart in report.headline_charts),
    ]
    readme = ROOT / "README.md"
    before, _, after = re.split("<!-- /?headlines -->", readme.read_text())
    middle = "\n\n".join(["<!-- headlines -->", *headlines, "<!-- /headlines -->"])
    readme.write_text(before + middle + after)
