"""Checks the arguments that describe a file, and has it counted."""

from __future__ import annotations

import os
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from hitmiss import _native
from hitmiss._batch import score_labels
from hitmiss._counted import vet
from hitmiss._errors import InputError, warn
from hitmiss._options import blank_ledger


def count_file(
    path: str | os.PathLike[str],
    true: str | int | None,
    preds: Sequence[str | int],
    comparison: bool,
    /,
    sample_weight: str | int | None = None,
    groups: str | int | None = None,
    slices: str | int | None = None,
    **options: Any,
) -> tuple[_native.Ledger, dict[str, str]]:
    """A ledger that holds the file's rows, and the name of the column read for each option."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"paths must be the path of one file, not {type(path).__name__}")
    blank = blank_ledger(**options, from_file=True)
    blank = blank.naming([]) if comparison else blank
    chosen = [_column("pred=", pred) for pred in preds]
    columns = (
        _column("true=", true),
        _column("sample_weight=", sample_weight),
        _column("groups=", groups),
        _column("slices=", slices),
    )
    threshold = None if blank.threshold is None else (blank.threshold, score_labels(blank, 2))
    ledger, read, warnings = _native.count_file(
        blank, os.fsdecode(path), chosen, columns, threshold
    )
    for message in warnings:
        warn(message)
    return vet(ledger), {
        option: name for option, name in read if option != "pred" or not comparison
    }


def _column(option: str, column: Any) -> str | int | None:
    if column is None:
        return None
    if isinstance(column, str):
        # A header's bad bytes are shown as U+FFFD, and a command line's arrive as surrogates.
        return "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in column)
    if isinstance(column, bool) or not isinstance(column, Integral):
        kind = type(column).__name__
        raise InputError(f"{option} must be the name or position of one column, not {kind}")
    if int(column).bit_length() > 63:
        raise InputError(f"there is no column at position {column}; give {option} a smaller one")
    return int(column)
