"""The tables of a run of the grid."""

import json
from statistics import median
from typing import Any

from bench import markdown, results

Measured = dict[str, Any]
_LARGE = 100_000
_WORST = 10


def _ratio(cell: Measured) -> float:
    return float(cell["plain"] / cell["ours"])


def rows_of(cells: list[Measured]) -> list[dict[str, str]]:
    """The worst first."""
    return [
        {
            "Workload": cell["workload"],
            "hitmiss": f"{1000 * cell['ours']:,.1f} ms",
            "Against the bare score": f"{_ratio(cell):.2g}×",
            "Peak": "" if cell["peak_mb"] is None else f"{cell['peak_mb']:,.0f} MB",
            "Input": f"{cell['input_mb']:,.0f} MB",
        }
        for cell in sorted(cells, key=_ratio)
    ]


def load() -> dict[str, Any]:
    saved: dict[str, Any] = json.loads((results.FOLDER / "grid.json").read_text())
    return saved


def manual_tables() -> dict[str, str]:
    large = [cell for cell in load()["cells"] if cell["size"] >= _LARGE]
    medians = []
    for call in sorted({cell["call"] for cell in large}):
        ratios = [_ratio(cell) for cell in large if cell["call"] == call]
        ahead = sum(ratio >= 1 for ratio in ratios)
        figures = {"Cells": str(len(ratios)), "Median": f"{median(ratios):.2g}×"}
        medians.append({"Call": f"`{call}`", **figures, "Cells where hitmiss is ahead": str(ahead)})
    worst = [dict(list(row.items())[:3]) for row in rows_of(large)[:_WORST]]
    return {"medians": markdown.grid(medians), "worst": markdown.grid(worst)}
