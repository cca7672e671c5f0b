"""Imports the packages that only some features need."""

import importlib
from typing import Any

from hitmiss._errors import InputError


class MissingExtraError(InputError, ImportError):
    """The input needs a package that is not installed."""


def require(module: str, extra: str) -> Any:
    """The imported module, or an error that names the extra which installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module.partition('.')[0]}, which could not be imported ({error})",
            f"run pip install 'hitmiss[{extra}]'",
        ) from error
