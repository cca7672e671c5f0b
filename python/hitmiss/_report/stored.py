"""Turns a report's document into builtins and back, so that a pickle names no code of ours.

A block that is already drawn becomes a tuple of its kind and its fields by name. So a field can be
added with a default, while `_KINDS` keeps the names that pickles hold.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hitmiss._render import elements
from hitmiss._report.document import Document

_ELEMENTS = (
    "Score Share PValue Entry Runs Title Heading Sentence Spot Drawing Headline Gap Panel "
    "Differences Bullets Table"
)
_KINDS: dict[str, type] = {name: getattr(elements, name) for name in _ELEMENTS.split()}
_NAMES = {kind: name for name, kind in _KINDS.items()}


#: These facts are functions, which are called only if a format needs them.
_ON_DEMAND = ("figures", "groups")


def stored(document: Document) -> Any:
    data, facts = document
    return _to_builtins([data, facts | {key: facts[key]() for key in _ON_DEMAND if key in facts}])


def restored(state: Any) -> Document:
    data, facts = _from_builtins(state)
    return Document(data, facts | {k: partial(list, facts[k]) for k in _ON_DEMAND if k in facts})


def _to_builtins(value: Any) -> Any:
    if type(value) in _NAMES:
        return _NAMES[type(value)], _to_builtins(value._asdict())
    if isinstance(value, tuple):
        return "tuple", list(map(_to_builtins, value))
    if isinstance(value, list):
        return list(map(_to_builtins, value))
    if isinstance(value, Mapping):
        return {key: _to_builtins(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _from_builtins(value: Any) -> Any:
    if isinstance(value, tuple):
        kind, fields = value[0], _from_builtins(value[1])
        return tuple(fields) if kind == "tuple" else _KINDS[kind](**fields)
    if isinstance(value, list):
        return list(map(_from_builtins, value))
    if isinstance(value, dict):
        return {key: _from_builtins(item) for key, item in value.items()}
    return value
