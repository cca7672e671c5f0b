"""Has the files of a request counted, as tables or as masks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from hitmiss import _native
from hitmiss._errors import InputError, Message, recording, warn_of
from hitmiss._inputs.masks.pairs import are_masks
from hitmiss._inputs.options import Paths, Reading
from hitmiss._inputs.request import Request
from hitmiss._inputs.sources.paths import check_applied, filled_shards, resolved_once
from hitmiss._inputs.sources.progress import progress_bar
from hitmiss._inputs.sources.shard import Shard

if TYPE_CHECKING:
    from hitmiss._native import State


def read_sources(
    blank: State,
    sources: Sequence[Paths | Mapping[str, Paths]],
    true_file: Paths | None,
    request: Request,
    progress: bool,
    validate: Callable[[State, Sequence[str]], object],
    listing: _native.Listing | None = None,
) -> tuple[State, Reading]:
    """The rows of each source under the options of `blank`, and how they were read.

    With a `listing`, its rows are written, and only the first rows are counted. Masks have no
    rows to list, so they are only counted.
    """
    if sum(isinstance(path, str) and path == "-" for path in [*sources, true_file]) > 1:
        raise InputError("standard input can be read only once", "give the other rows in a file")
    input_format = request.dialect.input_format
    with recording() as warnings, resolved_once():
        tables = [filled_shards(source, input_format) for source in sources]
        truth = None if true_file is None else filled_shards(true_file, input_format)
        shards = [shard for table in (*tables, truth or []) for shard in table]
        if reads_masks(request, blank, tables, truth or []):
            from hitmiss._inputs.masks.counting import read_masks

            return read_masks(blank, sources, true_file, request, progress)
        check_applied(request.dialect, shards)
        with progress_bar(shards, progress) as done:
            state, found, messages = request.read(blank, tables, truth, done, listing)
        notes = issue(state, messages)
        validate(state, [name for key, name in found if key == "pred"])
    files = tuple(shard.name for table in tables for shard in table)
    return state, request.reading(blank, found, warnings, notes)._replace(files=files)


def issue(state: State, messages: Sequence[Message]) -> list[Message]:
    """Refuse a table with no rows and issue the warnings of its reading. Return the notes."""
    if not state.n_rows:
        raise InputError(next(message for message in messages if message.kind == "no_rows"))
    return warn_of([message for message in messages if message.kind != "no_rows"])


def reads_masks(
    request: Request, blank: State, tables: Sequence[Sequence[Shard]], truth: Sequence[Shard]
) -> bool:
    if request.dialect.input_format:
        return request.dialect.input_format == "mask"
    names_columns = bool(request.preds) or request.columns["true"] is not None
    is_labels = isinstance(blank, _native.LabelState)
    return are_masks([*tables, truth], is_labels and bool(truth) and not names_columns)
