"""Each group's own scores, and the notes on a mean over groups or slices."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from hitmiss._errors import option
from hitmiss._render.spelling import counted
from hitmiss._stats.classes import label_rows
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring

_MOST_SLICES_COMPARED = 30


def group_records(rows: Rows, metrics: Sequence[str], scoring: Scoring) -> list[dict[str, Any]]:
    """Worst first by the first metric, and those without that score last."""
    found = [rows.view.group_scores(metric, scoring.packed) for metric in metrics]
    names, sizes, first = found[0]
    sign = -1 if rows.view.lower_is_better(metrics[0]) else 1
    order = sorted(
        range(len(names)), key=lambda i: math.inf if math.isnan(first[i]) else sign * first[i]
    )
    columns = {metric: scores for metric, (*_, scores) in zip(metrics, found, strict=True)}
    return [
        {"group": names[i], "n_rows": sizes[i], **{m: column[i] for m, column in columns.items()}}
        for i in order
    ]


def groups_of_systems(
    systems: Mapping[str, Rows], metrics: Sequence[str], scoring: Scoring
) -> list[dict[str, Any]]:
    views = [rows.view for rows in systems.values()]
    return [
        {"system": name, **record}
        for name, rows in systems.items()
        for record in group_records(rows, metrics, scoring.among(rows.view, views))
    ]


def mean_notes(rows: Rows, scoring: Scoring, metrics: Sequence[str]) -> Iterator[str]:
    over = scoring.given.get("mean_over")
    if over is not None:
        unit = "group" if over == "groups" else "slice"
        others = "groups like these" if over == "groups" else "rows of these same slices"
        yield (
            f"The scores are means of each {unit}'s own score, and their intervals cover other "
            f"{others}. Any counts, classes and curves are of all rows together."
        )
    if over == "groups":
        yield from left_out_notes(rows, scoring, metrics)
    elif not over and _share_few_labels(rows):
        yield (
            "The slices share few labels, yet the scores pool them; "
            f"{option('mean_over', 'slices')} takes the mean of each one's own score."
        )


def left_out_notes(rows: Rows, scoring: Scoring, metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        scores = rows.view.group_scores(metric, scoring.packed)[2]
        if left_out := sum(map(math.isnan, scores)):
            yield (
                f"The mean of {metric} leaves out {counted(left_out, 'group')} of "
                f"{len(scores):,}, where it is undefined."
            )


def _share_few_labels(rows: Rows) -> bool:
    """Whether each two slices, of several classes each, have under a quarter of those in common."""
    if not (rows.view.sliced and hasattr(rows.view, "row_outcomes")):
        return False
    classes = []
    for _, part in rows.state.by_slice()[:_MOST_SLICES_COMPARED]:
        view = part.view()
        labels, true_rows = view.labels(), label_rows(view)[0]
        if len(occurring := true_rows.nonzero()[0]) < 2 or view.n_rows < 10 * len(occurring):
            return False
        classes.append({labels[place] for place in occurring})
    pairs = combinations(classes, 2)
    return len(classes) > 1 and all(4 * len(a & b) < len(a | b) for a, b in pairs)
