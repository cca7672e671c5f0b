"""Which metrics a call asks for, and what they are called."""

from collections.abc import Iterable
from typing import Any

from hitmiss import _native
from hitmiss._errors import InputError, Message, option, warn

_RATIOS = ("precision", "recall", "f1")
_ORDINAL = ("kappa_linear", "kappa_quadratic")


def lower_is_better(metric: Any) -> bool:
    """A user's own function is taken to be better when higher."""
    return isinstance(metric, str) and _native.lower_is_better(metric)


def doubt_order(view: _native.View, metric: str) -> None:
    """Warn if `metric` weighs a miss by a distance that the classes do not settle."""
    if metric in _ORDINAL and not view.is_scale:
        warn(
            Message(
                f"{metric} takes the classes that occur, in their sorted order, as equal steps "
                "of a scale, which their values do not show them to be",
                f"list every step of the scale in order with {option('labels')}",
            )
        )


def default_metrics(positive: bool) -> list[str]:
    """The scores of every report. With a positive label, that class's own come too."""
    averages = [f"{ratio}_{way}" for way in ("macro", "micro", "weighted") for ratio in _RATIOS]
    return ["accuracy", "balanced_accuracy", "mcc", "kappa", *averages, *(_RATIOS * positive)]


def metric_name(metric: Any) -> str:
    if isinstance(metric, str):
        return metric
    if not callable(metric):
        raise InputError(
            f"the metric is {metric!r}",
            "give a name such as 'f1_macro', or a function of the matrix",
        )
    return str(getattr(getattr(metric, "func", metric), "__name__", type(metric).__name__))


def metric_list(metrics: Any) -> list[Any]:
    """One metric or several, without repeats."""
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    named: dict[str, Any] = {}
    for metric in metrics if several else [metrics]:
        if named.setdefault(name := metric_name(metric), metric) != metric:
            raise InputError(f"two metrics are called {name!r}", "give each function its own name")
    return list(named.values())
