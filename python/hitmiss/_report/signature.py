"""The line that lets someone repeat a result."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hitmiss._base.settings import build_info
from hitmiss._inputs.options import Reading
from hitmiss._render.spelling import quoted
from hitmiss._stats.rows import Rows

_LONGEST_LIST = 8
_DEFAULTS: dict[str, Any] = {
    "stratify": False,
    "baseline": None,
    "alternative": "two-sided",
    "where": {},
}


def signature_line(method: str, options: Mapping[str, Any], rows: Rows, reading: Reading) -> str:
    """Name the version, the method, the resampling, and every option that is not a default."""
    fields = {**options, **rows.state.rules(), **reading.columns, "where": reading.where}
    for name, default in _DEFAULTS.items():
        if fields.get(name, default) == default:
            fields.pop(name, None)
    parts = [f"hitmiss {build_info()['version']}", method]
    parts += [f"{name}:{_value(value)}" for name, value in fields.items()]
    return " | ".join(parts)


def _value(value: Any) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return quoted(value)
    if isinstance(value, Mapping):
        items = list(value.items())
    else:
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)
    if len(items) > _LONGEST_LIST:
        # Too long for a line, but a checksum still tells whether two runs used the same list.
        return f"[{len(items)} items, crc32 {zlib.crc32(ascii(items).encode()):08x}]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_value(old)}:{_value(new)}" for old, new in items) + "}"
    return "[" + ",".join(map(_value, items)) + "]"
