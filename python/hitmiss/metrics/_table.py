"""The classification report."""

from numbers import Integral
from typing import Any

from hitmiss._errors import InputError, warn
from hitmiss.metrics._checks import (
    check_array_like,
    check_flag,
    check_zero_division,
    invalid,
    read_labels,
)
from hitmiss.metrics._indicators import Indicators
from hitmiss.metrics._scorer import Scorer
from hitmiss.metrics._targets import read_targets

_COLUMNS = ("precision", "recall", "f1-score", "support")


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """A table of each class's precision, recall, F1 and support, with their averages.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix
        One label per row, or indicator matrices.
    labels : array-like, optional
        The classes and their order; by default all that occur, sorted.
    target_names : array-like of str, optional
        What to call each class.
    sample_weight : array-like, optional
        One weight per row.
    digits : int
        The decimal places in the text.
    output_dict : bool
        Return a dict of unrounded values instead of text.
    zero_division : {"warn", 0, 1, nan}
        The score for 0/0. "warn" is 0 with a warning, and NaN is left out of averages.

    Examples
    --------
    >>> classification_report([0, 1, 1], [0, 1, 0], output_dict=True)["1"]["recall"]
    0.5
    """
    check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    if not isinstance(digits, Integral) or digits < 0:
        raise invalid("digits", digits, "a whole number of 0 or more")
    if target_names is not None:
        check_array_like("target_names", target_names)
    chosen = read_labels(labels)
    targets = read_targets(y_true, y_pred, sample_weight)
    classes = targets.typed_labels() if chosen is None else chosen
    if target_names is None:
        target_names = list(map(str, classes))
    elif len(target_names) != len(classes):
        problem = f"there are {len(classes):,} classes but {len(target_names):,} target_names"
        if chosen is None:
            raise InputError(problem, "say which classes they name with labels=")
        warn(f"{problem}; give one name for each of labels=", UserWarning)

    each = Scorer(targets, chosen, None, zero_division)
    columns = (*each.precision_recall_f(), each.support())
    rows = list(zip(target_names, *(column.tolist() for column in columns), strict=False))
    total = each.support().sum().item()
    averages = dict.fromkeys(("micro", "macro", "weighted"), each.outcomes())
    if isinstance(targets, Indicators):
        averages["samples"] = targets.outcomes(chosen, samplewise=True)
        complete = False
    else:
        complete = chosen is None or set(chosen.tolist()).issuperset(targets.labels())
    summary = []
    for average, counts in averages.items():
        scorer = Scorer(targets, chosen, average, zero_division, outcomes=counts)
        name = "accuracy" if complete and average == "micro" else f"{average} avg"
        summary.append((name, *scorer.precision_recall_f(), total))
    return _as_dict(rows + summary) if output_dict else _as_text(rows, summary, digits)


def _as_dict(rows: list[tuple[Any, ...]]) -> dict[Any, Any]:
    table: dict[Any, Any] = {
        name: dict(zip(_COLUMNS, map(float, values), strict=True)) for name, *values in rows
    }
    if "accuracy" in table:
        table["accuracy"] = table["accuracy"]["precision"]
    return table


def _as_text(rows: list[tuple[Any, ...]], summary: list[tuple[Any, ...]], digits: int) -> str:
    if not rows:
        raise InputError("there are no classes to list", "give at least one in labels=")
    width = max(digits, *(len(row[0]) for row in rows + summary))
    number = f".{digits:d}f"

    def line(name: str, precision: str, recall: str, f1: str, support: object) -> str:
        return f"{name:>{width}}  {precision:>9} {recall:>9} {f1:>9} {support:>9}\n"

    def scored(name: str, precision: float, recall: float, f1: float, support: float) -> str:
        return line(
            name, format(precision, number), format(recall, number), format(f1, number), support
        )

    lines = [line("", *_COLUMNS), "\n", *(scored(*row) for row in rows), "\n"]
    for name, precision, recall, f1, total in summary:
        if name == "accuracy":
            lines.append(line(name, "", "", format(f1, number), total))
        else:
            lines.append(scored(name, precision, recall, f1, total))
    return "".join(lines)
