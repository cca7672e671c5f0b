"""Reads the pixels of one mask."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hitmiss import _native
from hitmiss._base.extras import require
from hitmiss._errors import InputError, placed
from hitmiss._inputs.encodings import Array, Coded, Source
from hitmiss._inputs.shapes import squeezed
from hitmiss._inputs.sources.shard import Shard

SUFFIX = re.compile(r"\.(png|npy|nii(\.gz)?|tiff?|gif|bmp|jpe?g)$", re.IGNORECASE)


class Mask(NamedTuple):
    pixels: Array
    #: If there are any, a pixel is a position among these names.
    colours: Sequence[str] = ()
    #: For a volume, where its axes point, such as "RAS".
    orientation: str = ""

    @property
    def source(self) -> Source:
        flat = self.pixels.reshape(-1)
        return Coded(flat, np.array(self.colours, object)) if self.colours else flat


def read_mask(shard: Shard, as_colour: bool) -> Mask:
    """With `as_colour`, a colour file's greys are colours too."""
    path = shard.path or ""
    try:
        suffix = found[0].lower() if (found := SUFFIX.search(path)) else ".png"
        if suffix == ".png":
            pixels, shape, colours = _native.read_png(path, as_colour)
            return Mask(pixels.reshape(shape), colours)
        if suffix == ".npy":
            return Mask(_loaded(np.load(path, mmap_mode="r")))
        return _volume(path) if suffix.startswith(".nii") else _picture(path, as_colour)
    except InputError as error:
        raise placed(error, shard.name) from None
    except (ImportError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # Each decoder has errors of its own.
        raise InputError(f"{shard.name} cannot be read ({error})", "save it again") from error


def holds_grid(shard: Shard, least_axes: int) -> bool:
    """Whether it is an array of whole numbers with so many axes. Only its header is read."""
    try:
        array = np.load(shard.path or "", mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return False
    is_whole = isinstance(array, np.ndarray) and array.dtype.kind in "biu"
    return is_whole and len(squeezed(array.shape)) >= least_axes


def _picture(path: str, as_colour: bool) -> Mask:
    pillow = require("PIL.Image", "images")
    with pillow.open(path) as image:
        if image.format == "JPEG" or "jpeg" in str(image.info.get("compression")):
            fault = "it is a JPEG, whose compression changes labels"
            raise InputError(fault, "export the masks again, as PNG")
        # Pillow before 13.1 takes a bit for each pixel of these, however long their lines are.
        is_bits = image.format == "BMP" and image.tile[0].args[0] == "1"
        if is_bits and image.tile[0].args[1] > 4 * math.ceil(image.width / 32):
            fault = "this Pillow misreads a BMP whose palette is black and white"
            raise InputError(fault, "run pip install 'pillow>=13.1'")
        shape, pages = (image.height, image.width), getattr(image, "n_frames", 1)
        _check_size((pages, *shape))
        if len(image.getbands()) == 1 and (pages == 1 or image.format == "TIFF"):
            frames = require("PIL.ImageSequence", "images").Iterator(image)
            return Mask(_loaded(np.stack([np.array(frame) for frame in frames])))
        if pages > 1:
            raise InputError("it has several frames in colour", "save each frame as a file")
        pixels, _, colours = _native.decode_rgba(image.convert("RGBA").tobytes(), shape, as_colour)
    return Mask(pixels.reshape(shape), colours)


def _volume(path: str) -> Mask:
    nibabel = require("nibabel", "images")
    image = nibabel.load(path)
    _check_size(image.shape)
    orientation = "".join(map(str, nibabel.aff2axcodes(image.affine)))
    return Mask(_loaded(np.asarray(image.dataobj)), orientation=orientation)


def _check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > _native.MOST_PIXELS:
        raise InputError(f"its shape is {shape}, and the limit is 2^30 pixels", "cut it into tiles")


def _loaded(array: Array) -> Array:
    _check_size(array.shape)
    if array.dtype.kind not in "biuf":
        raise InputError(f"it holds {array.dtype} values", "save a number for each pixel")
    dtype = np.uint8 if array.dtype == bool else array.dtype.newbyteorder("=")
    return np.ascontiguousarray(array, dtype)
