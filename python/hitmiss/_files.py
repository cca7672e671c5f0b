"""Checks the arguments that describe files, and has them counted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from hitmiss import _native
from hitmiss._counted import Reading, vet
from hitmiss._errors import InputError, Message, option, recording, warn_of
from hitmiss._options import ColumnName, Paths, check_scores_in_rows, ledger_with
from hitmiss._sources import Shard, column, conditions, filled_shards, progress_bar, read_options

Found: TypeAlias = list[tuple[str, str]]
"""Each option and the name of a column that was read for it."""

# In the order that the native module takes them.
_COLUMNS = ("true", "sample_weight", "groups", "slices", "id", "true_id")
_DIALECT = ("input_format", "delimiter", "header", "skip_rows", "encoding", "escape")


class Request(NamedTuple):
    """Which columns to read and how, as plain values that can be sent to a worker."""

    preds: list[ColumnName]
    columns: list[ColumnName | None]
    by_position: bool
    where: list[tuple[ColumnName, list[Any]]]
    dialect: dict[str, Any]

    def read(
        self,
        blank: _native.Ledger,
        tables: Sequence[Sequence[Shard]],
        truth: Sequence[Shard] | None,
        progress: _native.Progress,
    ) -> tuple[_native.Ledger, Found, list[Message]]:
        """The rows, the columns that held them, and what there is to say of them."""
        how = read_options(**self.dialect)
        return _native.count_files(
            blank,
            tables,
            truth,
            self.preds,
            self.columns,
            self.by_position,
            self.where,
            how,
            progress,
        )


def checked_request(preds: Sequence[Any], **options: Any) -> tuple[Request, _native.Ledger]:
    """Sort keywords into those for reading, and a blank ledger under the rest."""
    named = {key: options.pop(key, None) for key in _COLUMNS}
    if by_position := named["id"] is False:
        if named["true_id"] is not None:
            raise InputError(
                f"{option('id', False)} pairs rows by position", f"leave out {option('true_id')}"
            )
        named["id"] = None
    where = conditions(options.pop("where", None))
    dialect = {key: options.pop(key, None) for key in _DIALECT}
    blank = ledger_with(options, from_file=True)
    check_scores_in_rows(blank)
    columns = [None if name is None else column(option(key), name) for key, name in named.items()]
    chosen = [column(option("pred"), name) for name in preds]
    read_options(**dialect)
    return Request(chosen, columns, by_position, where, dialect), blank


def count_files(
    paths: Paths | Mapping[str, Paths],
    comparison: bool,
    /,
    *,
    pred: Any,
    true_file: Paths | None,
    progress: bool,
    **options: Any,
) -> tuple[_native.Ledger, Reading]:
    """A ledger that holds the files' rows, and how they were read."""
    sources, preds, systems = [paths], [] if pred is None else [pred], []
    if comparison and isinstance(paths, Mapping):
        if not paths or not all(isinstance(name, str) for name in paths):
            raise InputError('paths must name each system with a str, as in {"new": "new.csv"}')
        systems, sources = list(paths), list(paths.values())
    elif comparison:
        if not isinstance(pred, list | tuple) or not pred:
            raise InputError(
                f"{option('pred')} must list a column for each system",
                "for a file for each, give {name: path}",
            )
        preds = list(pred)
    if options["true_id"] is not None and true_file is None:
        raise InputError(
            f"{option('true_id')} names a column of {option('true_file')}",
            f"give that too, or use {option('id')}",
        )
    request, blank = checked_request(preds, **options)
    if comparison:
        blank = blank.naming(systems)
    if [*sources, true_file].count("-") > 1:
        raise InputError("standard input can be read only once", "give the other rows in a file")
    with recording() as warnings:
        tables = [filled_shards(source, options["input_format"]) for source in sources]
        truth = None if true_file is None else filled_shards(true_file, options["input_format"])
        shards = [shard for table in (*tables, truth or []) for shard in table]
        with progress_bar(shards, progress) as done:
            ledger, found, messages = request.read(blank, tables, truth, done)
        notes = checked(ledger, messages)
    return ledger, Reading(columns_read(found, blank), dict(request.where), (*warnings,), (*notes,))


def checked(ledger: _native.Ledger, messages: Sequence[Message]) -> list[Message]:
    """Refuse a table with no rows and issue the warnings of its reading. Return the notes."""
    if not ledger.size[0]:
        raise InputError(next(message for message in messages if message.kind == "no_rows"))
    notes = warn_of([message for message in messages if message.kind != "no_rows"])
    vet(ledger)
    return notes


def names_read(found: Found, keyword: str) -> list[str]:
    return list(dict.fromkeys(name for key, name in found if key == keyword))


def columns_read(found: Found, blank: _native.Ledger) -> dict[str, str]:
    """The columns that a signature and the command line mention."""
    options = dict.fromkeys(key for key, _ in found)
    if blank.is_comparison and not blank.systems:
        # The columns of one table name their systems, and so need no mention.
        options.pop("pred", None)
    return {keyword: ", ".join(names_read(found, keyword)) for keyword in options}
