"""Lines up the weights, groups and slices of a batch with its rows."""

from __future__ import annotations

import math

from hitmiss._errors import InputError
from hitmiss._inputs.columns import Column, Source, as_column
from hitmiss._inputs.options import Extras


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)


def extra_columns(extras: Extras, shape: tuple[int, ...], owner: str) -> dict[str, Column]:
    """Each extra that was given, with a value for each row of the argument called `owner`."""
    columns = {}
    for name, values in extras.given().items():
        column = as_column(values, name, numeric=name == "sample_weight")
        columns[name] = column._replace(source=_per_row(column, shape, name, owner))
    return columns


def _per_row(column: Column, shape: tuple[int, ...], name: str, owner: str) -> Source:
    if squeezed(column.shape) == squeezed(shape):
        return column.source
    if squeezed(column.shape) == squeezed(shape[:1]):
        return ("repeated", column.source, math.prod(shape[1:]))
    if len(column.shape) == len(shape) == 1:
        raise InputError(
            f"{owner} has {shape[0]:,} rows but {name} has {column.shape[0]:,}",
            "give one value per row",
        )
    raise InputError(
        f"{owner} has shape {shape} but {name} has shape {column.shape}",
        "give one value per element, or one per item of the first axis",
    )
