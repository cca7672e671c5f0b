"""Checks of arguments, and warnings, in the classes that scikit-learn's users catch."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from hitmiss._errors import InputError, warn

Array: TypeAlias = np.ndarray[Any, Any]


class ArgumentError(InputError, TypeError):
    """Both a ValueError and a TypeError, as scikit-learn's error for a bad argument is."""


def invalid(name: str, value: object, wanted: str) -> ArgumentError:
    return ArgumentError(f"{name}= is {value!r}", f"it must be {wanted}")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, (bool, np.bool_)):
        raise invalid(name, value, "True or False")


def check_option(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise invalid(name, value, f"{', '.join(map(repr, choices))} or None")


def is_real(value: object) -> bool:
    # The abstract class alone is several times slower.
    return isinstance(value, (int, float, Real))


def check_zero_division(value: Any, *, allow_nan: bool = True) -> None:
    if isinstance(value, str) and value == "warn":
        return
    if not (is_real(value) and (value in (0, 1) or (allow_nan and value != value))):
        raise invalid("zero_division", value, f"'warn', 0{', NaN' * allow_nan} or 1")


def check_array_like(name: str, values: Any) -> None:
    if isinstance(values, (np.ndarray, list)):
        return
    sized = any(hasattr(values, sign) for sign in ("__len__", "shape", "__array__"))
    if not sized or np.isscalar(values) or is_sparse(values):
        raise ArgumentError(f"{name} is a {type(values).__name__}", "give a list or a dense array")


def is_sparse(values: object) -> bool:
    return hasattr(values, "tocsr")


def as_array(name: str, values: Any) -> Array:
    check_array_like(name, values)
    if isinstance(values, Mapping):
        raise InputError(f"{name} is a {type(values).__name__}", "give a list or an array")
    if hasattr(values, "filled") and np.ma.is_masked(values):
        raise ArgumentError(f"{name} has masked values", "drop those rows, or fill them")
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths", "make them equal") from None


def read_labels(labels: Any) -> Array | None:
    if labels is None:
        return None
    array = as_array("labels", labels)
    if array.ndim != 1:
        raise ArgumentError("labels= must be a flat list, in the order you want")
    return array


def warn_undefined(message: str) -> None:
    """Issue scikit-learn's UndefinedMetricWarning, or its base class if that is not installed."""
    try:
        from sklearn.exceptions import UndefinedMetricWarning
    except ImportError:
        warn(message, UserWarning)
    else:
        warn(message, UndefinedMetricWarning)
