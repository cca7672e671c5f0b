"""What the report of one matrix holds."""

from hitmiss._native import View
from hitmiss._render import html
from hitmiss._render.elements import Cells, Sentence
from hitmiss._render.figures import Style
from hitmiss._render.spelling import counted, named
from hitmiss._render.svg import heat_map_blocks
from hitmiss._report.classes import class_data, class_facts
from hitmiss._report.summaries import Sections, Summary
from hitmiss._stats.classes import AVERAGES, RATIOS
from hitmiss._stats.rows import Rows
from hitmiss._tasks.labels.notes import LabelFacts, few_rows, label_notes, micro_is_accuracy
from hitmiss._tasks.labels.scoring import LabelScoring, dense

_MOST_DENSE_LABELS = 100
# The first rows of a binary report: each one's metric, and its title.
_BINARY = {"recall": "sensitivity (recall)"}
_BINARY |= {metric: metric for metric in ("specificity", "precision", "npv", "f1")}


def sections(rows: Rows, scoring: LabelScoring, summary: Summary) -> Sections:
    view, known = rows.view, LabelFacts(rows, scoring)
    labels, size = known.labels, f", {counted(known.n_classes, 'class')}"
    if not known.averaged.all():
        size += f" ({known.averaged.sum():,} in the averages)"
    counts = dense(view).tolist() if len(labels) <= _MOST_DENSE_LABELS else None
    data = {"labels": list(labels), "counts": counts, "scores": None}
    facts = class_facts(view, "rows")
    facts |= {"grid": AVERAGES, "figures": lambda: heat_map_blocks(cells_of(view))}
    # As the class is spelled: True rather than 1.
    positive, first_two = scoring.positive(view), labels[: min(known.n_classes, 2)]
    positive = next((label for label in first_two if label == positive), positive)
    if scoring.is_binary(view):
        facts |= {"titles": _BINARY, "scores_heading": f"; class {named(positive)} is positive"}
    elif positive is not None:
        facts["grid"] = {f"class {named(positive)}": list(RATIOS)} | AVERAGES
    return Sections(
        data | class_data(view, labels, scoring, summary.plan),
        facts,
        size,
        notes=[*label_notes(known), *few_rows(known, "too few for a steady score")],
        last_notes=list(micro_is_accuracy(known)),
    )


def cells_of(view: View) -> Cells:
    return Cells(view.labels(), view.n_classes, *view.cells())


def notebook_display(view: View) -> str:
    """What a notebook shows for a matrix: nothing that needs resampling."""
    size = Sentence(f"{counted(view.n_rows, 'row')}, {counted(view.n_classes, 'class')}")
    return html.fragment([*heat_map_blocks(cells_of(view)), size], Style())
