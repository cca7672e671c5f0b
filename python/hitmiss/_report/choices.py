"""The tables that a report may have, and what a user may ask of them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

TABLES = (
    "findings",
    "scores",
    "classes",
    "top_confusions",
    "systems",
    "tests",
    "changes",
    "slices",
    "groups",
)


class Choices(NamedTuple):
    """The keywords of ``to_latex`` that say what it holds."""

    tables: Iterable[str] | str | None = None
    names: Mapping[str, str] | None = None
    caption: str | None = None
    label: str | None = None
    intervals: bool = True
