"""The figure that a plot is drawn on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from hitmiss._base.extras import require
from hitmiss._errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Gives the axes to draw on, once the plot knows the width and height that it wants, in inches.
Canvas: TypeAlias = "Callable[[float, float], Axes]"


def given_or_new(ax: Axes | None) -> Canvas:
    """The user's axes as they are, or else a figure that pyplot can show."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plot")
        return lambda *size: pyplot.figure(figsize=size, layout="constrained").add_subplot()
    if not isinstance(ax, require("matplotlib.axes", "plot").Axes):
        raise InputError(
            f"ax= is a {type(ax).__name__}", "give one matplotlib Axes, or leave it out"
        )
    return lambda *_: ax


def room(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes in points, before any layout."""
    box, points = ax.get_window_extent(), 72 / ax.figure.dpi
    return box.width * points, box.height * points
