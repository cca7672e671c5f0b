"""Curves with their bands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hitmiss._render.curves import AXES, COLOURS, Chart
from hitmiss._render.plots.canvas import given_or_new
from hitmiss._render.plots.lettering import lettered
from hitmiss._render.spelling import with_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Dashes too, for print in grey.
_DASHES = ("-", "--", "-.")


def curve_plot(chart: Chart, confidence: float, given: Axes | None) -> Axes:
    ax, names = given_or_new(given)(5, 5), lettered(line.name for line in chart.lines)
    if chart.has_diagonal:
        ax.plot([0, 1], [0, 1], ":", color="grey", linewidth=1)
    marker, handles, keys = "o" if chart.kind == "reliability" else "", [], []
    for i, (line, name) in enumerate(zip(chart.lines, names.texts, strict=True)):
        (x, y, low, high), colour = chart.points(line).T, COLOURS[i % len(COLOURS)]
        ax.fill_between(x, low, high, color=colour, alpha=chart.band_opacity, linewidth=0)
        dashes = _DASHES[i % len(_DASHES)]
        handles += ax.plot(x, y, color=colour, linestyle=dashes, marker=marker, markersize=4)
        keys.append(line.key(name if line.name else ""))
    for text in ax.legend(handles, keys, fontsize=8).get_texts():
        text.set(**names.style)
    _, across, up = AXES[chart.kind]
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up, aspect="equal")
    ax.set_title(with_level(chart.title, confidence), fontsize=10)
    ax.grid(alpha=0.3)
    return ax
