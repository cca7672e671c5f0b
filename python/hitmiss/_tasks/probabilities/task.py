"""The probabilities task, as the registry knows it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

from hitmiss import _native
from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.batches import blank_ledger, count_columns
from hitmiss._inputs.columns import Column, Source, as_column, is_sequence, score_array, unnested
from hitmiss._inputs.lists import as_sets
from hitmiss._inputs.options import Extras, LabelRules
from hitmiss._inputs.shapes import squeezed
from hitmiss._tasks import flags
from hitmiss._tasks.multilabel.task import set_options
from hitmiss._tasks.probabilities.scoring import BINS, ProbabilityScoring
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._native import ScoresView, TaskState
    from hitmiss._render.curves import Chart
    from hitmiss._report.standings import Design, Field
    from hitmiss._report.summaries import Sections, Summary
    from hitmiss._stats.rows import Rows

CURVES = ("roc", "pr", "reliability")
_RULES = ("labels", "label_map", "fold_case", "ignore_true", "missing")


class ProbabilitiesTask(Task):
    name = "probabilities"
    scoring = ProbabilityScoring
    keywords = (
        "logits",
        "pos_label",
        "multilabel",
        "separator",
        "indicators",
        "curves",
        "max_thresholds",
        *_RULES,
    )
    counting_flags = (
        flags.Flag("logits", "The scores are logits, not probabilities.", type=bool),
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
        curves, most = options.get("curves"), options.get("max_thresholds")
        return _native.probabilities_state(
            blank_ledger(rules, from_file=from_file),
            bool(options.get("logits")),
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
        if is_multilabel:
            sets = as_sets(truth, "y_true", options.get("separator"))
            return count_columns(state, sets, scores, extras)
        return count_columns(state, _single_labels(truth), scores, extras)

    def sections(self, rows: Rows, scoring: ProbabilityScoring, summary: Summary) -> Sections:
        from hitmiss._tasks.probabilities.sections import sections

        return sections(rows, scoring, summary, self._choose_for, self._guarantee)

    def comparison_notes(
        self, design: Design, field: Field, parts: Mapping[Any, Field]
    ) -> Iterable[str]:
        from hitmiss._report.notes import per_system
        from hitmiss._tasks.probabilities.sections import notes

        scoring, systems = self.scoring.checked(design.scoring.given), field.systems.items()
        return per_system({name: notes(rows.view, scoring, design.names) for name, rows in systems})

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
        rows = source[1][0] if source[0] == "lists" and isinstance(source[1], list) else []
    return len(rows) > 0 and (isinstance(rows[0], Set) or is_sequence(rows[0]))


def _scores(values: Any, name: str, is_multilabel: bool) -> Column:
    """One score for each row, or a matrix with a column for each class."""
    column = unnested(as_column(values, name, numeric=True), name)
    if not squeezed(column.shape[1:]) and not (is_multilabel and len(column.shape) == 2):
        return column
    if len(column.shape) > 2 or not column.shape[1]:
        remedy = "give one score per row, or one column per class, as .reshape(-1, n_classes) does"
        raise InputError(f"{name} has shape {column.shape}", remedy)
    header = list(getattr(values, "column_names", getattr(values, "columns", ())))
    names = tuple(header) if all(isinstance(title, str) for title in header) else ()
    if all(title.startswith("p_") for title in names):
        names = tuple(title.removeprefix("p_") for title in names)
    matrix = score_array(column.source, name)
    return Column(("matrix", matrix, column.shape[1], names), column.shape[:1])
