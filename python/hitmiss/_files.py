"""Checks the arguments that describe files, and has them counted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from hitmiss import _native
from hitmiss._counted import vet
from hitmiss._errors import InputError, warn_of
from hitmiss._options import ColumnName, Paths, check_scores_in_rows, ledger_with
from hitmiss._sources import Shard, column, filled_shards, progress_bar, read_options

Found: TypeAlias = list[tuple[str, str]]
"""Each option and the name of a column that was read for it."""

# In the order that the native module takes them.
_COLUMNS = ("true", "sample_weight", "groups", "slices", "id", "true_id")
_DIALECT = ("input_format", "delimiter", "header", "skip_rows", "encoding")


class Request(NamedTuple):
    """Which columns to read and how, as plain values that can be sent to a worker."""

    preds: list[ColumnName]
    columns: list[ColumnName | None]
    dialect: dict[str, Any]

    def read(
        self,
        blank: _native.Ledger,
        tables: Sequence[Sequence[Shard]],
        truth: Sequence[Shard] | None,
        progress: _native.Progress,
    ) -> tuple[_native.Ledger, Found, list[str]]:
        """The rows, the columns that held them, and warnings."""
        how = read_options(**self.dialect)
        return _native.count_files(blank, tables, truth, self.preds, self.columns, how, progress)


def checked_request(preds: Sequence[Any], **options: Any) -> tuple[Request, _native.Ledger]:
    """Sort keywords into those for reading, and a blank ledger under the rest."""
    named = {key: options.pop(key, None) for key in _COLUMNS}
    dialect = {key: options.pop(key, None) for key in _DIALECT}
    blank = ledger_with(options, from_file=True)
    check_scores_in_rows(blank)
    columns = [None if name is None else column(f"{key}=", name) for key, name in named.items()]
    chosen = [column("pred=", name) for name in preds]
    read_options(**dialect)
    return Request(chosen, columns, dialect), blank


def count_files(
    paths: Paths | Mapping[str, Paths],
    comparison: bool,
    /,
    *,
    pred: Any,
    true_file: Paths | None,
    progress: bool,
    **options: Any,
) -> tuple[_native.Ledger, dict[str, str]]:
    """A ledger that holds the files' rows, and the name of the column read for each option."""
    sources, preds, systems = [paths], [] if pred is None else [pred], []
    if comparison and isinstance(paths, Mapping):
        if not paths or not all(isinstance(name, str) for name in paths):
            raise InputError('paths must name each system with a str, as in {"new": "new.csv"}')
        systems, sources = list(paths), list(paths.values())
    elif comparison:
        if not isinstance(pred, list | tuple) or not pred:
            raise InputError(
                "pred= must list a column for each system; for a file for each, give {name: path}"
            )
        preds = list(pred)
    if options["true_id"] is not None and true_file is None:
        raise InputError("true_id= names a column of true_file=; give that too, or use id=")
    request, blank = checked_request(preds, **options)
    if comparison:
        blank = blank.naming(systems)
    tables = [filled_shards(source, options["input_format"]) for source in sources]
    truth = None if true_file is None else filled_shards(true_file, options["input_format"])
    if [*sources, true_file].count("-") > 1:
        raise InputError("standard input can be read only once; give the other rows in a file")

    shards = [shard for table in (*tables, truth or []) for shard in table]
    with progress_bar(shards, progress) as done:
        ledger, found, warnings = request.read(blank, tables, truth, done)
    warn_of(warnings)
    return vet(ledger), columns_read(found, blank)


def names_read(found: Found, option: str) -> list[str]:
    return list(dict.fromkeys(name for key, name in found if key == option))


def columns_read(found: Found, blank: _native.Ledger) -> dict[str, str]:
    """The columns that a signature and the command line mention."""
    options = dict.fromkeys(key for key, _ in found)
    if blank.is_comparison and not blank.systems:
        # The columns of one table name their systems, and so need no mention.
        options.pop("pred", None)
    return {option: ", ".join(names_read(found, option)) for option in options}
