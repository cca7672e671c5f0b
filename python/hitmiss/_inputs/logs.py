"""What Inspect's logs say of their own columns, so that the user need not name them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hitmiss._errors import InputError, option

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
    for log in (log for logs in tables for log in logs):
        if log.has_epochs and "mean" not in log.reducers:
            raise InputError(
                f"{log.name} reduces its epochs by {log.reducers[0]!r}, and not by their mean",
                f"give {option('groups', 'id')}, and then the metric 'pass@k' for the best of k "
                "epochs, or 'mean' for their mean",
            )
    return "id"


def check_one_task(logs: Sequence[InspectLog]) -> None:
    if other := next((log for log in logs if log.task != logs[0].task), None):
        raise InputError(
            f"{logs[0].name} and {other.name} are logs of different tasks, so one id may stand for "
            "two questions",
            f"read them apart, or name the questions' own column with {option('groups')} or "
            f"{option('id')}",
        )


def check_finished(logs: Sequence[InspectLog]) -> None:
    for log in (log for log in logs if log.status != "success"):
        raise InputError(
            f"{log.name} has the status {log.status!r}, so it may lack some samples",
            f"finish the run with `inspect eval-retry`, or give {option('missing', 'drop')} to "
            "score those that it has",
        )
