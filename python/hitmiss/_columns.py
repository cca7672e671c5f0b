"""Describes whatever holds a column to the native module, without copying its values."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError

Source: TypeAlias = "np.ndarray[Any, Any] | _native.ArrowColumn | tuple[Any, ...]"
"""An array, an Arrow column, or a tuple of the kind that ``source.rs`` reads."""

_AT_A_TIME = 1 << 16


class Column(NamedTuple):
    source: Source
    shape: tuple[int, ...]
    order: Sequence[Any] | None = None
    """The categories of an ordered categorical."""
    float_size: int | None = None
    """The bytes in each value, if the values are floats."""


def stretches(length: int) -> Iterator[slice]:
    """Parts of a sequence that each convert quickly, so that Ctrl-C is seen between them."""
    return (slice(start, start + _AT_A_TIME) for start in range(0, length, _AT_A_TIME))


def as_column(values: Any, name: str, *, numeric: bool = False) -> Column:
    """Describe the argument called `name`. With `numeric`, it holds weights or scores."""
    if isinstance(values, np.ndarray):
        return _from_numpy(values, name, numeric)
    if isinstance(values, range):
        return _from_numpy(np.arange(values.start, values.stop, values.step), name, numeric)
    if isinstance(values, str | bytes | Mapping | Set):
        raise _not_a_column(values, name)
    library = type(values).__module__.partition(".")[0]
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(values, pandas.Series | pandas.Index):
        return _from_pandas(values.array, name, numeric)
    if pandas and isinstance(values, pandas.api.extensions.ExtensionArray):
        return _from_pandas(values, name, numeric)
    is_table = hasattr(values, "columns") and hasattr(values, "__array__")
    if is_table or (library == "polars" and str(values.dtype).startswith(("Array", "Object"))):
        return _from_numpy(np.asarray(values), name, numeric)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return _from_arrow(values, name)
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix; give one label per row, as argmax does")
    if hasattr(values, "__array__") or hasattr(values, "__dlpack__"):
        return _from_numpy(_tensor_to_numpy(values, name), name, numeric)
    if isinstance(values, Iterable):
        return _from_list(values if type(values) is list else list(values), name, numeric)
    raise _not_a_column(values, name)


def _not_a_column(values: Any, name: str) -> InputError:
    kind = "None" if values is None else f"a single {type(values).__name__}"
    return InputError(f"{name} is {kind}; give a list, array or Series with one value per row")


def _from_numpy(array: np.ndarray[Any, Any], name: str, numeric: bool) -> Column:
    kind, shape = array.dtype.kind, array.shape
    if not shape:
        raise _not_a_column(array.item(), name)
    if "numpy.ma" in sys.modules and isinstance(array, np.ma.MaskedArray):
        plain = _from_numpy(array.data, name, numeric)
        if array.mask is np.ma.nomask:
            return plain
        return plain._replace(source=("masked", plain.source, array.mask))
    if kind == "O" and numeric:
        return _from_numpy(_floats_if_possible(array), name, False)
    if kind == "f":
        floats = array if array.itemsize <= 8 else array.astype(np.float64)
        return Column(floats, shape, None, floats.itemsize)
    if kind in "biuOSU":
        return Column(array, shape)
    if kind == "T":
        flat = array.reshape(-1)
        return Column(("lists", (flat[some].tolist() for some in stretches(flat.size))), shape)
    raise InputError(f"{name} holds values of type {array.dtype}; convert them to int or str")


def _floats_if_possible(objects: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Leave objects that are not all numbers to the native module, which names the row."""
    try:
        return objects.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return objects


def _from_list(values: list[Any], name: str, numeric: bool) -> Column:
    nested = bool(values) and (
        isinstance(values[0], list | tuple) or getattr(values[0], "ndim", 0) > 0
    )
    if not (nested or numeric):
        return Column(("lists", [values]), (len(values),))
    try:
        parts = [np.asarray(values[some]) for some in stretches(len(values) or 1)]
        array = parts[0] if len(parts) == 1 else np.concatenate(parts)
    except (TypeError, ValueError):
        return Column(("lists", [values]), (len(values),))
    # Joined to a part that holds objects, the other parts no longer show what befell them.
    if any(map(_may_be_altered, parts if array.dtype.kind == "O" else [array])):
        array = np.array(values, dtype=object)
    return _from_numpy(array, name, numeric)


def _may_be_altered(array: np.ndarray[Any, Any]) -> bool:
    """numpy turns numbers among strings into strings, and rounds large ones among floats."""
    if array.dtype.kind != "f":
        return array.dtype.kind in "SU"
    if np.float64(-(2**53)) < array.min(initial=0) and array.max(initial=0) < np.float64(2**53):
        return False
    finite = np.abs(array[np.isfinite(array)])
    return bool(finite.max(initial=0) >= np.float64(2**53) and np.all(finite == np.floor(finite)))


def _from_pandas(array: Any, name: str, numeric: bool) -> Column:
    if hasattr(array, "categories"):
        categories = as_column(array.categories, name)
        order = array.categories.tolist() if array.ordered else None
        return Column(("coded", array.codes, categories.source), array.shape, order)
    data, mask = getattr(array, "_data", None), getattr(array, "_mask", None)
    if isinstance(data, np.ndarray) and isinstance(mask, np.ndarray):
        plain = _from_numpy(data, name, numeric)
        return plain._replace(source=("masked", data, mask)) if mask.any() else plain
    if str(getattr(array.dtype, "storage", "")).startswith("pyarrow"):
        return _from_arrow(array.__arrow_array__(), name)
    return _from_numpy(np.asarray(array), name, numeric)


def _from_arrow(values: Any, name: str) -> Column:
    try:
        column = _native.ArrowColumn(values)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Column(column, (len(column),), column.order, column.float_size)


def _tensor_to_numpy(tensor: Any, name: str) -> np.ndarray[Any, Any]:
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":
        tensor = tensor.float()
    try:
        return np.asarray(tensor) if hasattr(tensor, "__array__") else np.from_dlpack(tensor)
    except (TypeError, RuntimeError, BufferError) as error:
        raise InputError(f"{name} cannot be read; move it to the CPU first ({error})") from None
