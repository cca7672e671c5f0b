"""Counts a Spark DataFrame for any task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

from hitmiss import _native
from hitmiss._base.extras import require
from hitmiss._errors import InputError, Message
from hitmiss._inputs.options import Extras
from hitmiss._tasks.comparison import holder
from hitmiss._tasks.registry import take_task
from hitmiss.spark._labels import count_in_sql
from hitmiss.spark._query import Query


def count(
    frame: Any,
    *,
    true: str | None = None,
    pred: str | Sequence[str] | None = None,
    sample_weight: str | None = None,
    frequency: str | None = None,
    groups: str | None = None,
    slices: str | Sequence[str] | None = None,
    **options: Any,
) -> Any:
    """Count the predictions in a Spark DataFrame, without collecting its rows.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
    true : str
        A column's name or dotted path.
    pred : str or list of str
        A column of labels, or of arrays or MLlib vectors with one score per class.
        A list of columns gives a `Comparison`.
    sample_weight, frequency, groups, slices : str, optional
        Columns too. `slices` may list several.
    **options
        `task`, and those of its class: by default `ConfusionMatrix`.

    Examples
    --------
    >>> frame = spark.createDataFrame([(0, 0), (1, 0)], ["label", "guess"])  # doctest: +SKIP
    >>> count(frame, true="label", pred="guess").score("accuracy")  # doctest: +SKIP
    0.5
    """
    sql = require("pyspark.sql", "spark")
    require("pyarrow", "spark")
    if not isinstance(frame, sql.DataFrame) or frame.isStreaming:
        raise InputError(
            "frame must be a Spark DataFrame that is not streaming",
            "for a stream, count each batch in foreachBatch and add the results",
        )
    task, extras = take_task(options), Extras(sample_weight, groups, slices, frequency)
    task.check_truth(true=true)
    pred = task.take_pred(pred, options)
    blank, several = task.blank(options), isinstance(pred, list | tuple)
    if not pred:
        raise InputError(f"{task.pred_keyword}= must name a column, or list one for each system")
    names: list[Any] = list(pred) if several else [pred]
    state = blank.naming(names) if several else blank
    if task.name == "labels":
        state = count_in_sql(frame, state, true, names, extras)
    else:
        state = count_on_executors(frame, state, true, names, extras)
    task.validate(state)
    return holder(state)


def count_on_executors(
    frame: Any, blank: _native.State, true: Any, preds: Sequence[Any], extras: Extras
) -> _native.State:
    """Count each partition where it is, and add up the saved states on the driver."""
    empty, query = holder(blank), Query(frame)
    wanted = [("true", "true", true)] * empty._task.has_truth
    wanted += [(f"pred{at}", empty._task.pred_keyword, name) for at, name in enumerate(preds)]
    extras, slices = extras.listed_slices()
    wanted += [(f"slices{at}", "slices", name) for at, name in enumerate(slices)]
    wanted += [(keyword, keyword, name) for keyword, name in extras.given().items()]
    columns = [query.values(field, f"{key}=", name)[0].alias(field) for field, key, name in wanted]
    names = [query.places[f"pred{i}"] for i in range(len(preds))]
    work = partial(_count_partition, empty, names, slices)
    parts = frame.select(*columns).mapInArrow(work, "state binary, error array<string>").collect()
    for part in parts:
        if part.error:
            raise InputError(Message(*part.error))
    states = (_native.load_state(bytes(part.state))[0] for part in parts)
    return reduce(type(blank).merge, states, blank)


def _count_partition(
    empty: Any, names: Sequence[str], slices: Sequence[str], batches: Iterator[Any]
) -> Iterator[Any]:
    """An error is returned, since Spark would bury it in a traceback and run the task again."""
    pa, blank, problem = require("pyarrow", "spark"), empty._state, None
    total = blank
    try:
        for batch in (batch for batch in batches if batch.num_rows):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            preds = {name: columns[f"pred{system}"] for system, name in enumerate(names)}
            if slices:
                columns["slices"] = {name: columns[f"slices{at}"] for at, name in enumerate(slices)}
            extras = Extras.taken_from(columns)
            total = total.merge(empty._task.count(blank, columns.get("true"), preds, extras))
    except InputError as error:
        problem = list(error._message.at("a batch of a partition"))
    errors = pa.array([problem], pa.list_(pa.string()))
    yield pa.record_batch({"state": [total.to_bytes()], "error": errors})
