"""Lines up the arguments of one update, and has them counted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, Message, RowError, option, warn
from hitmiss._inputs.columns import Column, Source, as_column, score_array, unnested
from hitmiss._inputs.options import Extras
from hitmiss._inputs.shapes import argument_name, extra_columns, squeezed
from hitmiss._inputs.tensors import round_to_bfloat16

_SCORED = ("largest", "threshold")
# With this many labels or more, nearly one per row suggests a column of ids.
_SUSPICIOUS_LABELS = 1000


def count_batch(
    ledger: _native.Ledger,
    y_true: Any,
    y_preds: Mapping[str, Any],
    extras: Extras,
) -> _native.Ledger:
    """A ledger with only these rows. `y_preds` is keyed by what messages call each system."""
    truth = as_column(y_true, "y_true")
    shape, order, sources = truth.shape, truth.order, [truth.source]
    thresholds = ledger.thresholds()
    thresholded = bool(thresholds)
    for system, (name, values) in enumerate(y_preds.items()):
        pred = as_column(values, name, numeric=thresholded)
        if len(shape) == 1:
            pred = unnested(pred, name)
        if thresholded or pred.shape != shape:
            try:
                threshold = thresholds[system] if thresholded else None
                pred = _predictions(ledger, pred, shape, name, threshold)
            except InputError:
                _refuse_outputs(values, shape, name)
                raise
        sources.append(pred.source)
        order = order or pred.order
    given = extra_columns(extras, shape, "y_true")
    gridded = len(shape) > 1 and len(squeezed(shape)) > 1
    # Reading Fortran arrays in their own order is many times faster.
    transposed = gridded and not given and all(map(_is_fortran, sources))
    if transposed:
        sources = [np.asarray(source).T for source in sources]
    columns = [given[n].source if n in given else None for n in Extras._fields]
    try:
        counted = ledger.count(sources[0], sources[1:], columns, order or None, gridded)
    except RowError as error:
        name, system, row, problem = error.args
        shape = given.get(name, truth).shape
        place = f"row {row}"
        if len(squeezed(shape)) > 1:
            index = np.unravel_index(row, shape, order="F" if transposed else "C")
            place = f"row {index[0]}, at {[int(i) for i in index]}"
        if name == "y_pred":
            name, source = list(y_preds)[system], sources[1 + system]
            if _kind(source) in _SCORED and problem.kind == "mixed_labels":
                remedy = (
                    f"scores stand for 0, 1 and so on unless {option('labels')} names the classes"
                )
                problem = problem._replace(remedy=remedy)
        name = argument_name(given, name, system)
        raise InputError(problem.at(f"{name}, {place}")) from None
    if gridded and len(shape) == 2 and not any(_kind(s) == "largest" for s in sources):
        _doubt_indicators(counted, shape)
    return counted


def validate(counted: _native.Ledger) -> None:
    """Catch the mistakes that show only once a batch is counted."""
    rows, labels = counted.size
    if labels >= _SUSPICIOUS_LABELS and labels > 0.9 * rows:
        warn(
            f"{rows:,} rows have {labels:,} distinct labels; "
            "check that neither the truth nor the prediction is a column of ids"
        )
    if labels > 2 and counted.thresholds() and counted.view().n_classes > 2:
        raise InputError(
            f"{option('threshold')} predicts 0 or 1, but the truth has other labels",
            f"name the two classes with {option('labels')}, the positive one last",
        )


def _doubt_indicators(counted: _native.Ledger, shape: tuple[int, ...]) -> None:
    if counted.size[1] > 4:  # 0, 1, False and True.
        return
    view = counted.view()
    if set(view.labels()) == {0, 1} and not view.n_skipped:
        fault = f"y_true has shape {shape} and holds 0 and 1, so each cell was counted as a row"
        remedy = (
            "if it is one-hot, give argmax(axis=1) of each array; if it is multilabel, use "
            f"hm.Multilabel ({option('task', 'multilabel')}); if it is a mask, give .ravel() of "
            "each"
        )
        warn(Message(fault, remedy))


def _kind(source: Source) -> str | None:
    return source[0] if isinstance(source, tuple) else None


def _refuse_outputs(values: Any, shape: tuple[int, ...], name: str) -> None:
    """Name the mistake if a tuple's first item, rather than the tuple, has the rows."""
    first = values[0] if isinstance(values, tuple) and values else None
    while isinstance(first, tuple) and first:
        first = first[0]
    if tuple(getattr(first, "shape", ()))[:1] == shape[:1]:
        raise InputError(
            f"{name} is a tuple of outputs, as a model or a trainer returns",
            f"give the one that holds the predictions or scores, such as {name}[0]",
        ) from None


def _is_fortran(source: Source) -> bool:
    return isinstance(source, np.ndarray) and source.flags.f_contiguous


def _predictions(
    ledger: _native.Ledger, pred: Column, shape: tuple[int, ...], name: str, threshold: float | None
) -> Column:
    axis = ledger.class_axis
    if squeezed(pred.shape) == squeezed(shape):
        if threshold is None:
            return pred
        # The native module rounds the threshold to the types that it knows.
        at = round_to_bfloat16(threshold) if pred.was_bfloat16 else threshold
        return Column(("threshold", pred.source, at, ledger.score_labels(2)), shape)
    one_row_each = len(pred.shape) == 2 and squeezed(pred.shape[:1]) == squeezed(shape)
    if axis is None and threshold is None and one_row_each and pred.float_size:
        axis = 1
    if axis is not None and -len(pred.shape) <= axis < len(pred.shape):
        rest = list(pred.shape)
        if (classes := rest.pop(axis)) and squeezed(tuple(rest)) == squeezed(shape):
            scores = np.moveaxis(score_array(pred.source, name), axis, -1)
            return Column(("largest", scores, classes, ledger.score_labels(classes)), shape)
    raise _mismatch(ledger, pred.shape, shape, name)


def _mismatch(
    ledger: _native.Ledger, pred: tuple[int, ...], truth: tuple[int, ...], name: str
) -> InputError:
    if len(pred) == len(truth) == 1:
        return InputError(
            f"y_true has {truth[0]:,} rows but {name} has {pred[0]:,}",
            "give one prediction per row",
        )
    if ledger.thresholds():
        remedy = (
            f"{option('threshold')} takes one score per row, so give only the positive class's "
            "column"
        )
    elif ledger.class_axis is not None:
        remedy = f"they must be equal apart from class_axis={ledger.class_axis}"
    elif len(pred) > len(truth):
        remedy = "if it holds scores, say which axis runs over the classes with class_axis="
    elif len(pred) < len(truth):
        remedy = "if y_true is one-hot, give y_true.argmax(axis=1)"
    else:
        remedy = "give one prediction for each true label"
    return InputError(f"y_true has shape {truth} but {name} has shape {pred}", remedy)
