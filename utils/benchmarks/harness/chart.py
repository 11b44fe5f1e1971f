"""Draws grouped horizontal bars as SVG."""

from collections.abc import Mapping
from html import escape

from .report import show

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
WIDTH, MARGIN, BAR, GAP, CHARACTER = 720, 16, 14, 8, 7


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{BAR - 2}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>'


def bar_chart(
    title: str, groups: Mapping[str, Mapping[str, float]], baseline: float | None
) -> str:
    series = list(dict.fromkeys(name for bars in groups.values() for name in bars))
    colours = {name: COLOURS[i % len(COLOURS)] for i, name in enumerate(series)}
    left = MARGIN + GAP + CHARACTER * max(map(len, groups))
    largest = max(baseline or 0, *(max(bars.values()) for bars in groups.values()))
    scale = (WIDTH - left - 4 * MARGIN) / largest

    parts = [text(MARGIN, 24, title, 'font-size="14" font-weight="bold"')]
    x, y = MARGIN, 38
    if len(series) > 1:
        for name in series:
            parts += [box(x, y, BAR - 2, colours[name]), text(x + 16, y + 10, name)]
            x += 32 + CHARACTER * len(name)
        y += BAR + GAP
    top = y
    for group, bars in groups.items():
        middle = y + len(bars) * BAR / 2 + 3
        parts.append(text(left - GAP, middle, group, 'text-anchor="end"'))
        for name, value in bars.items():
            parts.append(box(left, y, value * scale, colours[name]))
            parts.append(text(left + value * scale + 4, y + 10, show(value)))
            y += BAR
        y += GAP
    if baseline is not None:
        path = f"M{left + baseline * scale:.1f} {top - 4}V{y}"
        parts.append(f'<path d="{path}" stroke="#444" stroke-dasharray="3"/>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}"'
            f' height="{y + GAP}" font-family="sans-serif" font-size="12" role="img">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
