"""Lines up the weights, groups and slices of a batch with its rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hitmiss._errors import InputError
from hitmiss._inputs.columns import Column, as_column
from hitmiss._inputs.encodings import Combined, Repeated, Source
from hitmiss._inputs.options import Extras, check_slice_names


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)


def extra_columns(extras: Extras, shape: tuple[int, ...], owner: str) -> dict[str, Column]:
    """Each extra that was given, with a value for each row of the argument called `owner`."""
    columns = {}
    for name, values in extras.given().items():
        if name == "slices" and (named := _named_columns(values, shape)) is not None:
            column = _combined(named, shape, owner)
        elif name == "groups" and len(squeezed(shape)) > 1 and np.isscalar(values):
            column = Column(Repeated(as_column([values], name).source, math.prod(shape)), shape)
        else:
            column = as_column(values, name, numeric=name in ("sample_weight", "frequency"))
        columns[name] = column._replace(source=_per_row(column, shape, name, owner))
    return columns


def argument_name(given: Mapping[str, Column], name: str, index: int) -> str:
    """What to call the column that a `RowError` blames, if it is one of several slice columns."""
    source = given[name].source if name in given else None
    if isinstance(source, Repeated):
        source = source.values
    if isinstance(source, Combined):
        return f"{name}[{source.names[index]!r}]"
    return name


def _named_columns(slices: Any, shape: tuple[int, ...]) -> list[tuple[Any, Any]] | None:
    """The columns of a mapping, or of a frame that has several."""
    if isinstance(slices, Mapping):
        return list(slices.items())
    size: tuple[int, ...] = getattr(slices, "shape", ())
    # A frame that has the shape of a grid of rows holds one slice for each of its cells.
    if len(size) != 2 or size[1] < 2 or squeezed(size) == squeezed(shape):
        return None
    if hasattr(slices, "column_names"):
        return list(zip(slices.column_names, slices.columns, strict=True))
    if hasattr(slices, "get_columns"):
        return [(column.name, column) for column in slices.get_columns()]
    return list(slices.items()) if hasattr(slices, "columns") else None


def _combined(named: list[tuple[Any, Any]], shape: tuple[int, ...], owner: str) -> Column:
    check_slice_names(names := [str(name) for name, _ in named])
    places = [f"slices[{name!r}]" for name in names]
    columns = [as_column(values, place) for (_, values), place in zip(named, places, strict=True)]
    sources = [_per_row(c, shape, place, owner) for c, place in zip(columns, places, strict=True)]
    if len({column.shape for column in columns}) > 1:
        return Column(Combined(names, sources), shape)
    # Values that each stand for many rows are combined before they are repeated.
    return Column(Combined(names, [column.source for column in columns]), columns[0].shape)


def _per_row(column: Column, shape: tuple[int, ...], name: str, owner: str) -> Source:
    if squeezed(column.shape) == squeezed(shape):
        return column.source
    if squeezed(column.shape) == squeezed(shape[:1]):
        return Repeated(column.source, math.prod(shape[1:]))
    if len(column.shape) == len(shape) == 1:
        raise InputError(
            f"{owner} has {shape[0]:,} rows but {name} has {column.shape[0]:,}",
            "give one value per row",
        )
    raise InputError(
        f"{owner} has shape {shape} but {name} has shape {column.shape}",
        "give one value per element, or one per item of the first axis",
    )


def extra_sources(given: Mapping[str, Column]) -> Extras:
    return Extras(**{name: column.source for name, column in given.items()})
