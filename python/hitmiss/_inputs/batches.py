"""Starts the state of labels, and counts an update whose first axis runs over the rows."""

from collections.abc import Mapping

from hitmiss import _native
from hitmiss._errors import InputError, RowError
from hitmiss._inputs.columns import Column
from hitmiss._inputs.options import Extras, LabelRules, check_scores_in_rows
from hitmiss._inputs.shapes import argument_name, extra_columns, extra_sources


def blank_labels(rules: LabelRules, *, from_file: bool = False) -> _native.LabelState:
    state = _native.labels_state(rules.checked(from_file), *rules.cutting())
    if from_file:
        check_scores_in_rows(rules.class_axis)
    return state


def count_columns(
    state: _native.TaskState, truth: Column | None, preds: Mapping[str, Column], extras: Extras
) -> _native.TaskState:
    """Only these rows, under the options of `state`. `preds` has the names for messages."""
    (owner, first), *others = {**({"y_true": truth} if truth else {}), **preds}.items()
    for name, column in others:
        if column.shape[0] != first.shape[0]:
            fault = f"{owner} has {first.shape[0]:,} rows but {name} has {column.shape[0]:,}"
            raise InputError(fault, "give the same rows in both")
    given = extra_columns(extras, first.shape[:1], owner)
    try:
        return state.count(
            truth.source if truth else None,
            [column.source for column in preds.values()],
            extra_sources(given),
        )
    except RowError as error:
        name, system, row, problem = error.args
        name = list(preds)[system] if name == "y_pred" else argument_name(given, name, system)
        raise InputError(problem.at(f"{name}, row {row}")) from None
