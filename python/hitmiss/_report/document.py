"""A report as data, from which every format is drawn."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from hitmiss._render.elements import PValue, Score, finite
from hitmiss._render.metric_names import plain
from hitmiss._stats.significance import is_significant

Record = Mapping[str, Any]
Medium = Literal["text", "markdown", "page"]


class Document(NamedTuple):
    #: The report's JSON, but with NaN and infinity, and with its classes as columns, for there may
    #: be a million of those.
    data: dict[str, Any]
    #: What the sections need besides, such as the wording of a heading. Each names what it reads.
    facts: dict[str, Any]

    @property
    def confidence(self) -> float:
        level: float = self.facts["confidence"]
        return level

    @property
    def level(self) -> float | None:
        """The confidence, if the scores have intervals."""
        return self.confidence if self.facts["has_intervals"] else None

    def gain(self, metric: str, value: float) -> float:
        """A score or a difference, signed so that more is better."""
        return -value if metric in self.facts["lower_is_better"] else value

    def p_value(self, test: Record) -> PValue:
        adjusted = number(test["p_adjusted"])
        return PValue(adjusted, is_significant(adjusted, self.confidence))

    def with_tables(self, names: Iterable[object]) -> Self:
        """The groups may be very many, so a report that is not about them makes them on demand."""
        if "groups" in names and "groups" not in self.data and "groups" in self.facts:
            return self._replace(data=self.data | {"groups": self.facts["groups"]()})
        return self

    def to_json(self) -> dict[str, Any]:
        return {
            key: _class_records(value) if key == "classes" else _strict(value)
            for key, value in self.data.items()
        }


class Room(NamedTuple):
    """A list of classes or slices is shown whole up to one length, else cut to its worst few."""

    longest: int
    worst: int


def room_in(medium: Medium) -> Room:
    return Room(1000, 1000) if medium == "page" else Room(15, 10)


def wording(medium: Medium) -> Callable[[str], str]:
    """How our own words are written. A terminal shows a metric's name as it is typed."""
    return plain if medium == "page" else str


def number(value: float | None) -> float:
    return math.nan if value is None else value


def score(record: Record) -> Score:
    return Score(*(number(record[key]) for key in Score._fields))


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_strict, value))
    return finite(value) if isinstance(value, float) else value


def _class_records(columns: Record) -> list[dict[str, Any]]:
    listed = {key: own.tolist() if hasattr(own, "tolist") else own for key, own in columns.items()}
    pairs = zip(listed.pop("label"), listed.pop("support"), strict=True)
    classes = [{"label": label, "support": support} for label, support in pairs]
    for metric, values in listed.items():
        for entry, (estimate, low, high) in zip(classes, values, strict=True):
            entry[metric] = {"estimate": finite(estimate), "low": finite(low), "high": finite(high)}
    return classes
