"""Lists the rows behind a number."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from hitmiss import _native
from hitmiss._base.checks import check_choice, whole_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import ColumnName, Columns, Dialect, Label, Paths, Reading, label_list
from hitmiss._tasks.counted import reader
from hitmiss._tasks.registry import take_task
from hitmiss._tasks.task import Task

CHANGES = ("fixed", "broken", "changed")
#: How many batches of rows may wait for the caller of `find_errors`.
_WAITING = 4


class Search(NamedTuple):
    """Which rows to list.

    A topic is a change's name, a list of one class or of a confusion's two, or None for all rows.
    """

    only: Sequence[Any] = ()
    keep: Sequence[ColumnName] = ()
    limit: int | None = None
    #: The positions of one system or two, if not all.
    systems: Sequence[int] = ()
    #: Topics that each get a sample of `limit` rows, and its seed.
    samples: tuple[Sequence[Any], int] = ((), 0)

    @classmethod
    def checked(cls, confusion: Any, only: Any, keep: Any, limit: Any) -> Search:
        from hitmiss._inputs.sources.options import column

        check_choice(option("only"), only, (*CHANGES, None))
        topics: list[Any] = [] if only is None else [only]
        if confusion is not None:
            cell = confusion.split("=") if isinstance(confusion, str) else label_list(confusion)
            if len(cell) != 2:
                remedy = "give a true label and a predicted one, as TRUE=PRED or as a pair"
                raise InputError(f"{option('confusion')} is {confusion!r}", remedy)
            topics.append(cell)
        kept = [column(option("keep"), name) for name in label_list(keep)]
        most = None if limit is None else whole_number(option("limit"), limit, 1, 2**62)
        return cls(topics, kept, most)


Lister = Callable[[Callable[[bytes], object]], tuple[int, Reading]]
"""Gives whole lines to a function, and returns how many rows those were and how they were read."""


def listing_reader(
    paths: Any, options: Mapping[str, Any]
) -> tuple[Task, Callable[[_native.Listing | None], tuple[_native.State, Reading]]]:
    """Check the `options`, which are those of ``Comparison.from_files``."""
    rest = dict(options)
    columns, dialect = (
        {name: rest.pop(name, None) for name in kind._fields} for kind in (Columns, Dialect)
    )
    files, progress = (paths, rest.pop("true_file", None)), rest.pop("progress", False)
    task = take_task(rest)
    pred = task.take_pred(columns.pop("pred"), rest)
    several = isinstance(paths, Mapping) or isinstance(pred, list | tuple)
    read = reader(task, several, files, Columns(pred=pred, **columns), Dialect(**dialect), rest)
    return task, partial(read, progress, task.validate)


def take_positive(options: dict[str, Any]) -> Any:
    """Where rows are counted without ``pos_label=``, it only picks the class that scores masks."""
    is_counted = "pos_label" in take_task({**options}).keywords
    return None if is_counted else options.pop("pos_label", None)


def refuse_positive(positive: Any) -> None:
    if positive is not None:
        fault = f"{option('pos_label')} has no bearing on which rows are wrong"
        raise InputError(fault, "leave it out")


def lister(paths: Any, search: Search, is_json: bool, options: Mapping[str, Any]) -> Lister:
    positive = take_positive(options := dict(options))
    read = listing_reader(paths, options)[1]

    def run(write: Callable[[bytes], object]) -> tuple[int, Reading]:
        only, keep, limit, systems, samples = search
        takers = (write if positive is None else lambda _: refuse_positive(positive), None)
        listing = _native.Listing(systems, only, limit, keep, is_json, samples, takers)
        state, reading = read(listing)
        if reading.are_masks and isinstance(state, _native.LabelState):
            from hitmiss._tasks.labels.images import wrong_images

            if only or keep:
                flags = ", ".join(map(option, ("confusion", "only", "keep")))
                raise InputError("of masks, whole images are listed", f"leave out {flags}")
            lines, n_images = wrong_images(state, limit, is_json, positive)
            write(lines)
            return n_images, reading
        refuse_positive(positive)
        return listing.n_listed, reading

    return run


def parsed(lines: bytes) -> list[Any]:
    """The value on each line of JSON."""
    import json

    values: list[Any] = json.loads(b"[%s]" % lines[:-1].replace(b"\n", b","))
    return values


def samples_in(lines: Sequence[bytes], topics: Iterator[dict[str, Any]]) -> list[dict[str, Any]]:
    """The `examples` of a report, from a listing of samples. Each follows its number of rows."""
    found: list[dict[str, Any]] = []
    for value in parsed(b"".join(lines)):
        if isinstance(value, int):
            found.append(next(topics) | {"n_rows": value, "rows": []})
        else:
            found[-1]["rows"].append(value)
    return [entry for entry in found if entry["rows"]]


def find_errors(
    paths: Paths | Mapping[str, Paths],
    *,
    confusion: tuple[Label, Label] | str | None = None,
    only: Literal["fixed", "broken", "changed"] | None = None,
    keep: Iterable[ColumnName] | ColumnName = (),
    limit: int | None = None,
    **options: Any,
) -> Iterator[dict[str, Any]]:
    """Yield one system's mistakes, or the rows on which two systems differ, in the files' order.

    Parameters
    ----------
    paths : path, list of paths, frame, or dict
        As for ``Comparison.from_files``, or a pandas, polars or Arrow table.
        A dict of two, or two columns as `pred`, is two systems.
    confusion : (true, pred), optional
        Only the rows in which the first system made this of that true label.
    only : {"fixed", "broken", "changed"}, optional
        Only the rows that the first system alone, the second alone, or neither got right.
    keep : column or list of columns
        Copied as text. "*" is every column that has no other part.
    limit : int, optional
        At most so many rows: of probabilities and values the worst, and otherwise the first.
    **options
        As for ``Comparison.from_files``, such as `task`, `true_file` and `label_map`.

    Examples
    --------
    >>> import hitmiss as hm, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "results.csv")
    ...     _ = path.write_text("label,pred,text\\ncat,cat,Purr\\ncat,dog,Grr\\n")
    ...     list(hm.find_errors(path, keep="text"))
    [{'row': 2, 'label': 'cat', 'pred': 'dog', 'text': 'Grr'}]
    """
    if "true_file" in options:
        options["true_file"] = as_source(options["true_file"])
    source, search = as_source(paths), Search.checked(confusion, only, keep, limit)
    return _streamed(lister(source, search, True, options))


def as_source(given: Any) -> Any:
    """Paths as they are, and each frame as a shard."""
    if isinstance(given, Mapping):
        return {name: as_source(own) for name, own in given.items()}
    if not hasattr(given, "columns"):
        return given
    from hitmiss._inputs.sources.frames import FrameShard

    return FrameShard(given)


class _Unwanted(Exception):
    """The caller has stopped asking for rows."""


def _streamed(run: Lister) -> Iterator[dict[str, Any]]:
    """The native reader pushes its rows, so it gets a thread that waits for them to be pulled."""
    import queue
    import threading

    ready: queue.SimpleQueue[bytes | BaseException | None] = queue.SimpleQueue()
    room, unwanted = threading.Semaphore(_WAITING), threading.Event()

    def write(lines: bytes) -> None:
        if lines and not unwanted.is_set():
            room.acquire()
            ready.put(lines)
        if unwanted.is_set():
            raise _Unwanted

    def work() -> None:
        try:
            run(write)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        while (lines := ready.get()) is not None:
            if isinstance(lines, BaseException):
                raise lines
            room.release()
            yield from parsed(lines)
    finally:
        unwanted.set()
        room.release()
