"""Count a Spark DataFrame. Spark aggregates the cells, and only those reach the driver."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._columns import Source, as_column
from hitmiss._comparison import Comparison
from hitmiss._counted import vet
from hitmiss._errors import InputError, RowError
from hitmiss._extras import require
from hitmiss._matrix import ConfusionMatrix
from hitmiss._options import blank_ledger

__all__ = ["count"]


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
            "frame must be a Spark DataFrame that is not streaming; "
            "for a stream, count each batch in foreachBatch and add the results"
        )
    ledger, several = blank_ledger(**options), isinstance(pred, list | tuple)
    if not pred:
        raise InputError("pred= must name a column, or list one for each system")
    names: list[Any] = list(pred) if several else [pred]
    query = _Query(frame)
    query.add_labels("y_true", "true=", true)
    for system, name in enumerate(names):
        query.add_predictions(f"y_pred{system}", name, ledger)
    for field, column in (("groups", groups), ("slices", slices)):
        if column is not None:
            query.add_key(field, f"{field}=", column)
    if sample_weight is not None:
        query.add_weights(sample_weight)
    if several:
        ledger = ledger.naming(names)
    cells = query.collect()
    if cells.num_rows:
        ledger = vet(_count_cells(ledger, cells, len(names), query.places))
    return (Comparison if several else ConfusionMatrix)._holding(ledger)


class _Query:
    """Builds the aggregation, under column names that cannot clash with the frame's."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.f = require("pyspark.sql.functions", "spark")
        self.types = require("pyspark.sql.types", "spark")
        self.keys: dict[str, Any] = {}
        self.totals: dict[str, Any] = {"rows": self.f.count(self.f.lit(1))}
        self.places: dict[str, str] = {}
        """What messages call each field."""

    def find(self, field: str, option: str, name: Any) -> tuple[Any, Any]:
        """The column and its type."""
        if not isinstance(name, str):
            raise InputError(f"{option} must be the name of one column, not {type(name).__name__}")
        self.places[field] = f"column {name!r}"
        # A name with a dot in it wins over a path into a struct.
        column = self.f.col(f"`{name.replace('`', '``')}`" if name in self.frame.columns else name)
        try:
            (found,) = self.frame.select(column).schema
        except (require("pyspark.errors", "spark").AnalysisException, ValueError):
            known = ", ".join(map(repr, self.frame.columns))
            raise InputError(f"{option} {name!r} is not one column; choose from {known}") from None
        return column, found.dataType

    def add_key(self, field: str, option: str, name: Any) -> Any:
        self.keys[field], kind = self.find(field, option, name)
        t = self.types
        plain = t.StringType | t.BooleanType | t.IntegralType | t.FloatType | t.DoubleType
        if not isinstance(kind, plain | t.NullType):
            raise self.wrong_type(field, kind, "cast it to int or string")
        return kind

    def add_labels(self, field: str, option: str, name: Any) -> None:
        if isinstance(self.add_key(field, option, name), self.types.FractionalType):
            # Scores given as labels would make a cell of every row. One is enough to refuse them.
            column = self.keys.pop(field)
            fraction = ~self.f.isnan(column) & (column % 1 != 0)
            self.keys[f"{field}_whole"] = self.f.when(fraction, 0.5).otherwise(column)
            self.totals[field] = self.f.min(column)

    def add_predictions(self, field: str, name: Any, ledger: _native.Ledger) -> None:
        f, t = self.f, self.types
        column, kind = self.find(field, "pred=", name)
        if type(kind).__name__ == "VectorUDT":
            scores = require("pyspark.ml.functions", "spark").vector_to_array(column)
            column, kind = f.when(column.isNotNull(), scores), t.ArrayType(t.DoubleType())
        if ledger.threshold is not None:
            if not isinstance(kind, t.NumericType):
                raise self.wrong_type(field, kind, "threshold= takes one number per row")
            # A float32 score of 0.7 is at least a threshold of 0.7, as it is in numpy.
            at = f.lit(ledger.threshold).cast("float" if kind == t.FloatType() else "double")
            self.add_scores(field, ~f.isnan(column), (column >= at).cast("int"), f.lit(2))
        elif isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.NumericType):
            if ledger.class_axis not in (None, 1, -1):
                raise InputError("each row's scores run over the classes; leave out class_axis=")
            whole = f.forall(column, lambda score: score.isNotNull() & ~f.isnan(score))
            largest = f.array_position(column, f.array_max(column)) - 1
            self.add_scores(field, whole, largest, f.array_size(column))
        else:
            self.add_labels(field, "pred=", name)

    def add_scores(self, field: str, present: Any, position: Any, classes: Any) -> None:
        """Positions among the classes, with -1 for a missing prediction."""
        self.keys[field] = self.f.coalesce(self.f.when(present, position), self.f.lit(-1))
        self.keys[f"{field}_classes"] = classes

    def add_weights(self, name: Any) -> None:
        column, kind = self.find("mass", "sample_weight=", name)
        if not isinstance(kind, self.types.NumericType | self.types.BooleanType):
            raise self.wrong_type("mass", kind, "a weight is a number")
        f, weight = self.f, column.cast("double")
        # Spark sorts NaN above infinity, so this is true of neither.
        good = (weight >= 0) & (weight < math.inf)
        self.totals["good"] = f.count(f.when(good, 1))
        self.totals["mass"], self.totals["squares"] = f.sum(weight), f.sum(weight * weight)

    def wrong_type(self, field: str, kind: Any, remedy: str) -> InputError:
        return InputError(f"{self.places[field]} holds {kind.simpleString()}; {remedy}")

    def collect(self) -> Any:
        """An Arrow table with a row for each cell."""
        keys, totals = ([c.alias(n) for n, c in part.items()] for part in (self.keys, self.totals))
        return self.frame.groupBy(*keys).agg(*totals).toArrow()


def _count_cells(
    ledger: _native.Ledger, cells: Any, systems: int, places: dict[str, str]
) -> _native.Ledger:
    def source(field: str) -> Source:
        if f"{field}_classes" not in cells.column_names:
            return as_column(cells[field], places[field]).source
        sizes = sorted(cells[f"{field}_classes"].drop_null().unique().to_pylist())
        if len(sizes) > 1 or min(sizes, default=2) < 2:
            raise InputError(
                f"{places[field]} has rows of length {' and '.join(map(str, sizes[:2]))}; "
                "give every row one score for each of two or more classes"
            )
        labels = list(ledger.score_labels(sizes[0])) if sizes else []
        return ("coded", cells[field].to_numpy(), as_column(labels, "labels=").source)

    rows, sums = cells["rows"].to_numpy().astype(np.uint64), None
    if "mass" in places:
        if bad := int(rows.sum()) - int(cells["good"].to_numpy().sum()):
            raise InputError(
                f"{places['mass']} is negative, infinite or missing in {bad:,} of its rows; "
                "a weight is a finite number of 0 or more"
            )
        sums = np.column_stack([cells["mass"].to_numpy(), cells["squares"].to_numpy()]).ravel()
    preds = [source(f"y_pred{system}") for system in range(systems)]
    group, slice_ = (source(field) if field in places else None for field in ("groups", "slices"))
    try:
        return ledger.count_aggregated(source("y_true"), preds, rows, sums, group, slice_)
    except RowError as error:
        # The row is that of a cell, which would mean nothing to the user.
        name, system, _, problem = error.args
        field = f"y_pred{system}" if name == "y_pred" else name
        raise InputError(f"{places[field]}: {problem}") from None
