"""The README's chart of speeds."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from bench.markdown import number

PEERS = {"multinomial": "numpy's multinomial"}

# The background is the page's, so both colours must stand out from white and from near black.
INK, FILL = "#757d87", "#3584d6"
STYLE = {
    "font.size": 11,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "hitmiss",
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


@dataclass(frozen=True)
class Bar:
    caption: str
    ratio: float
    peer: str

    @property
    def label(self) -> str:
        return f"{number(self.ratio)}× {PEERS.get(self.peer, self.peer)}"


def draw(bars: list[Bar]) -> Figure:
    figure = Figure(figsize=(7.5, 0.5 + 0.3 * len(bars)))
    axes = figure.add_axes((0.28, 0.17, 0.4, 0.82))
    ratios = [bar.ratio for bar in bars]
    # Bars start at 1, where hitmiss and the peer are equally fast.
    axes.barh([bar.caption for bar in bars], [r - 1 for r in ratios], 0.66, left=1, color=FILL)
    for row, bar in enumerate(bars):
        axes.text(max(bar.ratio, 1) * 1.06, row, bar.label, va="center_baseline")
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xscale("log")
    ticks = [tick for tick in (1, 3, 10, 30, 100, 300) if tick <= max(ratios)]
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_xlim(min(1, *ratios) * 0.98, max(ratios))
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.set_xlabel("Times as fast as the named peer (log scale)", loc="left")
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)
    axes.spines[:].set_visible(False)
    return figure


def save(bars: list[Bar], path: Path) -> None:
    with matplotlib.style.context(["default", STYLE]):
        draw(bars).savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
