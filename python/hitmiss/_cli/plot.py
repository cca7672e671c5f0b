"""The --plot flag."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import click

import hitmiss as hm
from hitmiss._base.extras import require
from hitmiss._base.saving import replacing
from hitmiss._cli.inputs import guard_output
from hitmiss._cli.internals import task_of
from hitmiss._cli.options import Decorator

_FORMATS = ("png", "svg", "pdf")
_DOTS_PER_INCH = 150


def option(text: str) -> Decorator:
    path = click.Path(dir_okay=False, readable=False)
    return click.option("--plot", "picture", type=path, help=f"{text} in this .png, .svg or .pdf.")


def guard(
    picture: str | None, output: str | None, paths: Sequence[str], counting: Mapping[str, Any]
) -> None:
    """Before any work, refuse a picture that could not be written, or would replace other data."""
    if picture is None:
        return
    if _format(picture) not in _FORMATS:
        raise hm.InputError(f"--plot {picture!r} names no format; end it in .png, .svg or .pdf")
    if output is not None and os.path.realpath(output) == os.path.realpath(picture):
        raise hm.InputError(f"--plot and -o both name {picture!r}; give each its own file")
    guard_output(picture, paths, counting, "--plot")
    require("matplotlib", "plot")


def of_system(
    tally: Any, report: hm.Report, drawing: Mapping[str, Any], reporting: Mapping[str, Any]
) -> Callable[[], Any]:
    """What draws one system's picture, under the options of its report."""
    if isinstance(tally, hm.Probabilities):
        return of_curves(tally, drawing, reporting)
    keywords = {name: None if value == "none" else value for name, value in drawing.items()}
    return partial(tally.plot, **keywords) if task_of(tally).plot_flags else report.plot


def of_curves(
    tally: Any, drawing: Mapping[str, Any], reporting: Mapping[str, Any]
) -> Callable[[], Any]:
    """What draws the curve of each system, under the options of their report."""
    level = {"confidence": reporting["confidence"]} if "confidence" in reporting else {}
    return partial(tally.plot, **drawing, label=reporting.get("pos_label"), **level)


def save(picture: str | None, draw: Callable[[], Any]) -> None:
    if picture is None:
        return
    pyplot = require("matplotlib.pyplot", "plot")
    # This back end opens no display.
    pyplot.switch_backend("agg")
    figure = draw().figure
    pyplot.close(figure)
    with replacing(picture) as stream:
        figure.canvas.print_figure(stream, format=_format(picture), dpi=_DOTS_PER_INCH)


def _format(picture: str) -> str:
    return os.path.splitext(picture)[1].removeprefix(".").lower()
