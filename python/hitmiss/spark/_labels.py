"""Counts labels in SQL, so that the executors need no hitmiss and only cells reach the driver."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, RowError
from hitmiss._inputs.columns import as_column
from hitmiss._inputs.encodings import Coded, Combined, Source
from hitmiss._inputs.options import Extras
from hitmiss.spark._query import Query


def count_in_sql(
    frame: Any,
    state: _native.LabelState,
    true: Any,
    preds: Sequence[Any],
    extras: Extras,
) -> _native.LabelState:

    query = Query(frame)
    query.add_labels("y_true", "true=", true)
    for system, name in enumerate(preds):
        query.add_predictions(f"y_pred{system}", name, state, system)
    extras, slices = extras.listed_slices()
    for at, column in enumerate(slices):
        query.add_key(f"slices{at}", "slices=", column)
    for field, column in (("groups", extras.groups), ("slices", extras.slices)):
        if column is not None:
            query.add_key(field, f"{field}=", column)
    if extras.frequency is not None:
        query.add_frequencies(extras.frequency)
    if extras.sample_weight is not None:
        query.add_weights(extras.sample_weight)
    cells = query.collect()
    return _count_cells(state, cells, query.places, slices) if cells.num_rows else state


def _count_cells(
    state: _native.LabelState,
    cells: Any,
    places: dict[str, str],
    slices: list[str],
) -> _native.LabelState:
    def source(field: str) -> Source:
        if f"{field}_classes" not in cells.column_names:
            return as_column(cells[field], places[field]).source
        sizes = sorted(cells[f"{field}_classes"].drop_null().unique().to_pylist())
        if len(sizes) > 1 or min(sizes, default=2) < 2:
            raise InputError(
                f"{places[field]} has rows of length {' and '.join(map(str, sizes[:2]))}",
                "give every row one score for each of two or more classes",
            )
        labels = list(state.score_labels(sizes[0])) if sizes else []
        return Coded(cells[field].to_numpy(), as_column(labels, "labels=").source)

    rows, sums = cells["rows"].to_numpy().astype(np.uint64), None
    if "rows" in places and (bad := int(cells["broken"].to_numpy().sum())):
        raise InputError(
            f"{places['rows']} is negative, a fraction or missing in {bad:,} of its rows",
            "a frequency is a whole number of 0 or more",
        )
    if "mass" in places:
        if bad := int(rows.sum()) - int(cells["good"].to_numpy().sum()):
            raise InputError(
                f"{places['mass']} is negative, infinite or missing in {bad:,} of its rows",
                "a weight is a finite number of 0 or more",
            )
        sums = np.column_stack([cells["mass"].to_numpy(), cells["squares"].to_numpy()]).ravel()
    fields = [field for field in places if field.startswith("y_pred")]
    preds = list(map(source, fields))
    group, slice_ = (source(field) if field in places else None for field in ("groups", "slices"))
    if slices:
        slice_ = Combined(slices, [source(f"slices{at}") for at in range(len(slices))])
    try:
        return state.count_aggregated(
            source("y_true"), preds, rows, sums, Extras(None, group, slice_)
        )
    except RowError as error:
        # The row is that of a cell, which would mean nothing to the user.
        name, system, _, problem = error.args
        field = name if name in places else f"{name}{system}"
        raise InputError(problem.at(places[field])) from None
