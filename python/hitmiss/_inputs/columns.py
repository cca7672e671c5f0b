"""Describes a column, from memory or from a binary file, to the native module."""

import importlib
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, option, placed
from hitmiss._inputs import tensors
from hitmiss._inputs.encodings import Array, Coded, Masked, Objects, Source

_AT_A_TIME = 1 << 16


class Column(NamedTuple):
    source: Source
    shape: tuple[int, ...]
    order: Sequence[Any] | None = None
    """The categories of an ordered categorical."""
    float_size: int | None = None
    """The bytes in each value, if the values are floats."""


class Extension(NamedTuple):
    """An Arrow extension type, which gives the stored values another meaning."""

    name: str
    settings: bytes = b""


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
    if library == "polars" and type(values).__name__ == "LazyFrame":
        raise InputError(f"{name} is a LazyFrame", "collect() it, and give one of its columns")
    if hasattr(values, "columns") and hasattr(values, "__array__"):
        return _from_frame(values, library, name, numeric)
    if library == "polars" and hasattr(values, "dtype"):
        return _from_polars(values, name, numeric)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return from_arrow(values, name)
    if hasattr(values, "toarray"):
        raise InputError(
            f"{name} is a sparse matrix",
            f"give one label per row, as argmax does, or use hm.Multilabel "
            f"({option('task', 'multilabel')})",
        )
    if hasattr(values, "__array__") or hasattr(values, "__dlpack__"):
        return _from_numpy(tensors.to_numpy(values, name), name, numeric)
    if isinstance(values, Iterable):
        return _from_list(values if type(values) is list else list(values), name, numeric)
    raise _not_a_column(values, name)


def _not_a_column(values: Any, name: str) -> InputError:
    kind = "None" if values is None else f"a single {type(values).__name__}"
    return InputError(f"{name} is {kind}", "give a list, array or Series with one value per row")


def _from_numpy(array: Array, name: str, numeric: bool) -> Column:
    kind, shape = array.dtype.kind, array.shape
    if not shape:
        raise _not_a_column(array.item(), name)
    if "numpy.ma" in sys.modules and isinstance(array, np.ma.MaskedArray):
        plain = _from_numpy(array.data, name, numeric)
        if array.mask is np.ma.nomask:
            return plain
        return plain._replace(source=Masked(plain.source, np.asarray(array.mask)))
    if kind == "O" and numeric:
        return _from_numpy(_floats_if_possible(array), name, False)
    if kind == "f":
        floats = array if array.itemsize <= 8 else array.astype(np.float64)
        return Column(floats, shape, None, floats.itemsize)
    if kind in "biuOSU":
        return Column(array, shape)
    if kind == "T":
        flat = array.reshape(-1)
        return Column(Objects(flat[some].tolist() for some in stretches(flat.size)), shape)
    if tensors.is_bfloat16(array):
        return Column(array.astype(np.float32).view(tensors.BFLOAT16), shape, None, 4)
    raise InputError(f"{name} holds values of type {array.dtype}", "convert them to int or str")


def _floats_if_possible(objects: Array) -> Array:
    """Leave objects that are not all numbers to the native module, which names the row."""
    narrow = {np.float16, np.float32}
    first = type(next((item for item in objects.flat if item is not None), None))
    is_narrow = first in narrow and set(map(type, objects.flat)) <= {first, type(None)}
    try:
        return objects.astype(first if is_narrow else np.float64)
    except (TypeError, ValueError, OverflowError):
        return objects


def is_sequence(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _from_list(values: list[Any], name: str, numeric: bool) -> Column:
    if not (numeric or (values and is_sequence(values[0]))):
        return Column(Objects([values]), (len(values),))
    first: Any = values
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if hasattr(first, "requires_grad"):
        column = _from_list(tensors.all_to_numpy(values, name), name, numeric)
        if tensors.is_bfloat16(first) and isinstance(column.source, np.ndarray):
            return column._replace(source=column.source.astype(np.float32).view(tensors.BFLOAT16))
        return column
    try:
        parts = [np.asarray(values[some]) for some in stretches(len(values) or 1)]
        array = parts[0] if len(parts) == 1 else np.concatenate(parts)
    except (TypeError, ValueError, RuntimeError):
        return Column(Objects([values]), (len(values),))
    # Joined to a part that holds objects, the other parts no longer show what befell them.
    if any(map(_may_be_altered, parts if array.dtype.kind == "O" else [array])):
        array = np.array(values, dtype=object)
    return _from_numpy(array, name, numeric)


def _may_be_altered(array: Array) -> bool:
    """numpy turns numbers among strings into strings, and rounds large ones among floats."""
    if array.dtype.kind != "f":
        return array.dtype.kind in "SU"
    if np.float64(-(2**53)) < array.min(initial=0) and array.max(initial=0) < np.float64(2**53):
        return False
    finite = np.abs(array[np.isfinite(array)])
    return bool(finite.max(initial=0) >= np.float64(2**53) and np.all(finite == np.floor(finite)))


def _from_frame(frame: Any, library: str, name: str, numeric: bool) -> Column:
    """A frame's own conversion finds one type for all columns, which can alter their values."""
    if library not in ("pandas", "polars", "pyarrow"):
        return _from_numpy(np.asarray(frame), name, numeric)

    def columns() -> list[Any]:
        if library == "pandas":
            return [column for _, column in frame.items()]
        return list(frame.get_columns() if library == "polars" else frame.columns)

    if frame.shape[1] == 1:
        only = as_column(columns()[0], name, numeric=numeric)
        return only._replace(shape=frame.shape) if len(only.shape) == 1 else only
    array = _pandas_cells(frame) if library == "pandas" else np.asarray(frame)
    types = set(frame.schema.types if library == "pyarrow" else frame.dtypes)
    are_floats = all("float" in str(kind).lower() or "double" in str(kind) for kind in types)
    if array.dtype.kind == "f" and not are_floats and _may_be_altered(array):
        listed = [c.to_pylist() if library == "pyarrow" else c.to_list() for c in columns()]
        array = np.array(listed, object).T
    return _from_numpy(array, name, numeric)


def _pandas_cells(frame: Any) -> Array:
    """pandas would give objects for nullable floats, and objects are never scores."""
    dtypes = set(frame.dtypes)
    plain = [getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes]
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in plain}
    if "f" in kinds and kinds <= set("fiu") and not all(isinstance(d, np.dtype) for d in dtypes):
        return np.asarray(frame.to_numpy(np.result_type(*plain), na_value=np.nan))
    return np.asarray(frame)


def _from_pandas(array: Any, name: str, numeric: bool) -> Column:
    if hasattr(array, "categories"):
        categories = array.categories
        if _is_span(categories.dtype):
            categories = categories.astype(str)
        values = as_column(categories, name)
        order = categories.tolist() if array.ordered else None
        return Column(Coded(array.codes, values.source), array.shape, order, values.float_size)
    if _is_span(array.dtype):
        codes, distinct = array.factorize()
        names = np.array(list(map(str, distinct)), object)
        return Column(Coded(codes, names), array.shape)
    data, mask = getattr(array, "_data", None), getattr(array, "_mask", None)
    if isinstance(data, np.ndarray) and isinstance(mask, np.ndarray):
        plain = _from_numpy(data, name, numeric)
        return plain._replace(source=Masked(data, mask)) if mask.any() else plain
    if str(getattr(array.dtype, "storage", "")).startswith("pyarrow"):
        return from_arrow(array.__arrow_array__(), name)
    return _from_numpy(np.asarray(array), name, numeric)


def _is_span(dtype: Any) -> bool:
    """Periods, and the intervals of ``pd.cut``, go by the names that pandas prints."""
    return type(dtype).__name__ in ("PeriodDtype", "IntervalDtype")


def _from_polars(series: Any, name: str, numeric: bool) -> Column:
    polars, dtype = sys.modules["polars"], series.dtype
    kind = type(dtype).__name__
    if kind in ("Array", "Object"):
        return _from_numpy(np.asarray(series), name, numeric)
    is_old = tuple(map(int, polars.__version__.split(".")[:2])) < (1, 33)
    if kind == "Enum":
        categories = dtype.categories
        codes = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
        source = Coded(codes, as_column(categories, name).source)
        return Column(source, (len(series),), categories.to_list())
    # An old polars exports categoricals and decimals as integers, against its own schema.
    if kind == "Categorical" and is_old:
        series = series.cast(polars.String)
    elif kind == "List" and is_old and dtype.inner.is_decimal():
        series = series.cast(polars.List(polars.Float64))
    # Lists that are all empty have items of no type, which it exports in a form that is not valid.
    elif kind == "List" and dtype.inner == polars.Null:
        series = series.cast(polars.List(polars.String))
    # These it exports in forms that Arrow does not define.
    if kind in ("Int128", "UInt128", "Null") or (kind == "Decimal" and is_old):
        return _from_list(series.to_list(), name, numeric)
    if not hasattr(series, "__arrow_c_stream__"):
        return _from_numpy(np.asarray(series), name, numeric)
    return from_arrow(series, name)


def extension_of(kind: Any) -> Extension | None:
    """The extension that a pyarrow type is, if pyarrow's caller has defined it."""
    if not hasattr(kind, "__arrow_ext_serialize__"):
        return None
    return Extension(kind.extension_name, kind.__arrow_ext_serialize__())


def from_arrow(
    values: Any, name: str, extension: Extension | None = None, *, in_file: bool = False
) -> Column:
    """`extension` is for values whose own type does not tell it."""
    extension = extension or extension_of(getattr(values, "type", None))
    if extension and extension.name == "pandas.period":
        return _from_pandas(_periods(values, extension, name), name, False)
    try:
        read = _native.read_arrow(values, extension.name if extension else None, in_file)
    except InputError as error:
        raise placed(error, name) from None
    if isinstance(read, _native.ArrowColumn):
        return Column(read, (len(read),), read.order, read.float_size)
    data, size, rows, classes = read
    scores = data.view(f"f{size}").reshape(rows, classes) if classes else np.full(rows, np.nan)
    return _from_numpy(scores, name, False)


def _periods(values: Any, extension: Extension, name: str) -> Any:
    try:
        pandas = importlib.import_module("pandas")
    except ImportError:
        remedy = "install pandas, or save them with astype(str)"
        raise InputError(f"{name} holds periods, which only pandas can name", remedy) from None
    dtype = pandas.PeriodDtype(json.loads(extension.settings)["freq"])
    return dtype.__from_arrow__(values.cast("int64"))


def column_classes(values: Any, prefix: str = "p_") -> tuple[Any, ...]:
    """The class that each column of a frame is named for, less a `prefix` that all have.

    There are none if the names are only the positions, as pandas and polars make them up.
    """
    names = list(getattr(values, "column_names", getattr(values, "columns", ())))
    if names == list(range(len(names))) or names == [f"column_{at}" for at in range(len(names))]:
        return ()
    if all(isinstance(name, str) and name.startswith(prefix) for name in names):
        return tuple(name.removeprefix(prefix) for name in names)
    return tuple(names)


def unnested(pred: Column, name: str) -> Column:
    """A Series whose values are lists of scores, as a table of them."""
    objects = pred.source
    if not isinstance(objects, np.ndarray) or objects.dtype.kind != "O" or objects.ndim != 1:
        return pred
    if not (len(objects) and is_sequence(objects[0])):
        return pred
    table = as_column(list(objects), name)
    return table if table.float_size else pred


def score_array(source: Source, name: str) -> Array:
    if isinstance(source, Masked):
        return np.where(source.missing, np.nan, score_array(source.values, name))
    if not isinstance(source, np.ndarray) or source.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers to be read as scores")
    return source
