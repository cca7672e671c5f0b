"""The exceptions and warnings that hitmiss raises, and the messages that they carry."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_MOST_WARNINGS = 5
# Control characters, which every quoting of a user's text escapes. options.rs has the same two.
_OPEN, _CLOSE = "\x02", "\x03"
# A task's class beside its marked option: "OPTION (hm.Spans)" or "hm.Spans (OPTION)".
_TASK = f"({_OPEN}task=[^{_CLOSE}]*{_CLOSE})"
_TASK_WITH_CLASS = rf"{_TASK} \(hm\.\w+\)|hm\.\w+ \({_TASK}\)"
_recorded: ContextVar[list[Message] | None] = ContextVar("recorded", default=None)
_is_quiet = ContextVar("is_quiet", default=False)


def option(name: str, value: object = None) -> str:
    """Mark an option in a message, such as ``labels=`` or, with a value, ``header=True``."""
    shown = "" if value is None else f'"{value}"' if isinstance(value, str) else value
    return f"{_OPEN}{name}={shown}{_CLOSE}"


def spelled(text: str, spell: Callable[[str], str] = str) -> str:
    """The text with each marked option as `spell` writes it: by default, as Python does."""
    first, *rest = text.split(_OPEN)
    pieces = (piece.partition(_CLOSE) for piece in rest)
    return first + "".join(spell(name) + after for name, _, after in pieces)


def without_classes(text: str) -> str:
    """Marked text that names each task only by its option, for a reader who writes no Python."""
    return re.sub(_TASK_WITH_CLASS, r"\1\2", text)


class Message(NamedTuple):
    """An error, a warning or a note. The fault and the remedy may hold marked options."""

    fault: str
    remedy: str = ""
    kind: str = "invalid"
    place: str = ""

    def at(self, place: str) -> Message:
        """The same message, inside a larger place."""
        return self._replace(place=f"{place}: {self.place}" if self.place else place)

    @property
    def marked(self) -> str:
        """The whole text, with its options still to be spelled."""
        whole = "; ".join(filter(None, (self.fault, self.remedy)))
        return f"{self.place}: {whole}" if self.place else whole

    def __str__(self) -> str:
        return spelled(self.marked)


class _Explained(Exception):
    """Made from a message, or from a fault and its remedy."""

    def __init__(self, *parts: object) -> None:
        given = parts[0] if parts else ""
        message = given if isinstance(given, Message) else Message(*map(str, (given, *parts[1:2])))
        super().__init__(str(message))
        # A plain tuple, so that a pickled error names no private class.
        self._parts = tuple(message)

    @property
    def _message(self) -> Message:
        return Message(*self._parts)

    @property
    def kind(self) -> str:
        """A word for what went wrong, such as "no_rows", which stays when the wording changes."""
        return self._message.kind

    @property
    def remedy(self) -> str:
        """The part of the message that says what to do."""
        return spelled(self._message.remedy)


class InputError(_Explained, ValueError):
    """Bad input. The message names the place, the value and the remedy."""

    __module__ = "hitmiss"


class HitmissWarning(_Explained, UserWarning):
    """A doubt about input that could still be used."""

    __module__ = "hitmiss"


def marked(message: object) -> str:
    """The text of an error or a warning, with its options still to be spelled."""
    return message._message.marked if isinstance(message, _Explained) else str(message)


def placed(error: InputError, place: str) -> InputError:
    """The same error, inside a larger place such as a file or a partition."""
    return type(error)(error._message.at(place))


class UnknownSystemError(InputError, KeyError):
    """Also a KeyError, since a comparison is indexed like a dict."""

    __str__ = InputError.__str__


class RowError(InputError):
    """A bad value, from the native module. Only its caller knows what to call the row."""

    def __init__(self, argument: str, system: int, row: int, problem: Message) -> None:
        super().__init__(problem.at(f"{argument}, row {row}"))
        self.args = (argument, system, row, problem)

    def __str__(self) -> str:
        return str(self._message)


@contextmanager
def recording() -> Iterator[list[Message]]:
    """Gather the warnings that the block issues, whatever the warning filters do with them."""
    messages: list[Message] = []
    token = _recorded.set(messages)
    try:
        yield messages
    finally:
        _recorded.reset(token)


@contextmanager
def without_warnings() -> Iterator[None]:
    """For a second reading of files, whose warnings the first has given."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def warn(message: Message | str, category: type[Warning] = HitmissWarning) -> None:
    """Issue a warning at the first caller outside this package."""
    _record([message])
    _issue(category(message))


def warn_of(messages: Sequence[Message | str]) -> list[Message]:
    """Issue the first few warnings, for hundreds of shards may all raise one. Return the notes."""
    notes = [m for m in messages if isinstance(m, Message) and m.kind == "note"]
    doubts = [m for m in messages if m not in notes]
    _record(doubts)
    for message in doubts[:_MOST_WARNINGS]:
        _issue(HitmissWarning(message))
    if len(doubts) > _MOST_WARNINGS:
        _issue(HitmissWarning(f"and {len(doubts) - _MOST_WARNINGS:,} more warnings"))
    return notes


def _record(messages: Sequence[Message | str]) -> None:
    if (recorded := _recorded.get()) is not None:
        recorded.extend(m if isinstance(m, Message) else Message(m) for m in messages)


def _issue(warning: Warning) -> None:
    if _is_quiet.get():
        return
    level, package = 2, os.path.dirname(__file__) + os.sep
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)
