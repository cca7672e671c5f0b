"""Checks of the options that users give."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

from hitmiss import _native
from hitmiss._errors import InputError, option

Label: TypeAlias = Any
"""A bool, an int or a str, or a numpy scalar of one. None stands for a missing value."""
ColumnName: TypeAlias = str | int
Paths: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]
Missing: TypeAlias = Literal["error", "drop", "wrong"]
Unknown: TypeAlias = Literal["auto", "wrong"]
PackedScoreOptions: TypeAlias = tuple[Label, list[Label] | None, list[Label] | None, float]

_MAX_DENSE_LABELS = 20_000
_COUNTING_OPTIONS = (
    *("class_axis", "threshold", "labels", "label_map"),
    *("fold_case", "ignore_true", "missing", "unknown"),
)


class ScoreOptions(TypedDict, total=False):
    """The keywords of ``ConfusionMatrix.score``."""

    pos_label: Label
    include: Iterable[Label] | Label
    exclude: Iterable[Label] | Label
    zero_division: float


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = low - 1
    if number < low or (high is not None and number > high) or isinstance(value, bool):
        span = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} is {value!r}", f"it must be a whole number {span}")
    return number


def real_number(name: str, value: Any) -> float:
    try:
        if not isinstance(value, str | bytes) and hasattr(value, "__float__"):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{name} is {value!r}", "it must be a number")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} is {value!r}", f"choose from {', '.join(map(repr, choices))}")


def check_dense(n_labels: int) -> None:
    if n_labels > _MAX_DENSE_LABELS:
        raise InputError(
            f"a dense matrix of {n_labels:,} labels is past the limit of {_MAX_DENSE_LABELS:,}",
            "cells() gives the non-zero cells",
        )


def _check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    """Python's own TypeError would name the private function that the keywords went on to."""
    for name in given:
        if name not in known:
            raise TypeError(
                f"unexpected keyword argument {name!r}; "
                f"the options beside the named ones are {', '.join(known)}"
            )


def label_list(labels: Any) -> list[Label]:
    """One label, or any collection of them, as a list."""
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(labels, method):
            labels = getattr(labels, method)()
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        return [labels]
    return list(labels)


def declared_labels(labels: Any) -> list[Label]:
    """The value of ``labels=``, whose order matters."""
    if isinstance(labels, str | bytes | set | frozenset) or not hasattr(labels, "__iter__"):
        raise InputError(
            f"{option('labels')} is a {type(labels).__name__}", "give a list, in the order you want"
        )
    return label_list(labels)


def given_options(score_options: Mapping[str, Any]) -> dict[str, Any]:
    """The score options that were set, in a form that can be used many times."""
    _check_keywords(score_options, ScoreOptions.__annotations__)
    options = {name: value for name, value in score_options.items() if value is not None}
    for name in options.keys() & {"include", "exclude"}:
        # Read once, for a generator would be empty the second time.
        options[name] = label_list(options[name])
    return options


def pack_score_options(
    pos_label: Label = None, include: Any = None, exclude: Any = None, zero_division: float = 0.0
) -> PackedScoreOptions:
    return (
        pos_label,
        None if include is None else label_list(include),
        None if exclude is None else label_list(exclude),
        real_number(option("zero_division"), zero_division),
    )


def blank_ledger(
    class_axis: int | None = None,
    threshold: float | None = None,
    labels: Iterable[Label] | None = None,
    label_map: Mapping[Label, Label] | None = None,
    fold_case: bool = False,
    ignore_true: Any = None,
    missing: Missing = "error",
    unknown: Unknown = "auto",
    *,
    from_file: bool = False,
) -> _native.Ledger:
    """A ledger with no rows, under the constructor's options."""
    if label_map is not None and not hasattr(label_map, "items"):
        raise InputError(
            f"{option('label_map')} must be a dict from old labels to new, such as {{0: 'ham'}}"
        )
    if threshold is not None and math.isnan(
        threshold := real_number(option("threshold"), threshold)
    ):
        raise InputError(
            f"{option('threshold')} is NaN", "give the lowest score that counts as positive"
        )
    if class_axis is not None:
        class_axis = whole_number("class_axis=", class_axis, -64, 63)
        if threshold is not None:
            raise InputError(
                f"give class_axis= for one score per class or {option('threshold')} for one per "
                "row, not both"
            )
    return _native.Ledger(
        labels=None if labels is None else declared_labels(labels),
        label_map=[] if label_map is None else list(label_map.items()),
        fold_case=bool(fold_case),
        ignore_true=[] if ignore_true is None else label_list(ignore_true),
        missing=str(missing),
        unknown=str(unknown),
        threshold=threshold,
        class_axis=class_axis,
        from_file=from_file,
    )


def ledger_with(options: Mapping[str, Any], *, from_file: bool = False) -> _native.Ledger:
    """The same, for the callers that take the constructor's options as ``**options``."""
    _check_keywords(options, _COUNTING_OPTIONS)
    return blank_ledger(**options, from_file=from_file)


def check_scores_in_rows(ledger: _native.Ledger) -> None:
    """In a table, the classes can only run along each row."""
    if ledger.class_axis not in (None, 1, -1):
        raise InputError("each row's scores run over the classes", "leave out class_axis=")
