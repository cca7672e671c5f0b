"""Training runs: several systems that stand for one recipe."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hitmiss._errors import InputError, UnknownSystemError, option


def checked_runs(runs: Any, systems: Sequence[str]) -> dict[str, list[str]]:
    """Each recipe's runs. A system that `runs` does not list is a recipe of one run."""
    if not isinstance(runs, Mapping) or not all(isinstance(name, str) for name in runs):
        example = '{"new": ["new1", "new2"], "old": ["old1", "old2"]}'
        raise InputError(f"{option('runs')} is no dict of names", f"give one such as {example}")
    recipes = {name: run_list(own, systems) for name, own in runs.items()}
    listed = [run for own in recipes.values() for run in own]
    check_apart(listed)
    for name in (name for name in systems if name not in listed):
        if name in recipes:
            raise InputError(f"{name!r} names both a recipe and a system", "rename the recipe")
        recipes[name] = [name]
    return recipes


def run_list(given: Any, systems: Sequence[str]) -> list[str]:
    """One system's name, or a list of several."""
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not names:
        raise InputError("a list of runs is empty", "name at least one system in each")
    for name in names:
        if not isinstance(name, str) or name not in systems:
            known = f"the systems are {', '.join(map(repr, systems))}"
            raise UnknownSystemError(
                f"there is no system {name!r}", known if systems else "count rows first"
            )
    return names


def check_apart(runs: Sequence[str]) -> None:
    for index, name in enumerate(runs):
        if name in runs[:index]:
            raise InputError(f"the run {name!r} is listed twice", "list each run once")
