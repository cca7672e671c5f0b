"""Opens saved files."""

import os
from typing import Any

from hitmiss import _native
from hitmiss._comparison import Comparison
from hitmiss._errors import InputError
from hitmiss._matrix import ConfusionMatrix


def load(path: str | os.PathLike[str]) -> Any:
    """Return the object that ``save`` wrote to a file. Loading runs no code from the file.

    Parameters
    ----------
    path : path
        A file saved by this or an earlier release.
    """
    with open(path, "rb") as stream:
        content = stream.read(len(_native.MAGIC))
        # Some other, huge file is refused without being read.
        if content == _native.MAGIC:
            content += stream.read()
    try:
        # Imported here, so that counting does not pay for the text models at start-up.
        from hitmiss.text._model import load_model

        if (model := load_model(content)) is not None:
            return model
        ledger = _native.Ledger.from_bytes(content)
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
    return (Comparison if ledger.is_comparison else ConfusionMatrix)._holding(ledger)
