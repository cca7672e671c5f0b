"""Opens saved files."""

import os
from typing import Any

from hitmiss import _native
from hitmiss._errors import InputError, placed
from hitmiss._tasks.comparison import holder
from hitmiss._tasks.registry import saved_kind

_TEXT_MODELS = (3, 4)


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
        if saved_kind(content) in _TEXT_MODELS:
            from hitmiss.text._model import load_model

            return load_model(content)
        return holder(_native.load_state(content))
    except InputError as error:
        raise placed(error, os.fspath(path)) from None
