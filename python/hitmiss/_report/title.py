"""What a report is called."""

import os
from collections.abc import Sequence

from hitmiss._errors import InputError, option

_MOST_FILES = 3


def title_of(given: str | None, files: Sequence[str]) -> str | None:
    """The given title, or else the files' names without the folders that they share."""
    if given is not None:
        if not isinstance(given, str):
            fault = f"{option('title')} is a {type(given).__name__}"
            raise InputError(fault, "give text, or leave it out")
        return given or None
    paths = [os.path.normpath(file).split(os.sep) for file in dict.fromkeys(files)]
    n_shared = len(os.path.commonprefix([path[:-1] for path in paths]))
    names = ["/".join(path[n_shared:]) for path in paths]
    if len(names) > _MOST_FILES:
        return (
            f"{', '.join(names[: _MOST_FILES - 1])} and {len(names) - _MOST_FILES + 1:,} more files"
        )
    return ", ".join(names) or None
