"""The flags that set gates."""

import math
from typing import Any

import click

from hitmiss._cli.options import Decorator, number_or_nan, together
from hitmiss._report.options import Gates, Limits


def _limits(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> Limits:
    limits: dict[str, float] = {}
    for text in typed:
        metric, _equals, number = (part.strip() for part in text.partition("="))
        limit = number_or_nan(number)
        if not metric or not math.isfinite(limit):
            raise click.BadParameter(f"{text!r} is not METRIC=X, such as f1_macro=0.5")
        if limits.setdefault(metric, limit) != limit:
            raise click.BadParameter(f"{metric!r} is given two different limits; keep one")
    return limits


def _limit_option(flag: str, text: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="METRIC=X", callback=_limits, help=text)


max_drop_option = _limit_option(
    "--max-drop",
    "Exit with 1 if a system is significantly worse than --baseline, by more than X, overall or "
    "in a slice; with 3 if so large a drop overall could be luck. Repeatable.",
)
non_inferior_option = _limit_option(
    "--non-inferior",
    "Exit with 1 unless each system is shown to be no worse than --baseline by more than X. "
    "Repeatable.",
)


def level_options(who: str) -> Decorator:
    under = _limit_option("--fail-under", f"Exit with 1 if {who} scores below X. Repeatable.")
    over = _limit_option("--fail-over", f"Exit with 1 if {who} scores above X. Repeatable.")
    text = "Exit with 1 if fewer rows were counted."
    rows = click.option("--min-rows", type=click.IntRange(min=0), metavar="N", help=text)
    return together(under, over, rows)


def take_gates(flags: dict[str, Any]) -> Gates:
    """Take the gates out of a command's flags, and refuse any that could never trip."""
    gates = Gates(**{name: flags.pop(name) for name in Gates.__annotations__ if name in flags})
    for flag, limits in (("--max-drop", gates.max_drop), ("--non-inferior", gates.non_inferior)):
        if limits and flags["baseline"] is None:
            raise click.UsageError(
                f"{flag} needs --baseline, the system to compare the others with"
            )
        for metric, limit in limits.items():
            if limit < 0:
                raise click.UsageError(f"{flag} is {limit} for {metric}; give a drop of 0 or more")
    return gates
