"""What the report of one matrix shows, and in which order. No table grows with the class count."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from hitmiss._native import View
from hitmiss._render import html
from hitmiss._render.blocks import Block, Cells, Heading, Sentence, Table
from hitmiss._render.figures import Style
from hitmiss._render.spelling import counted, named, width, with_level
from hitmiss._render.svg import heat_map_blocks
from hitmiss._report.classes import (
    MOST_CONFUSIONS,
    ClassScores,
    confusion_blocks,
    confusion_dicts,
    ratio_table,
)
from hitmiss._report.layout import IN_BROWSER, IN_PRINT, score_blocks
from hitmiss._report.summaries import Sections, Summary, score_dicts
from hitmiss._stats.classes import AVERAGES, RATIOS, top_confusions
from hitmiss._stats.rows import Rows
from hitmiss._tasks.labels.cells import dense
from hitmiss._tasks.labels.notes import Census, few_rows, label_notes, micro_is_accuracy
from hitmiss._tasks.labels.scoring import LabelScoring

_MOST_DENSE_LABELS = 100
_MOST_MATRIX_LABELS = 12
_MATRIX_COLUMNS_WIDTH = 84
# The first rows of a binary report: each one's title, and its metric.
_BINARY = {
    "sensitivity (recall)": "recall",
    "specificity": "specificity",
    "precision": "precision",
    "npv": "npv",
    "f1": "f1",
}


def sections(rows: Rows, scoring: LabelScoring, summary: Summary) -> Sections:
    view, census = rows.view, Census(rows, scoring)
    labels, n_classes = census.labels, census.n_classes
    classes = ClassScores.of(view, labels, scoring, summary.plan)
    counts = dense(view) if len(labels) <= _MOST_DENSE_LABELS else None
    confusions = top_confusions(view, labels, MOST_CONFUSIONS)
    scores = _scores(summary, classes.labels, scoring.positive(view), scoring.is_binary(view))
    mistakes = confusion_blocks(confusions, "weight" if view.weighted else "rows")
    size = f", {counted(n_classes, 'class')}"
    if not census.averaged.all():
        size += f" ({census.averaged.sum():,} in the averages)"

    def content() -> dict[str, Any]:
        return {
            "labels": list(labels),
            "counts": None if counts is None else counts.tolist(),
            "scores": score_dicts(summary.scores),
            "classes": classes.to_dicts(),
            "top_confusions": confusion_dicts(confusions),
        }

    def page() -> list[Block]:
        return [*scores, *heat_map_blocks(cells_of(view)), *classes.blocks(IN_BROWSER), *mistakes]

    return Sections(
        [*scores, *classes.blocks(IN_PRINT), *(_matrix(labels, n_classes, counts) or mistakes)],
        size,
        notes=[*label_notes(census), *few_rows(census, "too few for a steady score")],
        last_notes=list(micro_is_accuracy(census)),
        content=content,
        page=page,
    )


def cells_of(view: View) -> Cells:
    return Cells(view.labels(), view.n_classes, *view.cells())


def notebook_display(view: View) -> str:
    """What a notebook shows for a matrix: nothing that needs resampling."""
    size = Sentence(f"{counted(view.n_rows, 'row')}, {counted(view.n_classes, 'class')}")
    return html.fragment([*heat_map_blocks(cells_of(view)), size], Style())


def _scores(summary: Summary, classes: Sequence[Any], positive: Any, binary: bool) -> list[Block]:
    grid = AVERAGES
    # As the class is spelled: True rather than 1.
    positive = next((label for label in classes[:2] if label == positive), positive)
    if positive is not None and not binary:
        grid = {f"class {named(positive)}": list(RATIOS)} | grid
    table, others = ratio_table(summary.scores, grid)
    listed = _binary_scores(summary, positive, others) if binary else score_blocks(summary, others)
    return [*listed, table]


def _binary_scores(summary: Summary, positive: Any, others: Sequence[str]) -> list[Block]:
    """The requested scores, those of the positive class, and then the others."""
    titles = {name: title for title, name in _BINARY.items()}
    names = dict.fromkeys([*summary.requested, *titles, *others])
    if "sensitivity" in names and "recall" not in summary.requested:
        del names["recall"]
    rows = [(titles.get(name, name), summary.scores[name]) for name in names]
    heading = with_level("Scores", summary.confidence)
    return [Heading(f"{heading}; class {named(positive)} is positive"), Table((), rows)]


def _matrix(labels: Sequence[Any], n_classes: int, counts: NDArray[Any] | None) -> list[Block]:
    """The matrix, or nothing if it is too large to read."""
    if counts is None or len(labels) > _MOST_MATRIX_LABELS:
        return []
    counts = counts[:n_classes]
    count_widths = [len(f"{largest:,.0f}") for largest in counts.max(axis=0).tolist()]
    names = [named(label) for label in labels]
    # Long labels head the rows only, and a number ties each row to its column.
    numbers = [f"#{i + 1}" if i < len(counts) else name for i, name in enumerate(names)]
    numbered = [f"{number} {name}" for number, name in zip(numbers, names, strict=True)]
    for columns, titles in ((names, names), (numbers, numbered)):
        room = sum(2 + max(width(name), n) for name, n in zip(columns, count_widths, strict=True))
        if room <= _MATRIX_COLUMNS_WIDTH:
            rows = [(titles[i], *row) for i, row in enumerate(counts.tolist())]
            title = "Confusion matrix (rows are true, columns predicted)"
            return [Heading(title), Table(("", *columns), rows)]
    return []
