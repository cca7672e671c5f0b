"""The probabilities task, as the registry knows it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from hitmiss import _native
from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError, RowError, option
from hitmiss._inputs.batches import count_columns
from hitmiss._inputs.columns import (
    Column,
    as_column,
    column_classes,
    is_sequence,
    score_array,
    unnested,
)
from hitmiss._inputs.encodings import Matrix, Objects, Source
from hitmiss._inputs.lists import as_sets
from hitmiss._inputs.options import Extras, LabelRules
from hitmiss._inputs.shapes import squeezed
from hitmiss._tasks import flags
from hitmiss._tasks.multilabel.task import set_options
from hitmiss._tasks.probabilities import doubts
from hitmiss._tasks.probabilities.scoring import BINS, ProbabilityScoring
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._native import ScoresView, TaskState
    from hitmiss._render.curves import Chart
    from hitmiss._report.summaries import Sections, Summary
    from hitmiss._stats.rows import Rows

CURVES = ("roc", "pr", "reliability")
_SETS = ("multilabel", "separator", "indicators")
_RULES = ("labels", "label_map", "fold_case", "ignore_true", "missing")


class ProbabilitiesTask(Task):
    name = "probabilities"
    scoring = ProbabilityScoring
    keywords = ("logits", "pos_label", *_SETS, "curves", "max_thresholds", *_RULES)
    counting_flags = (
        flags.Flag(
            "logits",
            "The scores are logits, or with --no-logits other scores that are ranked as they are.",
            type=bool,
            has_opposite=True,
        ),
        flags.Flag(
            "multilabel",
            "A row has any number of true labels, each with a column of scores.",
            type=bool,
        ),
        *(flags.SEPARATOR, flags.INDICATORS),
        flags.Flag(
            "curves",
            "Whether to keep the scores that AUC and curves need (default: up to 100 classes).",
            "yes|no",
            flags.yes_or_no,
        ),
        flags.Flag("max_thresholds", "Merge close scores, to keep at most this many.", "N", int),
        *(flags.LABELS, flags.LABEL_MAP, flags.FOLD_CASE, flags.IGNORE_TRUE, flags.MISSING),
    )
    scoring_flags = (
        *(flags.POS_LABEL, flags.INCLUDE, flags.EXCLUDE),
        flags.Flag("bins", f"The bins of the calibration error (default {BINS}).", "N", int),
    )
    report_flags = (
        flags.Flag(
            "choose_threshold",
            "Find the threshold with the best value of this metric, such as f1 or recall@fpr0.01.",
            "METRIC",
        ),
        flags.Flag(
            "guarantee",
            "The probability that the threshold keeps its condition on new rows.",
            "X",
            float,
        ),
    )
    plot_flags = (flags.Flag("curve", "The curve to draw (default roc).", type=CURVES),)
    test_methods = (*Task.test_methods, "delong")

    def __init__(self, choose_for: str | None = None, guarantee: float | None = None) -> None:
        """With `choose_for`, its reports choose a threshold for that metric."""
        self._choose_for, self._guarantee = choose_for, guarantee

    def start(self, options: Mapping[str, Any], from_file: bool) -> TaskState:
        rules = LabelRules(**{name: options[name] for name in _RULES if name in options})
        logits, curves, most = map(options.get, ("logits", "curves", "max_thresholds"))
        return _native.probabilities_state(
            rules.checked(from_file),
            None if logits is None else bool(logits),
            options.get("pos_label"),
            (bool(options.get("multilabel")), *set_options(options)),
            None if curves is None else bool(curves),
            None if most is None else whole_number(option("max_thresholds"), most, 2, 2**32 - 1),
        )

    def count(
        self, state: TaskState, truth: Any, preds: Mapping[str, Any], extras: Extras, /
    ) -> TaskState:
        options = state.rules()
        is_multilabel = "multilabel" in options
        scores = {name: _scores(values, name, is_multilabel) for name, values in preds.items()}
        true = as_sets(truth, "y_true", options) if is_multilabel else _single_labels(truth)
        return count_columns(state, true, scores, extras)

    def check_whole(self, rows: Rows, names: Sequence[str], /) -> None:
        for system, name in enumerate(names or [""]):
            doubts.refuse_misnamed(rows.state, system, name)
            doubts.refuse_false_logits(rows.state, system)

    def meanings(self, a: Rows, b: Rows) -> Iterator[tuple[str, list[Any]]]:
        yield from super().meanings(a, b)
        if set(a.view.labels()) == set(b.view.labels()):
            yield "pos_label", [a.view.positive, b.view.positive]

    def sections(self, rows: Rows, scoring: ProbabilityScoring, summary: Summary) -> Sections:
        from hitmiss._tasks.probabilities.sections import sections

        return sections(rows, scoring, summary, self._choose_for, self._guarantee)

    def notes(self, rows: Rows, scoring: Any, metrics: Iterable[str]) -> Iterable[str]:
        from hitmiss._tasks.probabilities.sections import notes

        return notes(rows.view, scoring, metrics)

    def chart(
        self, views: Mapping[str, ScoresView], curve: str, scoring: Any, confidence: float
    ) -> Chart:
        from hitmiss._tasks.probabilities.curves import comparison_chart

        return comparison_chart(views, curve, scoring, confidence)


def _single_labels(truth: Any) -> Column:
    several = f"if a row may have several, give {option('multilabel', True)}"
    if hasattr(truth, "tocsr"):
        raise InputError("y_true is a sparse matrix", f"give one label per row or, {several}")
    labels = as_column(truth, "y_true")
    if squeezed(labels.shape[1:]):
        remedy = f"give one label per row; if it is one-hot, give y_true.argmax(axis=1); {several}"
        raise InputError(f"y_true has shape {labels.shape}", remedy)
    if len(labels.shape) == 1 and _starts_with_set(labels.source):
        raise InputError("y_true holds lists or sets", f"give one label per row or, {several}")
    return labels


def _starts_with_set(source: Source) -> bool:
    if isinstance(source, _native.ArrowColumn):
        return source.holds_lists
    rows: Any = source
    if isinstance(source, tuple):
        pieces = source.pieces if isinstance(source, Objects) else None
        rows = pieces[0] if isinstance(pieces, list) else []
    return len(rows) > 0 and (isinstance(rows[0], Set) or is_sequence(rows[0]))


def _scores(values: Any, name: str, is_multilabel: bool) -> Column:
    """One score for each row, or a matrix with a column for each class."""
    column = unnested(as_column(values, name, numeric=True), name)
    if not squeezed(column.shape[1:]) and not (is_multilabel and len(column.shape) == 2):
        return column
    if len(column.shape) > 2 or not column.shape[1]:
        remedy = "give one score per row, or one column per class, as .reshape(-1, n_classes) does"
        raise InputError(f"{name} has shape {column.shape}", remedy)
    matrix = score_array(column.source, name)
    return Column(Matrix(matrix, column.shape[1], column_classes(values)), column.shape[:1])


def positive_scores(state: TaskState, confidence: Any, predicted: Any) -> Any:
    """The positive class's scores, from the confidence in each of the `predicted` labels."""
    if predicted is None or predicted is False:
        return confidence
    scores = as_column(confidence, "y_score", numeric=True)
    labels = as_column(predicted, "confidence_in")
    if squeezed(scores.shape[1:]) or squeezed(scores.shape) != squeezed(labels.shape):
        raise InputError(
            f"y_score has shape {scores.shape} but confidence_in has shape {labels.shape}",
            "give one score and one predicted label for each row",
        )
    try:
        found = _native.positive_scores(state, scores.source, labels.source)
    except RowError as error:
        argument, _, row, problem = error.args
        name = "y_score" if argument == "y_pred" else "confidence_in"
        raise InputError(problem.at(f"{name}, row {row}")) from None
    return found.astype("f4") if scores.float_size == 4 else found
