"""Labels and numbers in words, and the room that text takes on a terminal."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from hitmiss._stats.slices import NamedSlice

_WIDEST_CELL = 36
_JOINERS = "\u200c\u200d"
_LONGEST_QUOTE = 40
MOST_NAMED = 3


def counted(n: int, noun: str) -> str:
    """Write `1 class` or `1,200 classes`."""
    ending = "" if n == 1 else "es" if noun.endswith("s") else "s"
    return f"{n:,} {noun}{ending}"


def percent(share: float) -> str:
    """Write `95%` or `99.9%`."""
    return f"{100 * share:.10g}%"


def with_level(title: str, confidence: float | None) -> str:
    return title if confidence is None else f"{title} [{percent(confidence)} interval]"


def some(first: Sequence[Any], total: int, noun: str, *, capital: bool = True) -> str:
    """Write `Class 'a'` or `4 classes ('a', 'b', 'c', ...)`."""
    names = [quoted(value) for value in first[:MOST_NAMED]]
    if total == 1:
        return f"{noun.capitalize() if capital else noun} {names[0]}"
    return f"{counted(total, noun)} ({', '.join(names)}{', ...' if total > len(names) else ''})"


def named(label: Any) -> str:
    """Write a label for a table, where quotes are needed only to show spaces at its ends."""
    if label is None:
        return "(missing)"
    text = str(label)
    return text if text and text == text.strip() else f"'{text}'"


def quoted(label: Any) -> str:
    """Write a label for a sentence: text in quotes, escaped and shortened."""
    if not isinstance(label, str | NamedSlice):
        return named(label)
    text = shortened(str(label), _LONGEST_QUOTE).replace("\\", "\\\\").replace("'", "\\'")
    return f"'{harmless(text)}'"


def described(conditions: Sequence[Mapping[str, Any]]) -> str:
    """A finding's conditions in words."""

    def said(column: str, op: str, value: Any) -> str:
        spelled = f"{value:.15g}" if isinstance(value, float) else quoted(value)
        test = "is missing" if value is None else f"{op.replace('==', '=')} {spelled}"
        return f"{named(column)} {test}"

    return " and ".join(said(**own) for own in conditions)


def harmless(text: str) -> str:
    """Spell out the characters that would move the cursor, recolour, reorder or hide text."""
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(char: str) -> str:
    # Persian, Indic scripts and emoji need the joiners.
    if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") and char not in _JOINERS:
        return char.encode("unicode_escape").decode()
    return char


def width(text: str) -> int:
    """Count the terminal columns that harmless text takes."""
    if text.isascii():
        return len(text)
    # Imported here, since it takes several milliseconds and most labels are ASCII.
    from rich.cells import cell_len

    return cell_len(text)


def fitted(text: str) -> str:
    """Make text harmless, and short enough for a table's cell or a plot's axis."""
    return shortened(harmless(text), _WIDEST_CELL)


def shortened(text: str, limit: int) -> str:
    """Cut text to `limit` columns. The middle goes, as long labels often differ at either end."""
    if len(text) <= 2 * limit and width(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 2) :]
    while width(head) + width(tail) > limit - 3:
        head, tail = (head[:-1], tail) if width(head) > width(tail) else (head, tail[1:])
    return f"{head}...{tail}"
