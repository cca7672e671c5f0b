"""The values task, as the registry knows it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from hitmiss import _native
from hitmiss._base.checks import real_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.batches import count_columns
from hitmiss._inputs.columns import as_column
from hitmiss._inputs.options import Extras
from hitmiss._inputs.shapes import squeezed
from hitmiss._stats.scoring import Scoring
from hitmiss._tasks import flags
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._native import TaskState, ValuesView
    from hitmiss._report.summaries import Sections, Summary
    from hitmiss._stats.rows import Rows

# With fewer rows or groups than this, no known interval holds its level on skewed values.
_ENOUGH_UNITS = 100


class ValueScoring(Scoring):
    def usual_metrics(self, view: ValuesView) -> list[str]:
        return ["mean"] if view.n_groups is None else ["mean", "mean_macro"]

    def main_metrics(self, view: ValuesView, method: str = "auto") -> list[str]:
        return ["mean"]

    def what_is_right(self, view: ValuesView) -> str:
        return super().what_is_right(view) if view.binary else "with the better value"

    def verbs(self, views: Iterable[ValuesView]) -> tuple[str, str]:
        are_hits = all(view.binary for view in views)
        return super().verbs(views) if are_hits else ("did better on", "worse on")


class ValuesTask(Task):
    name = "values"
    scoring = ValueScoring
    keywords = ("bounds", "lower_is_better", "label_map", "missing")
    has_truth = False
    pred_flag = flags.Flag(
        "value",
        "The column of per-row numbers, such as grades or losses. Implies --task values.",
        "COL",
        several="repeated",
    )
    counting_flags = (
        flags.Flag(
            "bounds",
            "The least and the greatest possible value (default 0,1 if all lie there).",
            "LOW,HIGH",
            lambda text: tuple(map(float, text.split(","))),
        ),
        flags.Flag("lower_is_better", "The values are losses or costs.", type=bool),
        flags.LABEL_MAP,
        flags.MISSING,
    )
    test_methods = (*Task.test_methods, "mcnemar")

    def start(self, options: Mapping[str, Any], from_file: bool) -> TaskState:
        return _native.values_state(
            _bounds(options.get("bounds")),
            bool(options.get("lower_is_better")),
            _grades(options.get("label_map"), from_file),
            str(options.get("missing", "error")),
        )

    def count(
        self, state: TaskState, truth: None, preds: Mapping[str, Any], extras: Extras, /
    ) -> TaskState:
        columns = {name: as_column(values, name) for name, values in preds.items()}
        for name, column in columns.items():
            if len(squeezed(column.shape)) > 1:
                remedy = (
                    f"give one number per row, as .ravel() does, and if several belong to one "
                    f"item, name it with {option('groups')}"
                )
                raise InputError(f"{name} has shape {column.shape}", remedy)
            columns[name] = column._replace(shape=(math.prod(column.shape),))
        return count_columns(state, None, columns, extras)

    def check_whole(self, rows: Rows, names: Sequence[str], /) -> None:
        for system, name in enumerate(names):
            if "perplexity" in name.lower() and rows.state.view(system, system).seen[0] < 0:
                raise InputError(
                    f"{name!r} is negative, so it holds log-likelihoods and no perplexities",
                    "the perplexity is exp(-mean). For that mean, give the column another name",
                )

    def sections(self, rows: Rows, scoring: Any, summary: Summary) -> Sections:
        from hitmiss._report.summaries import Sections

        view = rows.view
        error, (least, most) = view.std_error("mean"), view.seen
        size = ", each 0 or 1" if view.binary else f", from {least:.6g} to {most:.6g}"
        notes = [*self.notes(rows, scoring, summary.scores)] if summary.plan else []
        return Sections({"std_error": error}, {}, size, notes)

    def notes(self, rows: Rows, scoring: Scoring, metrics: Iterable[str]) -> Iterator[str]:
        view = rows.view
        noun = "rows" if view.n_groups is None else "groups"
        are_few = (view.n_groups or view.n_rows) < _ENOUGH_UNITS
        if are_few and not all(map(math.isfinite, view.range("mean"))):
            yield (
                f"With under {_ENOUGH_UNITS} {noun}, the interval is too narrow if the values have "
                f"a long tail; if their range is limited, state it with {option('bounds')}."
            )


def _bounds(given: Any) -> tuple[float, float] | None:
    if given is None:
        return None
    ends = list(given) if isinstance(given, Iterable) else []
    if len(ends) != 2:
        remedy = "give the least and the greatest possible value"
        raise InputError(f"{option('bounds')} is {given!r}", remedy)
    low, high = (
        open_end if end is None else real_number(f"an end of {option('bounds')}", end)
        for end, open_end in zip(ends, (-math.inf, math.inf), strict=True)
    )
    return low, high


def _grades(given: Any, from_file: bool) -> list[tuple[Any, float]]:
    if given is not None and not hasattr(given, "items"):
        raise InputError(f"{option('label_map')} is no dict", "give one such as {'C': 1, 'I': 0}")
    grades = []
    for grade, number in (given or {}).items():
        if from_file and isinstance(number, str):
            # A command line has only text.
            with suppress(ValueError):
                number = float(number or "nan")
        name = f"the number for {grade!r} in {option('label_map')}"
        grades.append((grade, math.nan if number is None else real_number(name, number)))
    return grades
