"""Checks what the user says about how files are written."""

import codecs
import contextlib
import string
from numbers import Integral
from typing import Any

from hitmiss._base.checks import check_choice
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import ColumnName, Dialect, Label, label_list

TEXT_SUFFIXES: dict[str, tuple[str, ...]] = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "lines": (".txt",),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "conll": (".conllu",),
}
BINARY_SUFFIXES = {
    "parquet": (".parquet", ".parq", ".pq"),
    "arrow": (".arrow", ".arrows", ".feather", ".ipc"),
    "npy": (".npy",),
    "xlsx": (".xlsx", ".xlsm"),
    "inspect": (".eval",),
}
SUFFIXES = TEXT_SUFFIXES | BINARY_SUFFIXES
FORMATS = (*SUFFIXES, "mask")
_ESCAPES = set(string.punctuation) - set(",;|")


def check_format(input_format: Any) -> None:
    if input_format is not None:
        check_choice(option("input_format"), input_format, FORMATS)


def read_options(dialect: Dialect) -> tuple[object, ...]:
    """The options of the text readers. A binary format travels with its shards instead."""
    input_format, delimiter, header, skip_rows, encoding, escape, sheet, records = dialect
    check_format(input_format)

    def invalid(keyword: str, remedy: str) -> InputError:
        return InputError(f"{option(keyword)} is {getattr(dialect, keyword)!r}", remedy)

    for keyword, name in (("sheet", sheet), ("records", records)):
        if name is not None and not (name == "" or _is_text(name)):
            raise invalid(keyword, "give a name")
    if delimiter is not None:
        if not _is_text(delimiter) or set(delimiter) & set('\r\n"'):
            raise invalid(
                "delimiter",
                "give the text between two fields, such as ',' or 'tab', with no quote or line "
                "break",
            )
        delimiter = "\t" if delimiter.lower() == "tab" else delimiter.replace("\\t", "\t")
        if input_format not in (None, "csv", "tsv"):
            raise InputError(
                f"{input_format!r} files have no delimiter", f"leave out {option('delimiter')}"
            )
    if header is not None and not isinstance(header, bool):
        remedy = f"give True or False, and {option('skip_rows')} for rows above the header"
        raise invalid("header", remedy)
    is_whole = isinstance(skip_rows, Integral) and not isinstance(skip_rows, bool)
    if skip_rows is not None and not (is_whole and 0 <= int(skip_rows) < 2**63):
        raise invalid("skip_rows", "give a number of rows, 0 or more")
    if encoding is not None and not _is_text(encoding):
        raise invalid("encoding", "give a name such as 'windows-1252'")
    encoding = encoding and _codec(encoding)
    if escape is not None and not (_is_text(escape) and escape in _ESCAPES):
        remedy = "give the one sign that stands before a quote, which is usually a backslash"
        raise invalid("escape", remedy)
    if escape is not None and input_format not in (None, "csv", "tsv"):
        raise InputError(f"{input_format!r} files have no escapes", f"leave out {option('escape')}")
    # A quote before a quote is the default.
    sign = None if escape in (None, '"') else ord(escape or "")
    text_format = input_format if input_format in TEXT_SUFFIXES else None
    return text_format, delimiter, header, skip_rows, encoding, sign, records


def conditions(where: Any) -> list[tuple[ColumnName, list[Label]]]:
    """Each column of ``where=``, and the values of which it must hold one."""
    if where is None:
        return []
    if not hasattr(where, "items"):
        raise InputError(
            f"{option('where')} is a {type(where).__name__}",
            'give a dict from column to value, such as {"split": "test"}',
        )
    return [(column(option("where"), name), label_list(values)) for name, values in where.items()]


def column(option: str, name: Any) -> ColumnName:
    if isinstance(name, str):
        # A header's bad bytes are shown as U+FFFD, and a command line's arrive as surrogates.
        return "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in name)
    if isinstance(name, bool) or not isinstance(name, Integral):
        kind = type(name).__name__
        raise InputError(f"{option} must be the name or position of one column, not {kind}")
    if int(name).bit_length() > 63:
        raise InputError(f"there is no column at position {name}", f"give {option} a smaller one")
    return int(name)


def _codec(name: str) -> str:
    """Python's main name for an encoding. One that only the web's standard knows is kept."""
    for spelling in (name, "".join(filter(str.isalnum, name))):
        with contextlib.suppress(LookupError, ValueError):
            found = codecs.lookup(spelling).name
            # The web's standard takes some names of ASCII for cp1252, which reads more.
            return name if found == "ascii" else found
    return name


def _is_text(value: Any) -> bool:
    """Whether it is a string with something in it, and no undecodable bytes of a command line."""
    return (
        isinstance(value, str) and value != "" and not any("\ud800" <= c <= "\udfff" for c in value)
    )


def named_format(path: str) -> str | None:
    name = path.lower().removesuffix(".gz").removesuffix(".zst")
    return next((kind for kind, suffixes in SUFFIXES.items() if name.endswith(suffixes)), None)
