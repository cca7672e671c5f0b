"""Notices collections whose rows Dask puts in order separately, so that they may not pair up."""

from itertools import combinations
from typing import Any

from hitmiss._errors import InputError

# The tasks of the shuffles that keep rows in the order in which they happen to arrive.
_UNORDERED = ("diskshuffle-", "p2pshuffle-", "hashjoinp2p-")
# A task that only a shuffle for sorting has.
_SORTING = "set_partitions_pre"
_REMEDY = "give Series of one frame, such as frame.label instead of frame.label.values"


def check_shuffles(inputs: dict[str, Any], *, has_array: bool) -> None:
    """Refuse two inputs that each went through a shuffle of their own, as `.values` makes them."""
    tasks = {name: _task_names(given) for name, given in inputs.items()}
    shuffles = {name: {t for t in own if t.startswith(_UNORDERED)} for name, own in tasks.items()}
    for one, other in combinations(inputs, 2):
        if shuffles[one] <= shuffles[other] or shuffles[other] <= shuffles[one]:
            continue
        if not all(any(_SORTING in task for task in tasks[name]) for name in (one, other)):
            fault = f"{one} and {other} are shuffled separately, so their rows do not pair up"
            raise InputError(fault, _REMEDY)
        # Two Series that were sorted apart are the user's own way to pair them.
        if has_array:
            fault = f"{one} and {other} are sorted separately, so rows that tie may not pair up"
            raise InputError(fault, _REMEDY)


def _task_names(collection: Any) -> set[str]:
    keys = []
    for key, task in collection.__dask_graph__().items():
        # A fused task's first argument is the graph that it stands for.
        inner = next(iter(getattr(task, "args", ())), None)
        keys += [key, *inner] if isinstance(inner, dict) else [key]
    return {str(key[0]) for key in keys if isinstance(key, tuple) and key}
