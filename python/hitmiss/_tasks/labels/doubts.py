"""Refuses arrays that can be counted as labels, but were hardly meant so."""

from typing import Any

import numpy as np

from hitmiss._errors import InputError, option, warn
from hitmiss._inputs.columns import Column
from hitmiss._native import LabelState
from hitmiss._stats.classes import SCORE_OF, label_rows

# With this many labels or more, nearly one per row suggests a column of ids.
_MANY_LABELS = 1000
# A smaller mask is often one-hot by chance.
_SURELY_ONE_HOT = 16


def is_one_hot(cells: np.ndarray[Any, Any], axis: int, hot: int = 1) -> bool:
    has_one_each = np.count_nonzero(cells) * cells.shape[axis] == cells.size
    return bool(has_one_each and (cells.max(axis) == hot).all())


def refuse_indicators(counted: LabelState, truth: Column, has_groups: bool) -> None:
    """A grid of 0 and 1 may be a mask, or have a flag for each class."""
    view, shape, cells = counted.view(), truth.shape, truth.source
    hot = 255 if 255 in view.labels() and len(shape) > 2 else 1
    if set(view.labels()) != {0, hot} or view.n_skipped:
        return
    is_a_mask = has_groups or bool(counted.rules().keys() & {"labels", "ignore_true"})
    cells = cells if isinstance(cells, np.ndarray) else np.empty(0, object)
    for axis in (-1, 1) if cells.dtype.kind in "biuf" else ():
        is_likely = shape[axis] > 1 and (not is_a_mask or view.n_rows >= _SURELY_ONE_HOT)
        ones = [side.max() for side in label_rows(view)]
        is_balanced = view.weighted or ones[0] == ones[1] or bool(counted.thresholds())
        if is_likely and is_balanced and is_one_hot(cells, axis, hot):
            raise InputError(
                f"y_true has shape {shape} and is one-hot, so each cell would count as a row",
                f"give class_axis={axis}{' and y_true > 0' * (hot > 1)}. If it is a mask, give "
                ".ravel() of each array",
            )
    if len(shape) == 2 and not is_a_mask:
        raise InputError(
            f"y_true has shape {shape} and holds 0 and 1, so it may be a mask or multilabel data",
            f"for multilabel data use hm.Multilabel ({option('task', 'multilabel')}). For a mask "
            f"or a grid of tokens, give {option('groups')} or labels=[0, 1]",
        )


def refuse_misnamed(counted: LabelState, system: int, name: str) -> None:
    """Scores that are named for the class under the threshold, and are more often wrong for it."""
    if not ((named := SCORE_OF.fullmatch(name)) and counted.thresholds()):
        return
    if not (view := counted.view(system, system)).labels():
        return
    (tp, fp, fn, tn), first = (int(own[0]) for own in view.row_outcomes()), view.labels()[0]
    if str(first).casefold() == named[1].casefold() and tp * tn < fp * fn:
        raise InputError(
            f"{name!r} is named for the class {first!r}, but a high score predicts the other",
            "give the other class's column. If that is this one, rename it",
        )


def refuse_ids(counted: LabelState) -> None:
    rows, labels = counted.n_rows, counted.least_labels
    look_like_ids = labels >= _MANY_LABELS and labels > 0.9 * rows
    if not look_like_ids or counted.rules().keys() & {"labels", "unknown"}:
        return
    for system in range(len(counted.systems) or 1):
        true, predicted = map(np.count_nonzero, label_rows(counted.view(system, system)))
        if min(true, predicted) < max(true, predicted) / 10:
            side = "truth" if true > predicted else "prediction"
            raise InputError(
                f"{rows:,} rows have {true:,} distinct true labels and {predicted:,} predicted "
                f"ones, so the {side} may be a column of ids",
                f"if it is, give the column of labels. If not, list the classes with "
                f"{option('labels')}, or give {option('unknown', 'wrong')}",
            )
    warn(f"{rows:,} rows have {labels:,} distinct labels; check that they are no ids")
