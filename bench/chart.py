"""Draws docs/speed.svg from the ratios in the tables of docs/performance.md."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGE, CHART = DOCS / "performance.md", DOCS / "speed.svg"

# A wide lead and a narrow one from each topic: how its workload starts, and its caption.
WORKLOADS = {
    "100 million uint8, 20 classes in runs of 200": "Count image masks",
    "100 million int64, 10 classes": "Count int64 labels",
    "10,000 replicates of macro F1, 1,000,000 rows, 100 classes": "Bootstrap, 100 classes",
    "10,000 replicates of macro F1, 1,000,000 rows, 10 classes": "Bootstrap, 10 classes",
    "CSV, 30,000,000 rows": "Score a CSV file",
    "Two CSVs of 10,000,000 rows, joined by shuffled ids": "Join two CSV files by id",
    "Naive Bayes predict, 50 MB of English news": "Naive Bayes, predict",
    "Unigram `log_prob`, 50 million int32 ids of 50,000 types": "Unigram model, score ids",
}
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
        return f"{self.ratio:g}× {self.peer}"


def read_bars(page: str) -> list[Bar]:
    """The bar of each of the workloads, from its cell such as ``5.79× numpy``."""
    bars = []
    for workload, caption in WORKLOADS.items():
        row = rf"^\| {re.escape(workload)}\b.*\| ([\d,.]+)× ([^|]+) \|"
        found = re.findall(row, page, re.MULTILINE)
        if len(found) != 1:
            sys.exit(
                f"{PAGE} has {len(found)} rows with a ratio for {workload!r}, and the chart needs "
                "one; add the row, or change WORKLOADS in bench/chart.py"
            )
        [(ratio, peer)] = found
        bars.append(Bar(caption, float(ratio.replace(",", "")), PEERS.get(peer, peer)))
    return bars


def draw(bars: list[Bar]) -> Figure:
    figure = Figure(figsize=(7.5, 2.9))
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


def main() -> None:
    bars = read_bars(PAGE.read_text(encoding="utf-8"))
    with matplotlib.style.context(["default", STYLE]):
        draw(bars).savefig(CHART, transparent=True, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
