"""Checks the arguments that describe files, and has them counted."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from hitmiss import _native
from hitmiss._counted import vet
from hitmiss._errors import InputError, warn
from hitmiss._options import ColumnName, Paths, blank_ledger
from hitmiss._sources import Shard, find_shards, progress_bar, read_options

_MOST_WARNINGS = 5


def count_files(
    paths: Paths | Mapping[str, Paths],
    comparison: bool,
    /,
    *,
    true: ColumnName | None,
    pred: Any,
    true_file: Paths | None,
    id: ColumnName | None,
    true_id: ColumnName | None,
    input_format: str | None,
    delimiter: str | None,
    header: bool | None,
    skip_rows: int | None,
    encoding: str | None,
    progress: bool,
    sample_weight: ColumnName | None = None,
    groups: ColumnName | None = None,
    slices: ColumnName | None = None,
    **options: Any,
) -> tuple[_native.Ledger, dict[str, str]]:
    """A ledger that holds the files' rows, and the name of the column read for each option."""
    blank = blank_ledger(**options, from_file=True)
    sources, preds = [paths], [] if pred is None else [pred]
    if comparison and isinstance(paths, Mapping):
        if not paths or not all(isinstance(name, str) for name in paths):
            raise InputError('paths must name each system with a str, as in {"new": "new.csv"}')
        blank, sources = blank.naming(list(paths)), list(paths.values())
    elif comparison:
        if not isinstance(pred, list | tuple) or not pred:
            raise InputError(
                "pred= must list a column for each system; for a file for each, give {name: path}"
            )
        blank, preds = blank.naming([]), list(pred)
    if true_id is not None and true_file is None:
        raise InputError("true_id= names a column of true_file=; give that too, or use id=")
    named = {"true": true, "sample_weight": sample_weight, "groups": groups, "slices": slices}
    named |= {"id": id, "true_id": true_id}
    columns = [None if name is None else column(f"{key}=", name) for key, name in named.items()]
    chosen = [column("pred=", name) for name in preds]
    how = read_options(input_format, delimiter, header, skip_rows, encoding)
    tables = [filled_shards(source, input_format) for source in sources]
    truth = None if true_file is None else filled_shards(true_file, input_format)
    if [*sources, true_file].count("-") > 1:
        raise InputError("standard input can be read only once; give the other rows in a file")

    shards = [shard for table in (*tables, truth or []) for shard in table]
    with progress_bar(shards, progress) as done:
        ledger, read, warnings = _native.count_files(
            blank, tables, truth, chosen, columns, how, done
        )
    warn_of(warnings)
    # The columns of one file name their systems, and so need no mention.
    shown = [(key, name) for key, name in read if key != "pred" or not comparison or blank.systems]
    names = {key: dict.fromkeys(name for k, name in shown if k == key) for key, _ in shown}
    return vet(ledger), {key: ", ".join(distinct) for key, distinct in names.items()}


def filled_shards(paths: Any, input_format: str | None) -> list[Shard]:
    """The shards of one table. A writer with no rows to write may leave an empty one."""
    shards = find_shards(paths, input_format)
    filled = [shard for shard in shards if shard.size != 0] or shards
    warn_of(
        [
            f"{s.name} is empty, and was left out"
            for s in shards
            if s.size == 0 and filled is not shards
        ]
    )
    return filled


def warn_of(messages: list[str]) -> None:
    """Hundreds of shards may all raise the same doubt."""
    for message in messages[:_MOST_WARNINGS]:
        warn(message)
    if len(messages) > _MOST_WARNINGS:
        warn(f"and {len(messages) - _MOST_WARNINGS:,} more warnings")


def column(option: str, name: Any) -> ColumnName:
    if isinstance(name, str):
        # A header's bad bytes are shown as U+FFFD, and a command line's arrive as surrogates.
        return "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in name)
    if isinstance(name, bool) or not isinstance(name, Integral):
        kind = type(name).__name__
        raise InputError(f"{option} must be the name or position of one column, not {kind}")
    if int(name).bit_length() > 63:
        raise InputError(f"there is no column at position {name}; give {option} a smaller one")
    return int(name)
