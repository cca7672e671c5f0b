"""Counts masks, one task for every few images."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from hitmiss import _native
from hitmiss._base.extras import require
from hitmiss._inputs.masks.counting import count_images
from hitmiss._inputs.masks.pairs import Image
from hitmiss._inputs.request import Request
from hitmiss._tasks.comparison import holder
from hitmiss.dask._partitions import add_up, reduce_tree

_IMAGES_PER_TASK = 32


def count_on_workers(
    blank: _native.LabelState,
    images: Sequence[Image],
    request: Request,
    in_colour: Collection[int],
    _progress: _native.Progress,
) -> _native.LabelState:
    count = require("dask", "dask").delayed(partial(_count, holder(blank), request, (*in_colour,)))
    starts = range(0, len(images), _IMAGES_PER_TASK)
    moved = [
        Image(name, truth.absolute(), [own and own.absolute() for own in preds])
        for name, truth, preds in images
    ]
    tasks = [count(moved[start : start + _IMAGES_PER_TASK]) for start in starts]
    total: _native.LabelState = reduce_tree(tasks, add_up)._state
    return total


def _count(blank: Any, request: Request, in_colour: Collection[int], images: list[Image]) -> Any:
    return holder(count_images(blank._state, images, request, in_colour, _native.Progress()))
