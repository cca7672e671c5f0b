"""A report as tables that each stand alone under a caption, as those of a paper do."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hitmiss._errors import InputError, Message, option, warn
from hitmiss._render.elements import Cell, Score, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.metric_names import readable
from hitmiss._render.spelling import named, percent
from hitmiss._report.conditions import cited
from hitmiss._report.document import Document, Record, score
from hitmiss._report.tables import check_table, tables_in

MOST_ROWS = 100
_MOST_MATRIX_LABELS = 12


def chosen_tables(data: Record, tables: Sequence[str] | None, every: bool) -> list[str]:
    """Check the user's choice. Unasked, a comparison has only its systems, unless `every`."""
    if tables is not None:
        for name in tables or (None,):
            check_table(data, name)
        return list(dict.fromkeys(tables))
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
    known = [*(own["name"] for own in data.get("systems", ())), *systems[0].get("scores", ())]
    known += [metric for own in data.get("classes", ())[:1] for metric in scored_keys(own)]
    known += [own["metric"] for own in data.get("changes", ())[:1]]
    known += (data.get("threshold") or {}).get("scores", ())
    for old in names:
        if old not in known:
            fault = f"{option('names')} has {old!r}, which is no metric or system of this report"
            warn(Message(fault, f"choose from {', '.join(map(repr, dict.fromkeys(known)))}"))
    return names


@dataclass(frozen=True)
class Editor:
    """Words the tables of one paper. Reads the facts "size", "conditions" and "positive"."""

    document: Document
    #: The document's strict JSON.
    data: Record
    names: Mapping[str, str]
    intervals: bool

    @property
    def facts(self) -> Record:
        return self.document.facts

    def tested(self, tests: Sequence[Record]) -> tuple[list[str], list[list[Cell]], str]:
        """The header and the rows, and what is taken from what."""
        rows: list[list[Cell]] = [
            [self.system(t["a"]), self.system(t["b"]), self.metric(t["metric"]), score(t)]
            for t in tests
        ]
        rows = [[*row, self.document.p_value(test)] for row, test in zip(rows, tests, strict=True)]
        is_plain = all(test.get("p_value") == test["p_adjusted"] for test in tests)
        header = ["A", "B", "Metric", "Difference", "p" if is_plain else "Adjusted p"]
        if len({(test["a"], test["b"]) for test in tests}) != 1:
            return header, rows, "A minus B"
        return header[2:], [row[2:] for row in rows], f"{rows[0][0]} minus {rows[0][1]}"

    def metric(self, name: str) -> str:
        return self.names.get(name, readable(name))

    def system(self, name: str) -> str:
        return self.names.get(name, named(name))

    def captioned(
        self,
        name: str,
        title: str,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        *key: str,
    ) -> CaptionedTable:
        told = []
        cells = (getattr(cell, "score", cell) for row in rows for cell in row)
        if self.intervals and any(isinstance(c, Score) and not math.isnan(c.low) for c in cells):
            told.append(f"Brackets hold {percent(self.document.confidence)} confidence intervals.")
        positive = self.data.get("pos_label", self.facts["positive"])
        if positive is not None and name in ("scores", "threshold", "slices", "systems", "tests"):
            told.append(f"The positive class is {cited(positive)}.")
        details = " ".join(filter(None, map(str.strip, [*told, *key, *self.facts["conditions"]])))
        title = f"{title} on {self.facts['size']}."
        return CaptionedTable(name, title, details, Table(header, rows))


def scored_keys(record: Record) -> list[str]:
    return [key for key, value in record.items() if isinstance(value, Mapping)]
