"""Counts files, one task for each."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from hitmiss import _native
from hitmiss._base.extras import require
from hitmiss._errors import InputError, Message, recording
from hitmiss._inputs.files import issue, reads_masks
from hitmiss._inputs.masks.counting import read_masks
from hitmiss._inputs.options import ColumnName, Columns, Dialect, Paths
from hitmiss._inputs.request import Request, names_read
from hitmiss._inputs.sources.paths import check_applied, filled_shards
from hitmiss._inputs.sources.shard import Shard
from hitmiss._tasks.comparison import holder
from hitmiss._tasks.counted import reader
from hitmiss._tasks.registry import take_task
from hitmiss.dask._masks import count_on_workers
from hitmiss.dask._partitions import add_up, reduce_tree

_APART = (
    "shards are counted apart, so each must hold its own truth and predictions",
    "to pair the rows of several tables, use from_files",
)


def count_files(
    paths: Paths,
    *,
    true: ColumnName | None = None,
    pred: ColumnName | Sequence[ColumnName] | None = None,
    input_format: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str | None = None,
    escape: str | None = None,
    sheet: str | None = None,
    records: str | None = None,
    where: Mapping[ColumnName, Any] | None = None,
    **options: Any,
) -> Any:
    """Count the shards of one table, each in its own task.

    Parameters
    ----------
    paths : path or list of paths
        Files, globs or folders, which the client and every worker must see at the same place.
    pred : column or list of columns, optional
        A list gives a `Comparison`.
    true, input_format, delimiter, header, skip_rows, encoding, escape, where, **options
        As for ``Comparison.from_files``, whose options include `task`, and for masks `true_file`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "0.csv").write_text("label,pred\\ncat,cat\\n")
    ...     _ = pathlib.Path(folder, "1.csv").write_text("label,pred\\ndog,cat\\n")
    ...     count_files(folder).score("accuracy")
    0.5
    """
    dask = require("dask", "dask")
    true_file, id = options.pop("true_file", None), options.get("id")
    if isinstance(paths, Mapping) or "true_id" in options or not (id is None or id is False):
        raise InputError(*_APART)
    task = take_task(options)
    pred = task.take_pred(pred, options)
    named = {key: options.pop(key, None) for key in ("id", "sentence", "confidence_in")}
    columns, several = Columns(true, pred, where=where, **named), isinstance(pred, list | tuple)
    dialect = Dialect(input_format, delimiter, header, skip_rows, encoding, escape, sheet, records)
    blank, *_, request = reader(task, several, (paths, true_file), columns, dialect, options).args
    check_applied(dialect, shards := filled_shards(paths, input_format))
    truth = [] if true_file is None else filled_shards(true_file, input_format)
    if reads_masks(request, blank, [shards], truth):
        return holder(*read_masks(blank, [paths], true_file, request, False, count_on_workers))
    if truth:
        raise InputError(*_APART)
    # What logs imply is decided for all of them together.
    count = dask.delayed(partial(_count_shard, holder(blank), request.prepared(blank, [shards])))
    tasks = []
    for shard in shards:
        if shard.path is None or shard.size is None:
            raise InputError(f"{shard.name} is a stream, which no worker can open", "give files")
        tasks.append(count(shard.absolute()))
    total, found, messages = reduce_tree(tasks, _add_fields)
    with recording() as warnings:
        notes = issue(total._state, messages)
        task.validate(total._state, names_read(found, "pred"))
    for key, given in (("true", true), ("pred", pred)):
        if given is None and len(names := names_read(found, key)) > 1:
            shown = " and ".join(map(repr, names))
            remedy = f"choose with {task.pred_keyword if key == 'pred' else key}="
            raise InputError(f"the shards differ in their columns, {shown}", remedy)
    reading = request.reading(blank, found, warnings, notes)
    return holder(total._state, reading._replace(files=tuple(shard.name for shard in shards)))


def _count_shard(blank: Any, request: Request, shard: Shard) -> tuple[Any, ...]:
    """The warnings are returned, since nobody would see them on a worker."""
    try:
        state, found, messages = request.read(blank._state, [[shard]], None, _native.Progress())
    except InputError as error:
        # A table needs rows, but one of its shards does not.
        if error.kind != "no_rows":
            raise
        state, found, messages = blank._state, [], [error._message]
    # Rows that were filtered out would have left a note too.
    if {message.kind for message in messages} == {"no_rows"}:
        messages = [*messages, Message(f"{shard.name} is empty, and was left out")]
    return holder(state), found, messages


def _add_fields(*parts: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(add_up, *parts))
