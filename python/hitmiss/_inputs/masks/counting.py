"""Counts the pixels of many images, a few at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, RowError, option, placed
from hitmiss._inputs.encodings import Combined, Masked, Repeated, Source, Thresholded
from hitmiss._inputs.masks.formats import Mask, read_mask
from hitmiss._inputs.masks.pairs import Image, entries_of, pair
from hitmiss._inputs.options import Extras, Reading
from hitmiss._inputs.request import Request
from hitmiss._inputs.shapes import squeezed
from hitmiss._inputs.sources.progress import progress_bar
from hitmiss._inputs.sources.shard import Shard
from hitmiss._native import LabelState

#: With more predicted values than this against a truth of 0 and 1, they are scores.
_MOST_STRAYS = 16


class _InColour(Exception):
    """The truth or the system at this position has a file in colour."""


def count_images(
    blank: LabelState,
    images: Sequence[Image],
    request: Request,
    in_colour: Collection[int],
    done: _native.Progress,
) -> LabelState:
    total = blank
    for image, counted in _each(images, partial(_count, blank, request, in_colour)):
        try:
            total = total.merge(counted)
        except InputError as error:
            raise placed(error, image.truth.name) from None
        done.advance(sum(own.size or 0 for own in (image.truth, *image.preds) if own))
    return total


def read_masks(
    blank: _native.State,
    sources: Sequence[Any],
    true_file: Any,
    request: Request,
    progress: bool,
    count: Callable[..., LabelState] = count_images,
) -> tuple[_native.State, Reading]:
    if not isinstance(blank, _native.LabelState):
        raise InputError("masks hold a label in each pixel", f"leave out {option('task')}")
    if true_file is None:
        raise InputError("the true masks are missing", f"give them with {option('true_file')}")
    named = {key: name for key, name in request.columns.items() if name is not None}
    written = {key for key, value in request.dialect._asdict().items() if value is not None}
    unusable = sorted({*named, *written} - {"groups", "slices", "input_format"})
    for key in unusable + ["pred"] * bool(request.preds):
        raise InputError(f"{option(key)} is for tables, and these files are masks", "leave it out")
    images, notes = pair(sources, true_file, blank.rules().get("missing", "error"))
    for column, values in request.where:
        images = [image for image in images if _partition(image, column) in map(str, values)]
        if not images:
            raise InputError(
                f"no mask is in a folder {column}={values[0]}", f"check {option('where')}"
            )
    shards = [shard for image in images for shard in (image.truth, *image.preds) if shard]
    # A black image looks grey, so the first file in colour has its side read again.
    in_colour: set[int] = set()
    while True:
        try:
            with progress_bar(shards, progress) as done:
                total = count(blank, images, request, in_colour, done)
            break
        except _InColour as side:
            in_colour.add(side.args[0])
    check_labels(total)
    columns = {key: str(name) for key, name in named.items()}
    # A report is titled after these.
    files = tuple(name for source in sources for name in entries_of(source))
    return total, Reading(
        columns, dict(request.where), (), tuple(notes), files, True, (*in_colour,)
    )


def _each(
    images: Sequence[Image], count: Callable[[Image], LabelState]
) -> Iterator[tuple[Image, LabelState]]:
    """The counts in order. Decoding and counting release the GIL."""
    threads = _native.get_threads()
    waiting: deque[tuple[Image, Future[LabelState]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for at, image in enumerate(images, 1):
            waiting.append((image, pool.submit(count, image)))
            while len(waiting) > (2 * threads if at < len(images) else 0):
                first, counted = waiting.popleft()
                yield first, counted.result()


def read_image(
    blank: LabelState,
    image: Image,
    in_colour: Collection[int],
    change: Callable[[Mask], Mask] = lambda mask: mask,
) -> tuple[tuple[int, ...], Source, list[Source]]:
    """The shape, the truth and each prediction. The truth is side 0 of those `in_colour`."""

    def read(side: int, shard: Shard) -> Mask:
        as_colour = side in in_colour
        if (mask := read_mask(shard, as_colour)).colours and not as_colour:
            raise _InColour(side)
        return change(mask)

    truth, thresholds = read(0, image.truth), blank.thresholds()
    pixels = truth.pixels
    # A threshold predicts 0 or 1, which such a truth spells 0 or 255.
    is_plain = not (truth.colours or blank.rules().keys() & {"labels", "label_map", "ignore_true"})
    if thresholds and is_plain and ((pixels == 0) | (pixels == 255)).all():
        truth = truth._replace(pixels=(pixels == 255).view(np.uint8))
    preds: list[Source] = []
    for system, shard in enumerate(image.preds):
        if shard is None:
            preds.append(Masked(truth.source, np.ones(pixels.size, bool)))
            continue
        _check_aligned(truth, pred := read(1 + system, shard), image.truth.name, shard.name)
        if thresholds and pred.colours:
            raise InputError(f"{shard.name} is in colour", f"leave out {option('threshold')}")
        source = pred.source
        if thresholds:
            source = Thresholded(source, thresholds[system], blank.score_labels(2))
        preds.append(source)
    return pixels.shape, truth.source, preds


def _count(
    blank: LabelState, request: Request, in_colour: Collection[int], image: Image
) -> LabelState:
    shape, truth, preds = read_image(blank, image, in_colour)
    try:
        extras = _extras(image, request, math.prod(shape))
        return blank.count(truth, preds, extras).arranged(None, True)
    except RowError as error:
        name, system, row, problem = error.args
        shard = image.preds[system] if name == "y_pred" else None
        at = [int(index) for index in np.unravel_index(row, shape)]
        if problem.kind == "fraction":
            problem = problem._replace(remedy=f"cut probabilities with {option('threshold')}")
        raise InputError(problem.at(f"{(shard or image.truth).name}, at {at}")) from None
    except InputError as error:
        files = " and ".join(own.name for own in (image.truth, *image.preds) if own)
        raise placed(error, files) from None


def _check_aligned(truth: Mask, pred: Mask, true_name: str, name: str) -> None:
    remedy = "resample the prediction to the truth's grid, by nearest neighbour"
    if squeezed(pred.pixels.shape) != squeezed(truth.pixels.shape):
        fault = f"{name} has shape {pred.pixels.shape} but {true_name} has {truth.pixels.shape}"
        raise InputError(fault, remedy)
    if truth.orientation and pred.orientation not in ("", truth.orientation):
        fault = f"{name} is oriented {pred.orientation} but {true_name} is {truth.orientation}"
        raise InputError(fault, remedy)


def _extras(image: Image, request: Request, size: int) -> Extras:
    def cell(key: Any) -> Source:
        return np.array([image.name if key is None else _partition(image, key)], object)

    slices = None if (key := request.columns["slices"]) is None else cell(key)
    if names := request.named_slices:
        slices = Combined(list(map(str, names)), list(map(cell, names)))
    groups = Repeated(cell(request.columns["groups"]), size)
    return Extras(groups=groups, slices=None if slices is None else Repeated(slices, size))


def _partition(image: Image, key: Any) -> str:
    if key not in (known := image.partitions):
        remedy = f"put the masks in folders named as {key}=value"
        raise InputError(f"{image.truth.name} has no column {key!r}", remedy)
    return known[key]


def check_labels(total: LabelState) -> None:
    """Refuse labels that can be counted, but show that the sides were saved in different ways."""
    rules = total.rules()
    for system in range(len(total.systems) or 1):
        view = total.view(system, system)
        cells = view.cells()
        labels = view.labels()
        true, predicted = ({labels[at] for at in np.unique(side)} - {None} for side in cells[:2])
        if len(true) < 2 and "255" in map(str, rules.get("ignore_true", ())):
            fault = f"{option('ignore_true', 255)} leaves fewer than two classes in the truth"
            raise InputError(fault, "in masks of 0 and 255 it is the object, so leave that out")
        if "labels" in rules:
            continue
        void = f". If 255 marks pixels to leave out, give {option('ignore_true', 255)}"
        if sorted([true - {0}, predicted - {0}], key=lambda own: 255 in own) == [{1}, {255}]:
            fault = "the object is 1 on one side and 255 on the other"
            raise InputError(fault, f"map 255 to 1 with {option('label_map')}{void}")
        strays = len(predicted - {0, 255})
        if (true == {0, 255} and strays) or (true == {0, 1} and strays > _MOST_STRAYS):
            raise InputError(
                f"the truth has two values and the predictions {len(predicted)}, as smoothed edges "
                "or probabilities do",
                f"cut them with {option('threshold', 128)}" + void * (255 in true),
            )
        colours = [[c for c in side if str(c).startswith("#")] for side in (true, predicted)]
        if colours.count([]) == 1 and true - predicted and predicted - true:
            fault = f"only one side has colours for labels, such as {min(max(colours))!r}"
            raise InputError(fault, f"give each colour its number with {option('label_map')}")
