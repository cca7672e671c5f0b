"""The flags that the tasks bring, and which of them the chosen task takes."""

import csv
import json
from collections.abc import Iterable, Mapping
from typing import Any

import click
from click.core import ParameterSource

from hitmiss._cli.wording import flag
from hitmiss._tasks.flags import MEAN_OVER, Flag
from hitmiss._tasks.registry import DEFAULT, TASKS
from hitmiss._tasks.task import Task


def _by_keyword(each: Iterable[Iterable[Flag]]) -> dict[str, Flag]:
    return {own.keyword: own for flags in each for own in flags}


_TASK = Flag("task", f"The kind of evaluation (default {DEFAULT.name}).", type=tuple(TASKS))
#: The flags that stand for --pred together with a task.
PREDS = _by_keyword([t.pred_flag] for t in TASKS.values() if t.pred_flag)
COUNTING = _by_keyword([[_TASK], PREDS.values(), *(t.counting_flags for t in TASKS.values())])
SCORING = _by_keyword([*(task.scoring_flags for task in TASKS.values()), [MEAN_OVER]])
REPORTING = _by_keyword(task.report_flags for task in TASKS.values())
PLOTTING = _by_keyword(task.plot_flags for task in TASKS.values())
TEST_METHODS = list(dict.fromkeys(name for task in TASKS.values() for name in task.test_methods))


def click_options(flags: Mapping[str, Flag]) -> list[Any]:
    return list(map(_click_option, flags.values()))


def _click_option(own: Flag) -> Any:
    name = flag(own.keyword)
    if own.type is bool:
        opposite = f"/{flag(own.keyword, off=True)}" * own.has_opposite
        return click.option(name + opposite, is_flag=True, default=None, help=own.help)
    callbacks = {"list": _label_list, "mapping": renamings, "by_system": _by_system}
    return click.option(
        name,
        help=own.help,
        metavar=own.metavar,
        type=click.Choice(own.type) if isinstance(own.type, tuple) else own.type,
        multiple=own.several is not None,
        callback=callbacks.get(own.several or ""),
    )


def refuse_other_flags(task: Task) -> None:
    """Refuse a flag that was given, but that only other tasks take."""
    source = click.get_current_context().get_parameter_source
    for other in TASKS.values():
        for keyword in sorted(_keywords(other) - _keywords(task)):
            if source(keyword) not in (None, ParameterSource.DEFAULT):
                raise click.UsageError(
                    f"{flag(keyword)} does not apply to --task {task.name}; "
                    f"leave it out, or give --task {other.name}"
                )


def _keywords(task: Task) -> set[str]:
    own = [task.counting_flags, task.scoring_flags, task.report_flags, task.plot_flags]
    return set(_by_keyword(own))


def _label_list(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> tuple[str, ...]:
    if len(typed) != 1:
        return typed
    try:
        return tuple(next(csv.reader(typed, skipinitialspace=True))) or typed
    except csv.Error:
        return typed


def _by_system(context: click.Context, parameter: click.Parameter, typed: tuple[str, ...]) -> Any:
    """One number, a list of numbers, or a dict with a number for each name."""
    if len(typed) == 1 and "," in typed[0] and "=" not in typed[0]:
        return [click.FLOAT(written, parameter, context) for written in typed[0].split(",")]
    numbers: dict[str | None, float] = {}
    for text in typed:
        # A system's name may hold "=", as lr=0.1 does.
        name, equals, written = text.rpartition("=")
        number = click.FLOAT(written, parameter, context)
        if equals and numbers.get(name, number) != number:
            raise click.BadParameter(f"it was given more than once for {name!r}; keep one")
        numbers[name if equals else None] = number
    if None in numbers and len(numbers) > 1:
        raise click.BadParameter("give one X for all systems or NAME=X for each, not both")
    return numbers.get(None, numbers or None)


def renamings(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> Any:
    renamed: dict[str, Any] = {}
    for text in typed:
        for old, new in _renamings(text).items():
            if renamed.setdefault(old, new) != new:
                raise click.BadParameter(f"{old!r} is given two different names; keep one")
    return renamed or None


def _renamings(text: str) -> dict[str, Any]:
    if text.startswith("{"):
        try:
            return dict(json.loads(text))
        except ValueError as error:
            raise click.BadParameter(f"{text!r} is not a JSON object: {error}") from None
    if text.count("=") != 1:
        remedy = """if a label holds "=", write JSON: {"OLD": "NEW"}"""
        raise click.BadParameter(f"{text!r} is not OLD=NEW; {remedy}")
    old, new = text.split("=")
    return {old: new}
