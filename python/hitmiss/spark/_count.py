"""Turns the cells that Spark aggregated into a tally."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._columns import Source, as_column
from hitmiss._comparison import Comparison, holder
from hitmiss._counted import vet
from hitmiss._errors import InputError, RowError, placed
from hitmiss._extras import require
from hitmiss._matrix import ConfusionMatrix
from hitmiss._options import ledger_with
from hitmiss.spark._query import Query


def count(
    frame: Any,
    *,
    true: str,
    pred: str | Sequence[str],
    sample_weight: str | None = None,
    groups: str | None = None,
    slices: str | None = None,
    **options: Any,
) -> ConfusionMatrix | Comparison:
    """Count the predictions in a Spark DataFrame, in one aggregation.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
    true : str
        A column's name or dotted path.
    pred : str or list of str
        A column of labels, or of arrays or MLlib vectors with one score per class.
        A list of columns gives a `Comparison`.
    sample_weight, groups, slices : str, optional
        Columns too.
    **options
        Those of `ConfusionMatrix`.

    Examples
    --------
    >>> frame = spark.createDataFrame([(0, 0), (1, 0)], ["label", "guess"])  # doctest: +SKIP
    >>> count(frame, true="label", pred="guess").score("accuracy")  # doctest: +SKIP
    0.5
    """
    sql = require("pyspark.sql", "spark")
    require("pyarrow", "spark")
    if not isinstance(frame, sql.DataFrame) or frame.isStreaming:
        raise InputError(
            "frame must be a Spark DataFrame that is not streaming",
            "for a stream, count each batch in foreachBatch and add the results",
        )
    blank, several = ledger_with(options), isinstance(pred, list | tuple)
    if not pred:
        raise InputError("pred= must name a column, or list one for each system")
    names: list[Any] = list(pred) if several else [pred]
    query = Query(frame)
    query.add_labels("y_true", "true=", true)
    for system, name in enumerate(names):
        query.add_predictions(f"y_pred{system}", name, blank)
    for field, column in (("groups", groups), ("slices", slices)):
        if column is not None:
            query.add_key(field, f"{field}=", column)
    if sample_weight is not None:
        query.add_weights(sample_weight)
    ledger = blank.naming(names) if several else blank
    cells = query.collect()
    if cells.num_rows:
        ledger = vet(_count_cells(ledger, blank, cells, query.places))
    return holder(ledger)


def _count_cells(
    ledger: _native.Ledger, blank: _native.Ledger, cells: Any, places: dict[str, str]
) -> _native.Ledger:
    """`blank` has the options of `ledger`, for one system."""

    def source(field: str) -> Source:
        if f"{field}_classes" not in cells.column_names:
            return as_column(cells[field], places[field]).source
        sizes = sorted(cells[f"{field}_classes"].drop_null().unique().to_pylist())
        if len(sizes) > 1 or min(sizes, default=2) < 2:
            raise InputError(
                f"{places[field]} has rows of length {' and '.join(map(str, sizes[:2]))}",
                "give every row one score for each of two or more classes",
            )
        labels = list(ledger.score_labels(sizes[0])) if sizes else []
        return ("coded", cells[field].to_numpy(), as_column(labels, "labels=").source)

    rows, sums = cells["rows"].to_numpy().astype(np.uint64), None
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
    try:
        return ledger.count_aggregated(source("y_true"), preds, rows, sums, group, slice_)
    except RowError as error:
        # The row is that of a cell, which would mean nothing to the user.
        name, system, _, problem = error.args
        field = f"y_pred{system}" if name == "y_pred" else name
        raise InputError(problem.at(places[field])) from None
    except InputError:
        # A label that the options refuse is found in the tally, which has forgotten the columns.
        for field in ("y_true", *fields):
            try:
                blank.count_aggregated(source("y_true"), [source(field)], rows)
            except InputError as error:
                raise placed(error, places[field]) from None
        raise
