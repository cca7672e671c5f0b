"""Gates: checks on a report's data. Each yields the reasons why it trips, and nothing otherwise."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import click

from hitmiss._errors import warn
from hitmiss._metric_names import lower_is_better
from hitmiss._report.significance import is_significant
from hitmiss._report.spelling import quoted
from hitmiss._results import p_clause

Limits: TypeAlias = Mapping[str, float]

# A score that equals its limit passes, even if its sum was rounded the other way.
_ROUNDING = 1e-12


def _limits(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> Limits:
    limits: dict[str, float] = {}
    for text in typed:
        metric, _equals, number = (part.strip() for part in text.partition("="))
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not metric or not math.isfinite(limit):
            raise click.BadParameter(f"{text!r} is not METRIC=X, such as f1_macro=0.5")
        if limits.setdefault(metric, limit) != limit:
            raise click.BadParameter(f"{metric!r} is given two different limits; keep one")
    return limits


def _limit_option(flag: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(flag, multiple=True, metavar="METRIC=X", callback=_limits, help=text)


def fail_under_option(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return _limit_option("--fail-under", text)


max_drop_option = _limit_option(
    "--max-drop",
    "Exit with 1 if a system is significantly worse than --baseline, by more than X, "
    "overall or in a slice. Repeatable.",
)

min_rows_option = click.option(
    "--min-rows",
    type=click.IntRange(min=0),
    metavar="N",
    help="Exit with 1 if fewer rows were counted.",
)


def too_few_rows(least: int | None, n_rows: int, system: str | None = None) -> Iterator[str]:
    if least is not None and n_rows < least:
        yield f"--min-rows {least}: the rows counted{_of(system)} number only {n_rows:,}"


def under(limits: Limits, scores: Mapping[str, Any], system: str | None = None) -> Iterator[str]:
    for metric, limit in limits.items():
        if lower_is_better(metric):
            warn(
                f"a lower {metric} is better, so --fail-under trips on good scores; "
                "gate on its opposite (accuracy, recall or specificity)"
            )
        estimate = scores[metric]["estimate"]
        if estimate is None or estimate < limit - _ROUNDING:
            value = "undefined" if estimate is None else _beside(estimate, limit)
            yield f"--fail-under {metric}={limit}: {metric}{_of(system)} is {value}"


def check_max_drop(limits: Limits, baseline: str | None, alternative: str | None) -> None:
    """Refuse a gate that has nothing to compare with, or that could never trip."""
    if limits and baseline is None:
        raise click.UsageError("--max-drop needs --baseline, the system to compare the others with")
    for metric, limit in limits.items():
        if limit < 0:
            raise click.UsageError(f"--max-drop is {limit} for {metric}; give a drop of 0 or more")
        if alternative == ("less" if lower_is_better(metric) else "greater"):
            raise click.UsageError(
                f"--alternative {alternative} cannot find a worse {metric}, so --max-drop "
                "would never trip; leave out --alternative"
            )


def dropped(limits: Limits, content: Mapping[str, Any], confidence: float) -> Iterator[str]:
    places = [("", content)]
    # A slice whose rows were all skipped holds nothing to judge.
    places += [(f" in slice {quoted(s['slice'])}", s) for s in content["slices"] if _has_rows(s)]
    for place, standings in places:
        for test in standings["tests"]:
            metric, estimate, p = test["metric"], test["estimate"], test["p_adjusted"]
            if metric not in limits:
                continue
            gate, limit = f"--max-drop {metric}={limits[metric]}", limits[metric]
            system, baseline = quoted(test["a"]), quoted(test["b"])
            if estimate is None:
                yield f"{gate}: the difference of {system} from {baseline} is undefined{place}"
                continue
            drop = estimate if lower_is_better(metric) else -estimate
            if drop > limit + _ROUNDING and p is not None and is_significant(p, confidence):
                yield (
                    f"{gate}: {system} is worse than {baseline} by {_beside(drop, limit)}{place} "
                    f"(adjusted {p_clause(p)})"
                )


def _has_rows(part: Mapping[str, Any]) -> bool:
    scores = (score for system in part["systems"] for score in system["scores"].values())
    return part["n_rows"] > 0 or any(score["estimate"] is not None for score in scores)


def _of(system: str | None) -> str:
    return "" if system is None else f" of {quoted(system)}"


def _beside(value: float, limit: float) -> str:
    """Write a value with enough digits to show that it is not the limit."""
    return f"{value:.4f}" if abs(value - limit) >= 1e-4 else f"{value:.12g}"
