"""The aggregation that Spark runs."""

import math
from typing import Any

from hitmiss import _native
from hitmiss._base.extras import require
from hitmiss._errors import InputError
from hitmiss._inputs.options import check_scores_in_rows


class Query:
    """Builds the aggregation, under column names that cannot clash with the frame's."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.f = require("pyspark.sql.functions", "spark")
        self.types = require("pyspark.sql.types", "spark")
        self.keys: dict[str, Any] = {}
        self.totals: dict[str, Any] = {"rows": self.f.count(self.f.lit(1))}
        self.times = self.f.lit(1)
        """How many rows each stands for."""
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
            raise InputError(
                f"{option} {name!r} is not one column", f"choose from {known}"
            ) from None
        return column, found.dataType

    def values(self, field: str, option: str, name: Any) -> tuple[Any, Any]:
        """As `find`, with an MLlib vector as an array."""
        (column, kind), f, t = self.find(field, option, name), self.f, self.types
        if type(kind).__name__ == "VectorUDT":
            scores = require("pyspark.ml.functions", "spark").vector_to_array(column)
            column, kind = f.when(column.isNotNull(), scores), t.ArrayType(t.DoubleType())
        return column, kind

    def add_key(self, field: str, option: str, name: Any) -> Any:
        (column, kind), t = self.find(field, option, name), self.types
        if not isinstance(kind, t.StringType | t.BooleanType | t.NumericType | t.NullType):
            raise self.wrong_type(field, kind, "cast it to int or string")
        # Another collation would make one cell of 'a' and 'A', spelled as whichever came first.
        is_text = isinstance(kind, t.StringType)
        self.keys[field] = self.f.collate(column, "UTF8_BINARY") if is_text else column
        return kind

    def add_labels(self, field: str, option: str, name: Any) -> None:
        if isinstance(kind := self.add_key(field, option, name), self.types.FractionalType):
            # Scores given as labels would make a cell of every row. One is enough to refuse them.
            column = self.keys.pop(field)
            fraction = ~self.f.isnan(column) & (column % 1 != 0)
            # In the column's own type, since as doubles two long decimals could be one.
            half = self.f.lit(0.5).try_cast(kind)
            self.keys[f"{field}_whole"] = self.f.when(fraction, half).otherwise(column)
            self.totals[field] = self.f.min(column)

    def add_predictions(
        self, field: str, name: Any, state: _native.LabelState, system: int
    ) -> None:
        f, t = self.f, self.types
        column, kind = self.values(field, "pred=", name)
        if thresholds := state.thresholds():
            if not isinstance(kind, t.NumericType):
                raise self.wrong_type(field, kind, "threshold= takes one number per row")
            # A float32 score of 0.7 is at least a threshold of 0.7, as it is in numpy.
            at = f.lit(thresholds[system]).cast("float" if kind == t.FloatType() else "double")
            self.add_scores(field, ~f.isnan(column), (column >= at).cast("int"), f.lit(2))
        elif isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.NumericType):
            check_scores_in_rows(state.class_axis)
            whole = f.forall(column, lambda score: score.isNotNull() & ~f.isnan(score))
            largest = f.array_position(column, f.array_max(column)) - 1
            self.add_scores(field, whole, largest, f.array_size(column))
        else:
            self.add_labels(field, "pred=", name)

    def add_scores(self, field: str, present: Any, position: Any, classes: Any) -> None:
        """Positions among the classes, with -1 for a missing prediction."""
        self.keys[field] = self.f.coalesce(self.f.when(present, position), self.f.lit(-1))
        self.keys[f"{field}_classes"] = classes

    def add_frequencies(self, name: Any) -> None:
        column, kind = self.find("rows", "frequency=", name)
        if not isinstance(kind, self.types.NumericType):
            raise self.wrong_type("rows", kind, "a frequency is a whole number")
        f, is_whole = self.f, (column >= 0) & (column < 2**53) & (column % 1 == 0)
        self.frame = self.frame.where(~column.eqNullSafe(0))
        self.times = f.when(is_whole, column.cast("long")).otherwise(0)
        self.totals["rows"] = f.sum(self.times)
        self.totals["broken"] = f.count(f.when(self.times == 0, 1))

    def add_weights(self, name: Any) -> None:
        column, kind = self.find("mass", "sample_weight=", name)
        if not isinstance(kind, self.types.NumericType | self.types.BooleanType):
            raise self.wrong_type("mass", kind, "a weight is a number")
        f, weight = self.f, column.cast("double")
        # Spark sorts NaN above infinity, so this is true of neither.
        good = (weight >= 0) & (weight < math.inf)
        self.totals["good"] = f.sum(f.when(good, self.times).otherwise(0))
        self.totals["mass"] = f.sum(self.times * weight)
        self.totals["squares"] = f.sum(self.times * weight * weight)

    def wrong_type(self, field: str, kind: Any, remedy: str) -> InputError:
        return InputError(f"{self.places[field]} holds {kind.simpleString()}", remedy)

    def collect(self) -> Any:
        """An Arrow table with a row for each cell."""
        keys, totals = ([c.alias(n) for n, c in part.items()] for part in (self.keys, self.totals))
        return self.frame.groupBy(*keys).agg(*totals).toArrow()
