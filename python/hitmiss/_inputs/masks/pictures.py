"""Small pictures of where a predicted mask is right and wrong."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from hitmiss._inputs.masks.counting import read_image
from hitmiss._inputs.masks.formats import Mask
from hitmiss._inputs.masks.pairs import Image
from hitmiss._inputs.options import Extras
from hitmiss._native import LabelState

_LONGEST_SIDE = 128


def pictures_of(
    blank: LabelState, image: Image, in_colour: Collection[int], options: Any, is_binary: bool
) -> Iterator[list[str]]:
    """Each system's lines of letters: h for a hit, m for a miss, f for a false pixel, or a space.

    Each pixel is counted as a group, so that it is judged by the rules that the scores were.
    """
    shape, truth, preds = read_image(blank, image, in_colour, _shrunk)
    places = np.arange(shape[0] * shape[1])
    counted = blank.count(truth, preds, Extras(groups=places))
    marks = {"accuracy": "f ", "recall": "mh"} if is_binary else {"accuracy": "mh"}
    for system in range(len(preds)):
        view, letters = counted.view(system, system), np.full(places.size, " ")
        for metric, shown in marks.items() if view.n_rows else ():
            found, _, scores = map(np.array, view.group_scores(metric, options))
            letters[found[scores == 0]], letters[found[scores == 1]] = shown[0], shown[1]
        yield ["".join(line) for line in letters.reshape(shape)]


def _shrunk(mask: Mask) -> Mask:
    """Every so many pixels. Of a volume, those of its middle plane."""
    pixels = np.atleast_2d(mask.pixels.squeeze())
    while pixels.ndim > 2:
        pixels = pixels[..., pixels.shape[-1] // 2]
    step = -(-max(pixels.shape) // _LONGEST_SIDE)
    return mask._replace(pixels=np.ascontiguousarray(pixels[::step, ::step]))
