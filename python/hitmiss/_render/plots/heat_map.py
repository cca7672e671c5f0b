"""A matrix as a heat map, drawn from its non-zero cells."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hitmiss._base.checks import check_choice
from hitmiss._base.extras import require
from hitmiss._render.elements import Cells
from hitmiss._render.plots.canvas import Canvas, room
from hitmiss._render.plots.lettering import LITERAL, lettered
from hitmiss._render.spelling import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.image import AxesImage

_MEANINGS = {
    "true": "share of the true class",
    "pred": "share of the predicted class",
    "all": "share of all rows",
    None: "rows",
}
_MOST_NAMED = 100
_SAMPLED_NAMES = 25
# Sizes in points. A smaller square could fall between two pixels, and vanish.
_SMALLEST_SQUARE = 2.5
_SMALLEST_FONT = 5.0
_LARGEST_FONT = 10.0


def heat_map(cells: Cells, normalize: str | None, canvas: Canvas) -> Axes:
    """Draw a matrix in memory that grows only with its cells."""
    check_choice("normalize=", normalize, _MEANINGS)
    labels, n_classes, truths, preds, amounts = cells
    classes = labels[:n_classes]
    values = _normalized(truths, preds, amounts.astype(np.float64), normalize)

    side = min(max(2.5 + 0.4 * len(labels), 3.5), 11 if len(labels) <= _MOST_NAMED else 9)
    margin = lettered(labels[:_MOST_NAMED]).length(8) / 72
    ax = canvas(side + margin + 1.2, side + margin)
    # The names will take some of the room.
    wide, high = (max(points - 72 * margin, points / 2) for points in room(ax))
    tall = math.ceil(len(classes) / max(high // _SMALLEST_SQUARE, 1))
    broad = math.ceil(len(labels) / max(wide // _SMALLEST_SQUARE, 1))
    if len(labels) < 2 * len(classes):
        tall = broad = max(tall, broad)
    grid = np.zeros((math.ceil(len(classes) / tall), math.ceil(len(labels) / broad)))
    # The largest and not the mean, which would fade a lone confusion away.
    np.maximum.at(grid, (truths // tall, preds // broad), values)

    top = 1.0 if normalize in ("true", "pred") else grid.max() or 1.0
    image = ax.imshow(
        np.ma.masked_equal(grid, 0),
        cmap=_shades(),
        # Mistakes are small beside the diagonal, and a linear scale would hide them.
        norm=require("matplotlib.colors", "plot").PowerNorm(0.5, 0, top),
        extent=(-0.5, grid.shape[1] * broad - 0.5, len(grid) * tall - 0.5, -0.5),
        origin="upper",
        interpolation="nearest",
        aspect="auto",
    )
    ax.set(xlim=(-0.5, len(labels) - 0.5), ylim=(len(classes) - 0.5, -0.5))
    ax.set(xlabel="predicted", ylabel="true")
    ax.grid(False)
    unit = "weight" if amounts.dtype.kind == "f" else "rows"
    meaning = _MEANINGS[normalize].replace("rows", unit)
    ax.figure.colorbar(image, ax=ax, label=meaning, fraction=0.04, pad=0.02, aspect=30)
    _name_ticks(ax.xaxis, labels, wide, across=True)
    _name_ticks(ax.yaxis, classes, high, across=False)
    title = counted(len(classes), "class")
    if tall * broad > 1:
        title += f"; each square is the largest of {tall:,} × {broad:,} cells"
    else:
        _write_values(ax, image, grid, normalize, (wide / len(labels), high / len(classes)))
    ax.set_title(title, fontsize=_LARGEST_FONT, **LITERAL)
    return ax


def _normalized(
    truths: NDArray[Any], preds: NDArray[Any], amounts: NDArray[np.float64], normalize: str | None
) -> NDArray[np.float64]:
    if normalize is None:
        return amounts
    owners = {"true": truths, "pred": preds, "all": np.zeros_like(truths)}[normalize]
    totals = np.bincount(owners, amounts)[owners]
    shares: NDArray[np.float64] = amounts / np.where(totals > 0, totals, 1)
    return shares


def _shades() -> Any:
    """Blues that start well short of white, which is kept for the empty cells."""
    blues = require("matplotlib", "plot").colormaps["Blues"](np.linspace(0.12, 1, 256))
    return require("matplotlib.colors", "plot").ListedColormap(blues).with_extremes(bad="white")


def _name_ticks(axis: Axis, labels: tuple[Any, ...], points: float, *, across: bool) -> None:
    """Name every label if there is room, else evenly spaced ones."""
    fitting = max(int(points / (1.1 * _SMALLEST_FONT)), 1)
    whole = len(labels) <= min(fitting, _MOST_NAMED)
    step = 1 if whole else math.ceil(len(labels) / min(fitting, _SAMPLED_NAMES))
    names = lettered(labels[::step])
    pitch = points / len(names.texts)
    size = min(pitch / 1.1, _LARGEST_FONT if len(labels) <= _SAMPLED_NAMES else 8)
    turn = 90 if across and names.length(size) > 0.9 * pitch else 0
    places = range(0, len(labels), step)
    axis.set_ticks(places, names.texts, fontsize=size, rotation=turn, **names.style)


def _write_values(
    ax: Axes,
    image: AxesImage,
    grid: NDArray[np.float64],
    normalize: str | None,
    cell: tuple[float, float],
) -> None:
    """Write each non-zero value in its cell, if all of them fit."""
    if min(cell) < 3 * _SMALLEST_FONT:
        return
    rows, columns = (places.tolist() for places in np.nonzero(grid))
    values = grid[rows, columns].tolist()
    texts = [_share(value) if normalize else _amount(value) for value in values]
    size = min(cell[0] / (0.7 * max(map(len, texts), default=1)), _LARGEST_FONT)
    if size < _SMALLEST_FONT:
        return
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": size, **LITERAL}
    dark = np.asarray(image.norm(values)) > 0.55
    for row, column, on_dark, text in zip(rows, columns, dark, texts, strict=True):
        colour = "white" if on_dark else "black"
        ax.text(column, row, text, color=colour, in_layout=False, **style)


def _share(value: float) -> str:
    # Rounding must not claim that there are no mistakes.
    return "<1%" if value < 0.01 else ">99%" if 0.99 < value < 1 else f"{value:.0%}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
