"""A report's JSON data as flat tables, for data frames and CSV."""

import importlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hitmiss import _native
from hitmiss._base.extras import MissingExtraError
from hitmiss._errors import InputError
from hitmiss._render.spelling import described
from hitmiss._report.choices import TABLES
from hitmiss._report.document import Record
from hitmiss._stats.classes import Confusion

# In these columns None is a label or a name that is missing. Elsewhere it is an undefined number.
_LABELS = ("label", "true", "pred", "column", "slice", "group")
_WHEN_EMPTY = {
    "findings": ("conditions", "n_rows", "n_wrong", "estimate", "low", "high", "rest"),
    "classes": ("label", "support"),
    "top_confusions": Confusion._fields,
    "changes": (
        *("a", "b", "label", "metric", "support", "score_a", "score_b"),
        *("estimate", "low", "high", "p_value", "p_adjusted"),
    ),
}


def tables_in(data: Record) -> list[str]:
    """The report's tables, its main one first. No mistakes is a finding, but no slices is not."""
    lacking = ["slices"] * (not data.get("slices")) + ["changes"] * (data["task"] == "values")
    # The scores in a comparison's JSON only repeat those of its best system.
    lacking += ["scores"] * ("systems" in data)
    return [name for name in TABLES if name in data and name not in lacking]


def check_table(data: Record, name: object) -> None:
    if name not in (present := tables_in(data)):
        listed = ", ".join(map(repr, present))
        raise InputError(f"this report has no table {name!r}", f"choose from {listed}")


def records(data: Record, name: str) -> Sequence[Record]:
    """A table's rows, still nested."""
    if name == "scores":
        return [{"metric": metric, **score} for metric, score in data[name].items()]
    if name == "findings":
        return [{**own, "conditions": described(own["conditions"])} for own in data[name]]
    if name == "slices" and "tests" in data:
        return [row for part in data[name] for row in _tests_in(part)]
    rows: Sequence[Record] = data[name]
    return rows


def _tests_in(part: Record) -> Iterator[Record]:
    keys = {key: part[key] for key in ("column", "slice", "n_rows")}
    scores = {system["name"]: system["scores"] for system in part["systems"]}
    for test in part["tests"]:
        sides = {f"score_{side}": scores[test[side]][test["metric"]] for side in "ab"}
        yield {**keys, **test, **sides}


def _flat(record: Record) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if key == "scores":
            # A metric that is a function may have the name of another column.
            yield from _flat({f"score_{m}" if m in record else m: s for m, s in value.items()})
        elif key == "runs":
            yield "n_runs", len(value)
        elif isinstance(value, Mapping):
            yield from _flat({key if k == "estimate" else f"{key}_{k}": value[k] for k in value})
        else:
            yield key, math.nan if value is None and key not in _LABELS else value


def columns(data: Record, name: str | None) -> dict[str, list[Any]]:
    """A table's columns by name. Without a name, those of the report's main table."""
    name = tables_in(data)[0] if name is None else name
    check_table(data, name)
    rows = [dict(_flat(record)) for record in records(data, name)]
    header = [key for row in rows for key in row] or _WHEN_EMPTY.get(name, ())
    return {key: [row.get(key, math.nan) for row in rows] for key in dict.fromkeys(header)}


def as_csv(table: Mapping[str, Sequence[Any]]) -> str:
    cells = [[key, *map(_cell, values)] for key, values in table.items()]
    return _native.to_csv(cells).decode().removesuffix("\n")


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).encode(errors="backslashreplace").decode()


def as_frame(table: Mapping[str, Sequence[Any]]) -> Any:
    try:
        pd = importlib.import_module("pandas")
    except ImportError as error:
        raise MissingExtraError(
            f"this needs pandas, which could not be imported ({error})",
            "run pip install pandas, or use to_dict()",
        ) from error
    # Beside a missing label, pandas would turn whole numbers into floats.
    return pd.DataFrame(
        {key: pd.Series(own, dtype=object if None in own else None) for key, own in table.items()}
    )
