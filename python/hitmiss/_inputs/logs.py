"""What Inspect's logs say of their own columns, so that the user need not name them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hitmiss._errors import InputError, Message, option

if TYPE_CHECKING:
    from hitmiss._inputs.sources.inspect_log import InspectLog

ID = "id,epoch"


def only_scorer(logs: Sequence[InspectLog]) -> str:
    scorers = list(dict.fromkeys(scorer for log in logs for scorer in log.scorers))
    names = ", ".join(log.name for log in logs[:3])
    if not scorers:
        raise InputError(f"{names}: no sample has a score", "score the log with `inspect score`")
    if len(scorers) > 1:
        listed = ", ".join(map(repr, scorers))
        raise InputError(
            f"{names}: each of {listed} could hold the values", f"choose one with {option('value')}"
        )
    return scorers[0]


def group(tables: Sequence[Sequence[InspectLog]]) -> str | None:
    """The column that the epochs of one question share, if there are several."""
    if not any(log.has_epochs for logs in tables for log in logs):
        return None
    for logs in tables:
        if other := next((log for log in logs if log.task != logs[0].task), None):
            raise InputError(
                f"{logs[0].name} and {other.name} are logs of different tasks, so one id may "
                "stand for two questions",
                f"read them apart, or name the questions' column with {option('groups')}",
            )
    return "id"


def unfinished(logs: Sequence[InspectLog]) -> list[Message]:
    return [
        Message(
            f"{log.name} has the status {log.status!r}, so it may lack some samples",
            "finish the run with `inspect eval-retry`",
        )
        for log in logs
        if log.status != "success"
    ]
