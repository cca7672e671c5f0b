"""What the report of one matrix shows, and in which order. No table grows with the class count."""

from collections.abc import Sequence

import numpy as np

from hitmiss._metric_names import lower_is_better
from hitmiss._report.blocks import Block, Bullets, Cell, Heading, Score, Sentence, Share, Table
from hitmiss._report.spelling import counted, named, percent, width
from hitmiss._report.summary import CLASS_METRICS, Summary

_AVERAGES = ("macro", "micro", "weighted")
# A list of classes or slices is shown whole up to the first length, else cut to the second.
_LONGEST_LIST = 15
_WORST = 10
_LONGEST_PAGE_LIST = 1000
_MOST_MATRIX_LABELS = 12
_MATRIX_COLUMNS_WIDTH = 84
_MOST_SLICE_METRICS = 4


def matrix_blocks(summary: Summary, notes: Sequence[str], signature: str) -> list[Block]:
    """Arrange a summary with what matters most at the top."""
    return [
        _size(summary),
        *_scores(summary),
        *_classes(summary),
        *(_matrix(summary) or _confusions(summary)),
        *_slices(summary),
        *closing(notes, signature),
    ]


def page_blocks(
    summary: Summary, heat_map: Sequence[Block], notes: Sequence[str], signature: str
) -> list[Block]:
    """Arrange a summary for a browser, where long lists can scroll."""
    return [
        _size(summary),
        *_scores(summary),
        *heat_map,
        *_classes(summary, _LONGEST_PAGE_LIST, _LONGEST_PAGE_LIST),
        *_confusions(summary),
        *_slices(summary, _LONGEST_PAGE_LIST, _LONGEST_PAGE_LIST),
        *closing(notes, signature),
    ]


def closing(notes: Sequence[str], signature: str) -> list[Block]:
    listed: list[Block] = [Heading("Notes"), Bullets(notes)] if notes else []
    return [*listed, Sentence(signature)]


def with_level(title: str, confidence: float | None) -> str:
    return title if confidence is None else f"{title} [{percent(confidence)} interval]"


def rows_in_groups(n_rows: int, n_groups: int | None, *, weighted: bool) -> str:
    text = counted(n_rows, "weighted row" if weighted else "row")
    return text if n_groups is None else f"{text} in {counted(n_groups, 'group')}"


def _size(summary: Summary) -> Sentence:
    text = rows_in_groups(summary.n_rows, summary.n_groups, weighted=summary.weighted)
    text += f", {counted(summary.n_classes, 'class')}"
    if not summary.averaged.all():
        text += f" ({summary.averaged.sum():,} in the averages)"
    return Sentence(text)


def _scores(summary: Summary) -> list[Block]:
    grid = {average: [f"{metric}_{average}" for metric in CLASS_METRICS] for average in _AVERAGES}
    if summary.positive is not None:
        grid = {f"class {named(summary.positive)}": list(CLASS_METRICS)} | grid
    in_grid = {name for names in grid.values() for name in names}
    scores = summary.scores
    listed = dict.fromkeys([*summary.requested, *(name for name in scores if name not in in_grid)])
    return [
        Heading(with_level("Scores", summary.confidence)),
        Table((), [(name, scores[name]) for name in listed]),
        Table(
            ("", *CLASS_METRICS),
            [(title, *(scores[name] for name in names)) for title, names in grid.items()],
            main=len(CLASS_METRICS),
        ),
    ]


def _classes(summary: Summary, longest: int = _LONGEST_LIST, worst: int = _WORST) -> list[Block]:
    if summary.n_classes <= longest:
        title, candidates, n_shown = "Classes, worst first", np.arange(summary.n_classes), None
    else:
        # Classes with no true rows would crowd out the rest, and have a note of their own.
        candidates, n_shown = np.flatnonzero(summary.true_rows), worst
        title = f"Worst {min(n_shown, len(candidates))} of {counted(summary.n_classes, 'class')}"
    f1, support = summary.class_scores["f1"][candidates, 0], summary.support[candidates]
    order = np.lexsort((-support.astype(float), f1))
    rows: list[list[Cell]] = [
        [
            named(summary.labels[i]),
            *(Score(*values[i].tolist()) for values in summary.class_scores.values()),
            summary.support[i].item(),
        ]
        for i in candidates[order[:n_shown]]
    ]
    header = ("class", *CLASS_METRICS, "support")
    return [Heading(title), Table(header, rows, main=header.index("f1"), sortable=True)]


def _matrix(summary: Summary) -> list[Block]:
    """The matrix, or nothing if it is too large to read."""
    if summary.counts is None or len(summary.labels) > _MOST_MATRIX_LABELS:
        return []
    counts = summary.counts[: summary.n_classes]
    count_widths = [len(f"{largest:,.0f}") for largest in counts.max(axis=0).tolist()]
    names = [named(label) for label in summary.labels]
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


def _confusions(summary: Summary) -> list[Block]:
    rows: list[Sequence[Cell]] = [
        (named(true), named(pred), count, Share(share))
        for true, pred, count, share in summary.top_confusions
    ]
    header = ("true", "predicted", "weight" if summary.weighted else "rows", "of true")
    return [Heading("Top confusions"), Table(header, rows)] if rows else []


def _slices(summary: Summary, longest: int = _LONGEST_LIST, worst: int = _WORST) -> list[Block]:
    if not summary.slices:
        return []
    metrics = list(dict.fromkeys([*summary.requested, "f1_macro", "accuracy"]))
    metrics = metrics[:_MOST_SLICE_METRICS]
    # An undefined score sorts last.
    sign = -1 if lower_is_better(metrics[0]) else 1
    ranks = np.argsort(
        [sign * p.scores[metrics[0]].estimate for p in summary.slices], kind="stable"
    )
    title = f"Slices, worst {metrics[0]} first"
    if len(ranks) > longest:
        title = f"Worst {worst} of {counted(len(ranks), 'slice')} by {metrics[0]}"
        ranks = ranks[:worst]
    rows = [
        (named(part.value), part.n_rows, *(part.scores[name] for name in metrics))
        for part in (summary.slices[i] for i in ranks)
    ]
    return [Heading(title), Table(("slice", "rows", *metrics), rows, main=2, sortable=True)]
