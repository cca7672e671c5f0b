"""Turns a report that an earlier release pickled into today's. No number is computed again.

The classes here have the names and the fields that they had then.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hitmiss._render.elements import Block, Cells, Entry, Table
from hitmiss._render.spelling import counted, named
from hitmiss._render.svg import heat_map_blocks
from hitmiss._report import gates
from hitmiss._report.captioned import scored_keys
from hitmiss._report.document import Document, score
from hitmiss._report.sections import classes, closing, slices, top_confusions
from hitmiss._report.summaries import score_dicts
from hitmiss._stats.classes import Confusion

# In the first form: the size, the heading of the scores, and their two tables.
_OPENING_BLOCKS = 4


class Layouts(NamedTuple):
    printed: Sequence[Block]
    document: Sequence[Block]
    page: Any
    #: In the first form, a comparison's table of systems with its caption.
    title: Any = None
    prints_title: bool = False
    examples: Any = None


class Paper(NamedTuple):
    size: str
    conditions: Sequence[str]
    confidence: float
    leading: Sequence[str] = ()
    positive: Any = None
    systems: Table | None = None
    baseline: str | None = None
    legends: tuple[str, str] = ("", "")


class Slice(NamedTuple):
    value: Any
    n_rows: int
    scores: Any


class Test(NamedTuple):
    a: str
    b: str
    metric: str
    difference: Any
    p_value: float
    p_adjusted: float
    significant: bool


class Standings(NamedTuple):
    n_rows: int
    systems: Any
    tests: Sequence[Test]


class Summary:
    """Takes the figures of a matrix as attributes."""

    def to_dict(self) -> None:
        """A pickle looks up this name and the next two, and only their arguments are read."""


_page = _comparison_dict = Summary.to_dict


def of_second_form(state: Sequence[Any]) -> Document:
    _, layouts, content, notes, signature, _, warnings, outcomes, paper = state
    data = content() | {"notes": list(notes), "signature": signature}
    data["warnings"] = [warning.marked for warning in warnings]
    data["gates"] = [gates.Outcome(*outcome).to_dict() for outcome in outcomes]
    data["title"] = layouts.title
    if layouts.examples is not None:
        data["examples"] = list(layouts.examples)
    if "classes" in data:
        found = data["classes"]
        data["classes"] = {key: [own[key] for own in found] for key in ("label", "support")}
        for metric in scored_keys(found[0]) if found else ():
            data["classes"][metric] = [list(score(own[metric])) for own in found]
    document = Document(data, _facts(paper, data) | {"prints_title": layouts.prints_title})
    return _with_layouts(document, layouts, layouts.page())


def of_first_form(state: Mapping[str, Any]) -> Document:
    old, confidence = state["_layouts"], state["_confidence"]
    *figures, notes, signature = state["_content"].args
    ending = {"notes": list(notes), "signature": signature}
    ending |= {"warnings": [], "gates": [], "title": None}
    if old.title is not None:
        data = _comparison(*figures) | ending
        paper = _comparison_paper(old.title[0], old.title[1], data=data, confidence=confidence)
        return _with_layouts(Document(data, _facts(paper, data)), old, old.document)
    summary, matrix, *_ = old.page.args
    view, leading = matrix._view, list(dict.fromkeys([*summary.requested, "f1_macro", "accuracy"]))
    size = counted(summary.n_rows, "weighted row" if summary.weighted else "row")
    size += "" if summary.n_groups is None else f" in {counted(summary.n_groups, 'group')}"
    data = _matrix(summary) | ending
    facts = _facts(Paper(size, (), confidence, leading, summary.positive), data) | {
        "true_rows": summary.true_rows[: len(summary.support)],
        "unit": "weight" if summary.weighted else "rows",
        "lower_is_better": list(filter(view.lower_is_better, leading)),
        "named_slices": False,
    }
    document, page = Document(data, facts), list(old.printed[:_OPENING_BLOCKS])
    page += heat_map_blocks(Cells(view.labels(), view.n_classes, *view.cells()))
    for section in (classes, top_confusions, slices, closing):
        page += section.blocks(document, "page")
    return _with_layouts(document, old, page)


def _with_layouts(document: Document, old: Layouts, page: Sequence[Any]) -> Document:
    # Below protocol 2, a named tuple comes back without the fields that it has gained.
    document.facts["layouts"] = {
        medium: [Table(*block) if isinstance(block, Table) else block for block in blocks]
        for medium, blocks in (("text", old.printed), ("markdown", old.document), ("page", page))
    }
    return document


def _facts(paper: Paper, data: Mapping[str, Any]) -> dict[str, Any]:
    facts: dict[str, Any] = paper._asdict() | {"prints_title": False}
    if (table := facts.pop("systems")) is not None:
        names = [system["name"] for system in data["systems"]]
        columns = [dict(zip(names, cells, strict=True)) for cells in zip(*table[1], strict=True)]
        facts["marks"], facts["sizes"] = {}, {}
        for title, column in zip(table[0][1:], columns[1:], strict=True):
            if isinstance(column[names[0]], Entry):
                facts["marks"][title] = {name: list(entry[1:]) for name, entry in column.items()}
            else:
                facts["sizes"] = column
        facts["metrics"] = list(facts["marks"])
    return facts


def _matrix(old: Any) -> dict[str, Any]:
    labels = list(old.labels)
    return {
        "task": "labels",
        **{key: getattr(old, key) for key in ("n_rows", "n_skipped", "n_groups")},
        "labels": labels,
        "counts": None if old.counts is None else np.asarray(old.counts).tolist(),
        "scores": score_dicts(old.scores),
        "classes": {"label": labels[: len(old.support)], "support": old.support} | old.class_scores,
        "top_confusions": [Confusion(*each)._asdict() for each in old.top_confusions],
        "slices": [_slice(value, n) | {"scores": score_dicts(own)} for value, n, own in old.slices],
        "slice_verdict": None,
    }


def _comparison(
    sizes: Mapping[str, Any], whole: Standings, slices: Mapping[Any, Standings]
) -> dict[str, Any]:
    best = score_dicts(next(iter(whole.systems.values())))
    listed = [_slice(value, part.n_rows) | _standings(part) for value, part in slices.items()]
    heading = {"task": "labels", **sizes, "scores": best}
    return {**heading, **_standings(whole), "changes": [], "slices": listed}


def _standings(old: Standings) -> dict[str, Any]:
    tests = [
        {"a": t.a, "b": t.b, "metric": t.metric, **t.difference._asdict(), "p_value": t.p_value}
        | {"p_adjusted": t.p_adjusted, "fixed": None, "broken": None, "method": None}
        for t in old.tests
    ]
    systems = [{"name": name, "scores": score_dicts(own)} for name, own in old.systems.items()]
    return {"systems": systems, "tests": tests}


def _slice(value: Any, n_rows: int) -> dict[str, Any]:
    return {"column": None, "slice": value, "n_rows": n_rows}


def _comparison_paper(
    systems: Table, caption: str, *, data: Mapping[str, Any], confidence: float
) -> Paper:
    """Only the caption kept what the systems were scored on, the baseline, and the kind of test."""
    size = caption.partition(" on ")[2].partition(", best first")[0]
    key, star, rest = caption.rpartition(" * marks p ")
    names = (system["name"] for system in data["systems"])
    baseline = next((name for name in names if key.endswith(f"baseline, {named(name)}.")), None)
    legend = star.lstrip() + rest
    # The slices were corrected as a family of their own.
    in_slices = legend.partition(" for ")[0].removesuffix(".") + "."
    table, legends = Table(*systems), (legend, in_slices)
    return Paper(size, (), confidence, systems=table, baseline=baseline, legends=legends)
