"""Small pictures of where a predicted mask is right and wrong."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from hitmiss._inputs.masks.counting import read_image
from hitmiss._inputs.masks.formats import Mask
from hitmiss._inputs.masks.pairs import Image
from hitmiss._inputs.options import Extras

if TYPE_CHECKING:
    from hitmiss._native import LabelState

_LONGEST_SIDE = 128


def picture(
    blank: LabelState, image: Image, in_colour: Collection[int], options: Any, is_binary: bool
) -> list[str]:
    """Lines of letters: h for a hit, m for a miss, f for a false pixel, and a space for the rest.

    Each pixel is counted as a group, so that it is judged by the rules that the scores were.
    """
    shape, truth, preds = read_image(blank, image, in_colour, _shrunk)
    places = np.arange(shape[0] * shape[1])
    view = blank.count(truth, preds, Extras(groups=places), None, True).view()
    letters = np.full(places.size, " ")
    marks = (
        {"accuracy": ("f", " "), "recall": ("m", "h")} if is_binary else {"accuracy": ("m", "h")}
    )
    for metric, (wrong, right) in marks.items() if view.n_rows else ():
        found, _, scores = map(np.array, view.group_scores(metric, options))
        letters[found[scores == 0]], letters[found[scores == 1]] = wrong, right
    return ["".join(line) for line in letters.reshape(shape)]


def _shrunk(mask: Mask) -> Mask:
    """Every so many pixels. Of a volume, those of its middle plane."""
    pixels = np.atleast_2d(mask.pixels.squeeze())
    while pixels.ndim > 2:
        pixels = pixels[..., pixels.shape[-1] // 2]
    step = -(-max(pixels.shape) // _LONGEST_SIDE)
    return mask._replace(pixels=np.ascontiguousarray(pixels[::step, ::step]))
