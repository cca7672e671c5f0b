"""Opens saved files."""

import os
from typing import Any

from hitmiss import _native
from hitmiss._errors import InputError, placed
from hitmiss._tasks.comparison import holder
from hitmiss._tasks.counted import loaded

# The byte after the magic number and the version says what a saved file holds.
_KIND = slice(len(_native.MAGIC) + 1, len(_native.MAGIC) + 2)
_TEXT_MODELS = (b"\x03", b"\x04")


def load(path: str | os.PathLike[str]) -> Any:
    """Return the object that ``save`` wrote to a file. Loading runs no code from the file.

    Parameters
    ----------
    path : path
        A file saved by this or an earlier release.

    Examples
    --------
    >>> import hitmiss as hm, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     hm.ConfusionMatrix([0, 1], [0, 0]).save(f"{folder}/tally.hm")
    ...     hm.load(f"{folder}/tally.hm").score("accuracy")
    0.5
    """
    with open(path, "rb") as stream:
        content = stream.read(len(_native.MAGIC))
        # Some other, huge file is refused without being read.
        if content == _native.MAGIC:
            content += stream.read()
    try:
        if content[_KIND] in _TEXT_MODELS:
            from hitmiss.text._model import load_model

            return load_model(content)
        return holder(*loaded(content))
    except InputError as error:
        raise placed(error, os.fspath(path)) from None
