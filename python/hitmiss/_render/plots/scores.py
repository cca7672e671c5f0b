"""A report's classes or systems as dots, with their intervals as lines."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hitmiss._render.plots.canvas import Canvas, given_or_new, room
from hitmiss._render.plots.lettering import LITERAL, lettered
from hitmiss._render.spelling import counted, described, with_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_WITH_ALL_METRICS = 20
_MOST_NAMED = 100
_MOST_RANKS = 2000
_PANELS_ACROSS = 3
# Shapes too, for print in grey.
_MARKERS = "osD^vP<>X*"

# For each metric, a row of estimate, low and high for each class or system.
_Series = dict[str, NDArray[np.float64]]


def score_plot(content: Mapping[str, Any], confidence: float, given: Axes | None) -> Axes:
    """Draw what `Report.to_dict` returned. Only a figure of our own may be split into panels."""
    canvas = given_or_new(given)
    panels: list[Axes] = []
    if "findings" in content:
        found, kind = content["findings"], "broken" if "a" in content else "wrong"
        share = content["n_wrong"] / content["n_rows"]
        everything = {"estimate": share, "low": None, "high": None}
        metric, title = f"share {kind}", "Weak slices" if found else "No weak slice was found"
        series = _series([{metric: own} for own in (*found, everything)], [metric])
        ax = _dots([*(described(own["conditions"]) for own in found), "all rows"], series, canvas)
        ax.axvline(share, color="grey", linestyle="--", linewidth=1)
    elif "systems" in content:
        scores = [system["scores"] for system in content["systems"]]
        series = _series(scores, list(scores[0]))
        names, title = [system["name"] for system in content["systems"]], "Systems, best first"
        if given is None and len(series) > 1:
            panels = _panels(names, series, canvas)
        ax = panels[0] if panels else _dots(names, series, canvas)
        if "rank" in content["systems"][0]:
            _mark_ranks(ax, [system["rank"] for system in content["systems"]])
    elif not content.get("classes"):
        estimates = [{"score": score} for score in content["scores"].values()]
        series, title = _series(estimates, ["score"]), "Scores"
        ax = _dots(list(content["scores"]), series, canvas)
    else:
        # After a class's label and support come its scores, the main one last.
        _, _, *metrics = content["classes"][0]
        main = metrics[-1]
        classes = sorted(content["classes"], key=lambda entry: _worst_first(entry, main))
        few = len(classes) <= _MOST_WITH_ALL_METRICS
        series = _series(classes, metrics if few else [main])
        if len(classes) <= _MOST_NAMED:
            ax = _dots([each["label"] for each in classes], series, canvas)
        else:
            ax = _curve(series[main], main, canvas)
        ax.set_xlim(-0.02, 1.02)
        title = f"{counted(len(classes), 'class')}, worst {main} first"
    bounded = any(np.isfinite(values[:, 1:]).any() for values in series.values())
    set_title = ax.figure.suptitle if panels else ax.set_title
    set_title(with_level(title, confidence if bounded else None), fontsize=10, **LITERAL)
    for panel in panels or [ax]:
        panel.grid(axis="x", alpha=0.3)
        panel.set_axisbelow(True)
    return ax


def _panels(labels: Sequence[Any], series: _Series, canvas: Canvas) -> list[Axes]:
    """The systems once for each metric, each time on an axis of its own."""
    down = math.ceil(len(series) / _PANELS_ACROSS)
    across = math.ceil(len(series) / down)
    wide, high = 3.6 * across + lettered(labels).length(9) / 72, 0.9 + 0.28 * len(labels)
    whole = canvas(wide, min(0.4 + high * down, 40))
    figure, panels = whole.figure, []
    whole.remove()
    for i, (metric, values) in enumerate(series.items()):
        ax = figure.add_subplot(down, across, i + 1)
        panels.append(_dots(labels, {metric: values}, given_or_new(ax)))
        ax.tick_params(labelleft=i % across == 0)
        ax.locator_params(axis="x", nbins=5)
    return panels


def _mark_ranks(ax: Axes, ranks: Sequence[Mapping[str, int]]) -> None:
    """Write each system's range of ranks beside it, and tint those that could be first."""
    size, place = ax.get_yticklabels()[0].get_fontsize(), ax.get_yaxis_transform()
    left, right = ax.get_xlim()
    ax.set_xlim(left, right + max(0.2, 110 / room(ax)[0]) * (right - left))
    for row, rank in enumerate(ranks):
        text = "rank " + " to ".join(map(str, dict.fromkeys(rank.values())))
        ax.text(0.99, row, text, transform=place, ha="right", va="center", fontsize=size)
        if rank["low"] == 1:
            ax.axhspan(row - 0.5, row + 0.5, color="gold", alpha=0.2, linewidth=0, zorder=0)


def _worst_first(entry: Mapping[str, Any], metric: str) -> tuple[float, float]:
    estimate = entry[metric]["estimate"]
    return math.inf if estimate is None else estimate, -entry["support"]


def _series(entries: Sequence[Mapping[str, Any]], metrics: Sequence[str]) -> _Series:
    # None becomes NaN, which is not drawn.
    parts = ("estimate", "low", "high")
    return {
        metric: np.array([[each[metric][part] for part in parts] for each in entries], np.float64)
        for metric in metrics
    }


def _dots(labels: Sequence[Any], series: _Series, canvas: Canvas) -> Axes:
    names, metrics = lettered(labels), lettered(series)
    pitch = 0.06 + 0.11 * len(series)
    ax = canvas(6.5 + names.length(9) / 72, min(1.6 + pitch * len(labels), 40))
    for i, (name, values) in enumerate(zip(metrics.texts, series.values(), strict=True)):
        places = np.arange(len(labels)) + 0.7 * ((i + 0.5) / len(series) - 0.5)
        # Not error bars, which refuse an interval that does not hold its estimate.
        ax.hlines(places, values[:, 1], values[:, 2], color=f"C{i}", linewidth=1.4)
        marker = _MARKERS[i % len(_MARKERS)]
        ax.plot(values[:, 0], places, marker, color=f"C{i}", markersize=4.5, label=name)
    for row in range(1, len(labels), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="grey", alpha=0.1, linewidth=0, zorder=0)
    size = min(room(ax)[1] / len(labels) / 1.1, 9)
    ax.set_yticks(range(len(labels)), names.texts, fontsize=size, **names.style)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    if len(series) == 1:
        ax.set_xlabel(metrics.texts[0], **metrics.style)
        return ax
    # Named one by one, or a metric that starts with an underscore would be left out.
    dots = ax.lines[-len(series) :]
    legend = ax.legend(dots, metrics.texts, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set(fontsize=9, **metrics.style)
    ax.set_xlabel("score")
    return ax


def _curve(values: NDArray[np.float64], metric: str, canvas: Canvas) -> Axes:
    """A score by rank, for more classes than can be named."""
    ax = canvas(7, 6)
    ranks = np.linspace(1, len(values), min(len(values), _MOST_RANKS)).round().astype(int)
    estimates, lows, highs = values[ranks - 1].T
    ax.fill_betweenx(ranks, lows, highs, step="mid", color="C0", alpha=0.3, linewidth=0)
    ax.plot(estimates, ranks, color="C0", label=metric)
    ax.set(xlabel=metric, ylabel="rank of the class", ylim=(len(values) + 0.5, 0.5))
    return ax
