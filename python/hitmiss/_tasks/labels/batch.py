"""Lines up the arguments of one update, and has them counted."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, RowError, option, placed
from hitmiss._inputs.columns import Column, as_column, column_classes, score_array, unnested
from hitmiss._inputs.encodings import Coded, Largest, Source, Thresholded
from hitmiss._inputs.options import Extras
from hitmiss._inputs.shapes import argument_name, extra_columns, extra_sources, squeezed
from hitmiss._inputs.tensors import is_on_device, largest
from hitmiss._tasks.labels.doubts import is_one_hot, refuse_indicators


def count_batch(
    state: _native.LabelState, y_true: Any, y_preds: Mapping[str, Any], extras: Extras
) -> _native.LabelState:
    """A state with only these rows. `y_preds` is keyed by what messages call each system."""
    if _are_uneven_masks(y_true):
        return _count_each(state, y_true, y_preds, extras)
    truth = as_column(y_true, "y_true")
    if state.class_axis is not None and len(truth.shape) > 1:
        truth = _without_class_axis(state, truth, y_preds)
    shape, order, sources = truth.shape, truth.order, [truth.source]
    thresholds, scored = state.thresholds(), []
    for system, (name, values) in enumerate(y_preds.items()):
        try:
            threshold = thresholds[system] if thresholds else None
            pred, classes = _predictions(state, (y_true, shape), values, name, threshold)
        except InputError:
            _refuse_outputs(values, shape, name)
            raise
        sources.append(pred.source)
        scored += [(name, classes)] if classes else []
        order = order or pred.order
    given = extra_columns(extras, shape, "y_true")
    gridded = len(shape) > 1 and len(squeezed(shape)) > 1
    # Reading Fortran arrays in their own order is many times faster.
    transposed = gridded and not given and all(map(_is_fortran, sources))
    if transposed:
        sources = [np.asarray(source).T for source in sources]
    try:
        counted = state.count(sources[0], sources[1:], extra_sources(given))
    except RowError as error:
        name, system, row, problem = error.args
        shape = given.get(name, truth).shape
        place = f"row {row}"
        if len(squeezed(shape)) > 1:
            index = np.unravel_index(row, shape, order="F" if transposed else "C")
            place = f"row {index[0]}, at {[int(i) for i in index]}"
        if name == "y_pred":
            name, source = list(y_preds)[system], sources[1 + system]
            if isinstance(source, Largest | Thresholded) and problem.kind == "mixed_labels":
                remedy = (
                    f"scores stand for 0, 1 and so on unless {option('labels')} names the classes. "
                    "A frame's columns go by their names, and those of its .to_numpy() by position"
                )
                problem = problem._replace(remedy=remedy)
        name = argument_name(given, name, system)
        raise InputError(problem.at(f"{name}, {place}")) from None
    counted = counted.arranged(order or None, gridded)
    for name, classes in scored:
        try:
            counted.check_columns(classes)
        except InputError as error:
            raise placed(error, name) from None
    if thresholds and counted.least_labels > 2 and counted.view().n_classes > 2:
        raise InputError(
            f"{option('threshold')} predicts 0 or 1, but the truth has other labels",
            f"name the two classes with {option('labels')}, the positive one last",
        )
    if gridded and not scored and max(counted.least_labels, state.least_labels) <= 2:
        refuse_indicators(counted, truth, "groups" in given)
    return counted


def _are_uneven_masks(y_true: Any) -> bool:
    if not (isinstance(y_true, list | tuple) and y_true and getattr(y_true[0], "ndim", 0) > 1):
        return False
    return len({tuple(getattr(mask, "shape", ())) for mask in y_true}) > 1


def _count_each(
    state: _native.LabelState, masks: Sequence[Any], y_preds: Mapping[str, Any], extras: Extras
) -> _native.LabelState:
    """Count each mask as a batch of one."""
    for name, values in {**y_preds, **extras.given()}.items():
        is_shared = name == "groups" and np.isscalar(values)
        is_list = hasattr(values, "__len__") and not isinstance(values, Mapping)
        if not is_shared and not (is_list and len(values) == len(masks)):
            raise InputError(f"y_true has {len(masks):,} masks", f"give as many items in {name}")
    listed = {k: [v] * len(masks) if np.isscalar(v) else list(v) for k, v in extras.given().items()}
    parts = []
    for at, mask in enumerate(masks):
        preds = {
            name: np.asarray(own[at])[None] if isinstance(own[at], list) else own[at][None]
            for name, own in y_preds.items()
        }
        own = Extras(**{name: [values[at]] for name, values in listed.items()})
        try:
            parts.append(count_batch(state, mask[None], preds, own))
        except InputError as error:
            raise placed(error, f"mask {at}") from None
    return reduce(lambda total, part: total.merge(part), parts)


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


def _without_class_axis(
    state: _native.LabelState, truth: Column, y_preds: Mapping[str, Any]
) -> Column:
    """The labels of a one-hot truth, which has the same shape as the scores."""
    axis, shape = state.class_axis or 0, truth.shape
    if -len(shape) <= axis < len(shape) and np.shape(next(iter(y_preds.values()))) == shape:
        cells = score_array(truth.source, "y_true")
        if not is_one_hot(cells, axis):
            raise InputError(
                f"y_true has the shape of the scores, but is not one-hot along class_axis={axis}",
                "give one true label for each row, or leave out class_axis= if there are no scores",
            )
        labels, codes = np.array(state.score_labels(shape[axis]), object), cells.argmax(axis)
        return Column(Coded(codes, labels), codes.shape)
    return truth


def _predictions(
    state: _native.LabelState,
    truth: tuple[Any, tuple[int, ...]],
    values: Any,
    name: str,
    threshold: float | None,
) -> tuple[Column, Sequence[Any]]:
    """One label for each of the truth's, and the classes of any scores that they are chosen by."""
    y_true, shape = truth
    axis = state.class_axis
    if is_on_device(values) and threshold is None and len(values.shape) == len(shape) + 1:
        along = 1 if axis is None and len(shape) == 1 else axis
        if along is not None and _fits(tuple(values.shape), along, shape):
            classes = state.score_labels(values.shape[along])
            source = Coded(largest(values, along, name), np.array(classes, object))
            return Column(source, shape), classes
    pred = as_column(values, name, numeric=threshold is not None)
    pred = unnested(pred, name) if len(shape) == 1 else pred
    if pred.shape == shape or squeezed(pred.shape) == squeezed(shape):
        if threshold is None:
            return pred, ()
        return Column(Thresholded(pred.source, threshold, state.score_labels(2)), shape), ()
    one_row_each = len(pred.shape) == 2 and squeezed(pred.shape[:1]) == squeezed(shape)
    if axis is None and threshold is None and one_row_each and pred.float_size:
        axis = 1
    if axis is None or not _fits(pred.shape, axis, shape):
        raise _mismatch(state, pred.shape, shape, name)
    scores = np.moveaxis(score_array(pred.source, name), axis, -1)
    named = _as_labels(column_classes(values), y_true) if axis % 2 else ()
    classes = tuple(named) or state.score_labels(scores.shape[-1])
    return Column(Largest(scores, len(classes), classes), shape), classes


def _fits(scores: tuple[int, ...], axis: int, truth: tuple[int, ...]) -> bool:
    rest = list(scores)
    has_classes = -len(rest) <= axis < len(rest) and rest.pop(axis) > 0
    return has_classes and squeezed(tuple(rest)) == squeezed(truth)


def _as_labels(names: Sequence[Any], y_true: Any) -> Sequence[Any]:
    """A column's name is often text, even where its class is a number."""
    are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]*|True|False", str(name)) for name in names)
    if names and are_numbers and np.asarray(y_true[:1]).dtype.kind in "biuf":
        return [ast.literal_eval(str(name)) for name in names]
    return names


def _mismatch(
    state: _native.LabelState, pred: tuple[int, ...], truth: tuple[int, ...], name: str
) -> InputError:
    if len(pred) == len(truth) == 1:
        return InputError(
            f"y_true has {truth[0]:,} rows but {name} has {pred[0]:,}",
            "give one prediction per row",
        )
    if state.thresholds():
        remedy = (
            f"{option('threshold')} takes one score per row, so give only the positive class's "
            "column"
        )
    elif state.class_axis is not None:
        remedy = f"they must be equal apart from class_axis={state.class_axis}"
    elif len(pred) > len(truth):
        remedy = "if it holds scores, say which axis runs over the classes with class_axis="
    elif len(pred) < len(truth):
        remedy = "if y_true is one-hot, give y_true.argmax(axis=1)"
    else:
        remedy = "give one prediction for each true label"
    return InputError(f"y_true has shape {truth} but {name} has shape {pred}", remedy)
