"""A report as tables that each stand alone under a caption, as those of a paper do."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hitmiss._errors import InputError, Message, option, warn
from hitmiss._render.blocks import Cell, Entry, PValue, Score, Share, Table
from hitmiss._render.figures import Exhibit
from hitmiss._render.metric_names import readable
from hitmiss._render.spelling import counted, named, percent
from hitmiss._report.conditions import cited
from hitmiss._report.tables import Record, check_table, records, tables_in
from hitmiss._stats.significance import error_rate, is_significant

_MOST_ROWS = 100
_MOST_MATRIX_LABELS = 12


class Paper(NamedTuple):
    """What a paper's tables need besides the report's JSON data."""

    #: What the scores were measured on, as "600 rows in 120 groups".
    size: str
    conditions: Sequence[str]
    confidence: float
    #: The metrics that the slices of one system are shown by.
    leading: Sequence[str] = ()
    #: The class that a bare name such as "f1" scores, if there is one.
    positive: Any = None
    #: The rest is for a comparison.
    systems: Table | None = None
    baseline: str | None = None
    #: What a star means, on all the rows and in the slices.
    legends: tuple[str, str] = ("", "")


def exhibits(
    paper: Paper, data: Record, tables: Iterable[str], names: Mapping[str, str], intervals: bool
) -> list[Exhibit]:
    """The tables with these names. One that has no rows is left out."""
    editor = _Editor(paper, data, names, intervals)
    return [each for name in tables for each in getattr(editor, name)() if each.table.rows]


def chosen_tables(data: Record, tables: Iterable[str] | str | None, every: bool) -> list[str]:
    """Check the user's choice. Unasked, a comparison has only its systems, unless `every`."""
    if tables is not None:
        several = isinstance(tables, Iterable) and not isinstance(tables, str)
        wanted: list[Any] = list(tables) if several else [tables]
        for name in wanted or [None]:
            check_table(data, name)
        return list(dict.fromkeys(wanted))
    if "systems" in data:
        return tables_in(data) if every else ["systems"]
    usual = tables_in(data)
    if data.get("counts") and len(data["labels"]) <= _MOST_MATRIX_LABELS:
        usual[usual.index("top_confusions")] = "matrix"
    return usual + ["errors"] * (data["task"] == "spans")


def checked_names(data: Record, names: Mapping[str, str] | None) -> Mapping[str, str]:
    if names is None:
        return {}
    if not isinstance(names, Mapping) or not all(isinstance(new, str) for new in names.values()):
        remedy = "map each metric or system to its new name, as {'f1_macro': 'F1'} does"
        raise InputError(f"{option('names')} is {names!r}", remedy)
    systems = data.get("systems", [data])
    known = [*(own["name"] for own in data.get("systems", ())), *systems[0]["scores"]]
    known += [metric for own in data.get("classes", ())[:1] for metric in _scored(own)]
    known += [own["metric"] for own in data.get("changes", ())[:1]]
    known += (data.get("threshold") or {}).get("scores", ())
    for old in names:
        if old not in known:
            fault = f"{option('names')} has {old!r}, which is no metric or system of this report"
            warn(Message(fault, f"choose from {', '.join(map(repr, dict.fromkeys(known)))}"))
    return names


def systems_key(baseline: str | None, spell: Callable[[str], str]) -> str:
    """How to read the table of systems."""
    rival = "that best" if baseline is None else f"the baseline, {spell(baseline)}"
    return f"The best of each column is bold, and a starred score differs from {rival}."


@dataclass(frozen=True)
class _Editor:
    """Has a method for each table, under that table's name."""

    paper: Paper
    data: Record
    names: Mapping[str, str]
    intervals: bool

    def scores(self) -> Iterator[Exhibit]:
        def listed(name: str, title: str, scores: Record, *key: str) -> Exhibit:
            rows = [(self._metric(metric), _score(score)) for metric, score in scores.items()]
            return self._exhibit(name, title, ("Metric", "Score"), rows, *key)

        yield listed("scores", "Scores", self.data["scores"])
        if chosen := self.data.get("threshold"):
            title = f"Scores at the threshold {chosen['value']}"
            key = f"{self._metric(chosen['metric'])} chose the threshold on these rows"
            if guarantee := chosen.get("guarantee"):
                key += f", so as to keep its condition with a probability of {percent(guarantee)}."
            else:
                key += ", and only the first score is corrected for that."
            yield listed("threshold", title, chosen["scores"], key)

    def classes(self) -> Iterator[Exhibit]:
        found, key = self.data["classes"], ""
        metrics = _scored(found[0]) if found else []
        if len(found) > _MOST_ROWS:
            key = f"These are the {_MOST_ROWS} largest of {counted(len(found), 'class')}."
            found = sorted(found, key=lambda own: -own["support"])[:_MOST_ROWS]
        rows: list[Sequence[Cell]] = [
            (named(own["label"]), *(_score(own[metric]) for metric in metrics), own["support"])
            for own in found
        ]
        header = ("Class", *map(self._metric, metrics), "Support")
        yield self._exhibit("classes", "Scores of each class", header, rows, key)

    def top_confusions(self) -> Iterator[Exhibit]:
        rows = [
            (named(own["true"]), named(own["pred"]), own["count"], Share(_number(own["share"])))
            for own in self.data["top_confusions"]
        ]
        header = ("True", "Predicted", "Count", "Share of true")
        yield self._exhibit("top_confusions", "The commonest confusions", header, rows)

    def matrix(self) -> Iterator[Exhibit]:
        labels, n_classes = list(map(named, self.data["labels"])), len(self.data["classes"])
        rows = [(labels[i], *row) for i, row in enumerate(self.data["counts"][:n_classes])]
        key = "Each line is a true class, and each column a predicted one."
        yield self._exhibit("matrix", "Confusion matrix", ("", *labels), rows, key)

    def errors(self) -> Iterator[Exhibit]:
        rows = [(kind.replace("_", " ").capitalize(), n) for kind, n in self.data["errors"].items()]
        yield self._exhibit("errors", "Kinds of mistake", ("Kind", "Count"), rows)

    def slices(self) -> Iterator[Exhibit]:
        found, key = records(self.data, "slices"), ""
        if len(found) > _MOST_ROWS:
            key = f"These are {_MOST_ROWS} lines of {len(found):,}: any starred, then the largest."

            def rank(own: Record) -> tuple[bool, int]:
                return not ("p_adjusted" in own and self._p(own).significant), -own["n_rows"]

            found = sorted(found, key=rank)[:_MOST_ROWS]
        several = len({own["column"] for own in found}) > 1
        places = [
            (f"{own['column']}: " * several + named(own["slice"]), own["n_rows"]) for own in found
        ]
        if self.paper.systems is None:
            metrics = self.paper.leading
            header, title = list(map(self._metric, metrics)), "Scores of each slice"
            key += f" {self.data.get('slice_verdict') or ''}"
            cells: list[list[Cell]] = [[_score(own["scores"][m]) for m in metrics] for own in found]
        else:
            header, cells, pair = self._tested(found)
            title, key = f"Differences in each slice, {pair},", f"{key} {self.paper.legends[1]}"
        rows = [(*place, *own) for place, own in zip(places, cells, strict=True)]
        yield self._exhibit("slices", title, ("Slice", "Rows", *header), rows, key)

    def systems(self) -> Iterator[Exhibit]:
        assert self.paper.systems is not None
        found, baseline = self.data["systems"], self.paper.baseline
        header = [
            self._metric(title) if isinstance(cell, Entry) else title.capitalize()
            for title, cell in zip(
                self.paper.systems.header, self.paper.systems.rows[0], strict=True
            )
        ]
        pairs = zip(found, self.paper.systems.rows, strict=True)
        rows = [[self._system(own["name"]), *row[1:]] for own, row in pairs]
        key = [systems_key(baseline, self._system)]
        if "runs" in found[0]:
            key.insert(0, "Each score is the mean over training runs.")
            header.append("Runs")
            rows = [[*row, len(own["runs"])] for own, row in zip(found, rows, strict=True)]
        title = f"Scores of {counted(len(rows), 'system')}, best first,"
        yield self._exhibit("systems", title, header, rows, *key, self.paper.legends[0])

    def tests(self) -> Iterator[Exhibit]:
        header, rows, pair = self._tested(self.data["tests"])
        yield self._exhibit("tests", f"Differences, {pair},", header, rows, self.paper.legends[0])

    def changes(self) -> Iterator[Exhibit]:
        if not (found := self.data["changes"]):
            return
        a, b = (self._system(found[0][side]) for side in "ab")
        rows: list[Sequence[Cell]] = [
            (
                *(named(own["label"]), own["support"]),
                *(Score(_number(own["score_a"])), Score(_number(own["score_b"]))),
                *(_score(own), self._p(own)),
            )
            for own in found
        ]
        header = ("Class", "Support", a, b, "Difference", "Adjusted p")
        title = (
            f"{self._metric(found[0]['metric'])} of the classes that differ most, {a} minus {b},"
        )
        level = percent(error_rate(self.paper.confidence))
        key = f"* marks p under {level}, after Holm\u2019s correction over all the classes."
        yield self._exhibit("changes", title, header, rows, key)

    def _tested(self, tests: Sequence[Record]) -> tuple[list[str], list[list[Cell]], str]:
        """The header and the rows, and what is taken from what."""
        rows: list[list[Cell]] = [
            [self._system(t["a"]), self._system(t["b"]), self._metric(t["metric"]), _score(t)]
            for t in tests
        ]
        rows = [[*row, self._p(test)] for row, test in zip(rows, tests, strict=True)]
        header = ["A", "B", "Metric", "Difference", _p_title(tests)]
        if len({(test["a"], test["b"]) for test in tests}) != 1:
            return header, rows, "A minus B"
        return header[2:], [row[2:] for row in rows], f"{rows[0][0]} minus {rows[0][1]}"

    def _p(self, test: Record) -> PValue:
        adjusted = _number(test["p_adjusted"])
        return PValue(adjusted, is_significant(adjusted, self.paper.confidence))

    def _metric(self, name: str) -> str:
        return self.names.get(name, readable(name))

    def _system(self, name: str) -> str:
        return self.names.get(name, named(name))

    def _exhibit(
        self,
        name: str,
        title: str,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        *key: str,
    ) -> Exhibit:
        paper, told = self.paper, []
        cells = (getattr(cell, "score", cell) for row in rows for cell in row)
        if self.intervals and any(isinstance(c, Score) and not math.isnan(c.low) for c in cells):
            told.append(f"Brackets hold {percent(paper.confidence)} confidence intervals.")
        positive = self.data.get("pos_label", paper.positive)
        if positive is not None and name in ("scores", "threshold", "slices", "systems", "tests"):
            told.append(f"The positive class is {cited(positive)}.")
        details = " ".join(filter(None, map(str.strip, [*told, *key, *paper.conditions])))
        return Exhibit(name, f"{title} on {paper.size}.", details, Table(header, rows))


def _scored(record: Record) -> list[str]:
    return [key for key, value in record.items() if isinstance(value, Mapping)]


def _p_title(tests: Sequence[Record]) -> str:
    return "p" if all(t.get("p_value") == t["p_adjusted"] for t in tests) else "Adjusted p"


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _score(record: Record) -> Score:
    return Score(*(_number(record[key]) for key in Score._fields))
