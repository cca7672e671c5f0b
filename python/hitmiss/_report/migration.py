"""Turns a report that the first release pickled into today's. No number is computed again.

Such a pickle also names `Test` and `Standings`, whose first fields must keep their order, and two
functions of `build`. Only the arguments that were stored for those functions are read.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from hitmiss._render.blocks import Block, Cells, Table
from hitmiss._render.formats import Layouts
from hitmiss._render.spelling import named
from hitmiss._render.svg import heat_map_blocks
from hitmiss._report.classes import ClassScores, confusion_blocks, confusion_dicts
from hitmiss._report.exhibits import Paper
from hitmiss._report.layout import IN_BROWSER, closing, rows_in_groups, slice_blocks
from hitmiss._report.options import Scales
from hitmiss._report.standings import Standings, Test
from hitmiss._report.summaries import Summary, score_dicts
from hitmiss._stats.classes import Confusion

# The size, the heading of the scores, and their two tables.
_OPENING_BLOCKS = 4


class OldLayouts(NamedTuple):
    printed: Sequence[Block]
    document: Sequence[Block]
    page: Any
    #: A comparison's table of systems, and its caption.
    paper: Any


class OldSummary:
    """Takes the figures of a matrix as attributes."""

    def to_dict(self) -> None:
        """The pickle looks this name up, and nothing calls it."""


def migrated(state: Mapping[str, Any]) -> tuple[Any, ...]:
    """The arguments of `Report`, from the attributes that it had in the first release."""
    old, confidence = state["_layouts"], state["_confidence"]
    *figures, notes, signature = state["_content"].args
    printed, document = (list(map(_filled, blocks)) for blocks in (old.printed, old.document))
    if old.paper is None:
        summary, matrix, *_ = old.page.args
        data, sections, paper = _matrix(summary, matrix, confidence)
        page = [*printed[:_OPENING_BLOCKS], *sections, *closing(notes, signature)]
    else:
        data, page = _comparison(*figures), document
        systems, caption = old.paper
        paper = _comparison_paper(systems, caption, data, confidence)
    layouts = Layouts(printed, document, partial(list, page))
    return layouts, partial(deepcopy, data), notes, signature, confidence, (), (), paper


def _filled(block: Block) -> Block:
    """Below protocol 2, a named tuple comes back without the fields that it has gained."""
    return Table(*block) if isinstance(block, Table) else block


def _matrix(old: Any, matrix: Any, confidence: float) -> tuple[dict[str, Any], list[Block], Paper]:
    view, n = matrix._view, len(old.support)
    classes = ClassScores(old.labels[:n], old.true_rows[:n], old.support, old.class_scores)
    confusions = [Confusion(*each) for each in old.top_confusions]
    data = {
        "task": "labels",
        **{key: getattr(old, key) for key in ("n_rows", "n_skipped", "n_groups")},
        "labels": list(old.labels),
        "counts": None if old.counts is None else old.counts.tolist(),
        "scores": score_dicts(old.scores),
        "classes": classes.to_dicts(),
        "top_confusions": confusion_dicts(confusions),
        "slices": [
            _slice(value, n_rows) | {"scores": score_dicts(scores)}
            for value, n_rows, scores in old.slices
        ],
    }
    leading = list(dict.fromkeys([*old.requested, "f1_macro", "accuracy"]))
    scales = Scales(frozenset(filter(view.lower_is_better, leading)), {})
    summary = Summary(None, old.scores, old.requested, leading, scales, old.slices)
    sections = [
        *heat_map_blocks(Cells(view.labels(), view.n_classes, *view.cells())),
        *classes.blocks(IN_BROWSER),
        *confusion_blocks(confusions, "weight" if old.weighted else "rows"),
        *slice_blocks(summary, IN_BROWSER),
    ]
    paper = Paper(rows_in_groups(matrix._rows), (), confidence, leading, old.positive)
    return data, sections, paper


def _comparison(
    sizes: Mapping[str, Any], whole: Standings, slices: Mapping[Any, Standings]
) -> dict[str, Any]:
    best = score_dicts(next(iter(whole.systems.values())))
    listed = [_slice(value, part.n_rows) | _standings(part) for value, part in slices.items()]
    heading = {"task": "labels", **sizes, "scores": best}
    return {**heading, **_standings(whole), "changes": [], "slices": listed}


def _standings(old: Standings) -> dict[str, Any]:
    return Standings(old.n_rows, old.systems, [Test(*test) for test in old.tests]).to_dict()


def _slice(value: Any, n_rows: int) -> dict[str, Any]:
    return {"column": None, "slice": value, "n_rows": n_rows}


def _comparison_paper(
    systems: Table, caption: str, data: Mapping[str, Any], confidence: float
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
