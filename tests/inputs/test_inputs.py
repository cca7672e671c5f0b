"""Every kind of column gives the cells that its values give."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitmiss as hm
from hitmiss import ConfusionMatrix
from reference import cells_by_loop, cells_by_sorting, predictions

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
# Arrow keeps up to 12 bytes inside a string view, and a short label fits one 16-byte key.
WORDS = ["a", "", "고양이", "é", "🙂", *("x" * length for length in (11, 12, 13, 15, 16, 17))]
WORDS += ["a long label that differs only at its end: " + end for end in "12"]


class Tensor:
    """The part of a CPU tensor's interface that other libraries can use."""

    def __init__(self, values):
        self._values = np.asarray(values)
        self.shape = self._values.shape

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self._values, dtype)

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


class ArrowArray:
    """An unknown library's column, with the PyCapsule interface and nothing else."""

    def __init__(self, values):
        self._array = pa.array(values)

    def __arrow_c_array__(self, requested_schema=None):
        return self._array.__arrow_c_array__(requested_schema)


class ArrowStream:
    def __init__(self, values):
        self._chunks = in_chunks(values)

    def __arrow_c_stream__(self, requested_schema=None):
        return self._chunks.__arrow_c_stream__(requested_schema)


def in_chunks(values, dictionaries=False):
    whole = pa.array(values)
    chunks = [whole[:3], whole[3:3], whole[3:70], whole[70:]]
    return pa.chunked_array([c.dictionary_encode() for c in chunks] if dictionaries else chunks)


ANY_VALUES = {
    "list": list,
    "tuple": tuple,
    "object array": lambda values: np.array(values, object),
    "pandas": pd.Series,
    "pandas object": lambda values: pd.Series(values, dtype=object),
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "pandas Categorical": pd.Categorical,
    "pandas array": pd.array,
    "pandas Index": pd.Index,
    "pandas on Arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "polars": pl.Series,
    "polars sliced": lambda values: pl.Series(values[:5] + values)[5:],
    "polars chunked": lambda values: pl.Series(values[:9]).append(pl.Series(values[9:])),
    "arrow": pa.array,
    "arrow sliced": lambda values: pa.array(values[:5] + values)[5:],
    "arrow chunked": in_chunks,
    "arrow dictionary": lambda values: pa.array(values[:5] + values).dictionary_encode()[5:],
    "arrow dictionary per chunk": lambda values: in_chunks(values, dictionaries=True),
    "array capsule": ArrowArray,
    "stream capsule": ArrowStream,
}
NULLABLE_NUMBERS = {
    "numpy NaN": lambda values: np.array(values, float),
    "numpy masked": lambda values: np.ma.array(
        [value or 0 for value in values], mask=[value is None for value in values]
    ),
    **{f"pandas {t}": lambda v, t=t: pd.Series(v, dtype=t) for t in ["Int8", "UInt64", "Float32"]},
    **{f"polars {t}": lambda v, t=t: pl.Series(v).cast(t) for t in [pl.UInt8, pl.Float64]},
    **{f"arrow {t}": lambda v, t=t: pa.array(v).cast(t) for t in INTEGERS + FLOATS[1:]},
}
NUMBERS = {
    **{f"numpy {t}": lambda v, t=t: np.array(v, t) for t in INTEGERS + FLOATS},
    "numpy scalars": lambda values: list(np.array(values)),
    "column vector": lambda values: np.array(values)[:, None],
    "tensor": Tensor,
}
NULLABLE_TEXT = {
    "pandas string": lambda values: pd.Series(values, dtype="string[python]"),
    "polars Categorical": lambda values: pl.Series(values, dtype=pl.Categorical),
    "polars Enum": lambda values: pl.Series(values, dtype=pl.Enum(WORDS)),
    "arrow large_string": lambda values: pa.array(values, pa.large_string()),
    "arrow string_view": lambda values: pa.array(values, pa.string_view()),
}
if hasattr(np.dtypes, "StringDType"):
    NULLABLE_TEXT["numpy StringDType"] = lambda v: np.array(
        v, np.dtypes.StringDType(na_object=None)
    )
TEXT = {
    "numpy str": np.array,
    "numpy big-endian str": lambda values: np.array(values, ">U50"),
    "numpy strided str": lambda values: np.repeat(values, 2)[::2],
    "numpy scalars": lambda values: list(np.array(values)),
}
BOOLS = {"numpy": np.array, "tensor": Tensor}


def kinds(**families):
    """One test case for each way to hold each family of labels."""
    labels = {"numbers": list(range(0, 120, 10)), "text": WORDS, "bools": [False, True]}
    return [
        pytest.param(labels[family], convert, id=f"{family}: {name}")
        for family, converters in families.items()
        for name, convert in converters.items()
    ]


def draw(labels):
    return [[labels[code] for code in codes] for codes in predictions(300, len(labels))]


@pytest.mark.parametrize(
    ("labels", "convert"),
    kinds(
        numbers=ANY_VALUES | NULLABLE_NUMBERS | NUMBERS,
        text=ANY_VALUES | NULLABLE_TEXT | TEXT,
        bools=ANY_VALUES | BOOLS,
    ),
)
def test_a_column_counts_like_its_values(labels, convert):
    truth, pred = draw(labels)
    expected = cells_by_loop(truth, pred)
    assert ConfusionMatrix(convert(truth), convert(pred)).cells() == expected
    assert ConfusionMatrix(truth, convert(pred)).cells() == expected
    assert ConfusionMatrix(convert(truth), np.array(pred)).cells() == expected


@pytest.mark.parametrize(
    ("labels", "convert"),
    kinds(numbers=ANY_VALUES | NULLABLE_NUMBERS, text=ANY_VALUES | NULLABLE_TEXT, bools=ANY_VALUES),
)
def test_a_columns_nulls_are_missing(labels, convert):
    truth, pred = draw(labels)
    pred[77] = pred[299] = None
    with pytest.raises(hm.InputError, match=r"row 77\b"):
        ConfusionMatrix(convert(truth), convert(pred))
    cm = ConfusionMatrix(convert(truth), convert(pred), missing="wrong")
    assert cm.cells() == cells_by_loop(truth, pred)
    assert ConfusionMatrix(convert(pred), truth, missing="wrong").n_skipped == 2


def test_a_column_of_arrows_null_type():
    assert ConfusionMatrix([1, 1], pa.nulls(2), missing="wrong").cells() == {(1, None): 2}


def test_a_null_among_a_dictionarys_values():
    pred = pa.DictionaryArray.from_arrays([0, 1], ["a", None])
    assert ConfusionMatrix(["a", "a"], pred, missing="drop").n_skipped == 1


def test_chunks_need_not_line_up():
    truth, pred = predictions(300_000, 7)
    columns = [
        pa.chunked_array(np.array_split(truth, 7)),
        pa.chunked_array(np.split(pred, [1, 65_537, 299_999])),
    ]
    assert ConfusionMatrix(*columns).cells() == cells_by_sorting(truth, pred)


def test_a_range_is_a_column():
    assert ConfusionMatrix(range(3), [0, 1, 1]).cells() == {(0, 0): 1, (1, 1): 1, (2, 1): 1}


def test_series_pair_up_by_position():
    truth, pred = pd.Series(["a", "b"], index=[0, 1]), pd.Series(["a", "b"], index=[1, 0])
    assert ConfusionMatrix(truth, pred).score("accuracy") == 1


def test_memory_maps(tmp_path):
    truth, pred = predictions(200_000, 30, np.int16)
    np.save(tmp_path / "rows.npy", [truth, pred])
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert ConfusionMatrix(mapped[0], mapped[1]).cells() == cells_by_sorting(truth, pred)


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1)


def read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype)


def packed_field(values):
    records = np.zeros(len(values), [("flag", "u1"), ("label", values.dtype)])
    records["label"] = values
    return records["label"]


LAYOUTS = {
    "strided": lambda values: np.repeat(values, 3)[::3],
    "reversed": lambda values: values[::-1].copy()[::-1],
    "big-endian": lambda values: values.astype(values.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "read-only": read_only,
    "packed field": packed_field,
}


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_counts_like_a_fresh_copy(layout, dtype):
    truth, pred = predictions(150_001, 12, dtype)
    awkward, expected = LAYOUTS[layout], ConfusionMatrix(truth, pred)
    assert ConfusionMatrix(awkward(truth), awkward(pred)) == expected
    assert ConfusionMatrix(truth, awkward(pred)) == expected


@pytest.mark.parametrize("n_rows", [5, 200_000])
def test_a_bool_that_holds_the_byte_two_is_true(n_rows):
    truth, pred = predictions(n_rows, 3, np.uint8)
    cm = ConfusionMatrix(truth.view(bool), pred.view(bool))
    assert cm.cells() == cells_by_sorting(truth != 0, pred != 0)


@pytest.mark.parametrize("shape", [(6, 7), (3, 1, 5), (4, 210, 301)])
def test_masks_are_counted_element_by_element(shape):
    truth, pred = (a.reshape(shape) for a in predictions(math.prod(shape), 5, np.uint8))
    expected = cells_by_sorting(truth, pred)
    assert ConfusionMatrix(truth, pred).cells() == expected
    assert ConfusionMatrix(np.asfortranarray(truth), pred).cells() == expected
    assert ConfusionMatrix(truth.T, pred.T).cells() == expected
    assert ConfusionMatrix(Tensor(truth), pred.astype(float)).cells() == expected
    cropped = truth[1:, ..., ::-2], pred[1:, ..., ::-2]
    assert ConfusionMatrix(*cropped).cells() == cells_by_sorting(*cropped)


@pytest.mark.parametrize("row", [["B", -100], ["B", math.nan], [1.0, 2**53 + 1]])
def test_long_nested_lists_keep_their_values(row):
    truth, pred = [row] * 70_000 + [[row[0], None]], [[row[0]] * 2] * 70_001
    options = {"ignore_true": -100, "missing": "drop"}
    flat = ([label for labels in rows for label in labels] for rows in (truth, pred))
    cells = ConfusionMatrix(truth, pred, **options).cells()
    assert cells == ConfusionMatrix(*flat, **options).cells()


def test_nested_lists_are_masks():
    cm = ConfusionMatrix([[0, 1], [1, 1]], [[0, 1], [0, 1]], labels=[0, 1])
    assert cm.cells() == {(0, 0): 1, (1, 0): 1, (1, 1): 2}


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        (np.zeros((2, 3), int), np.zeros((3, 2), int)),
        (np.zeros((2, 3), int), np.zeros(6, int)),
        (np.zeros(3, int), np.zeros((3, 2), int)),
        ([0, 1, 1], [0]),
        ([[0, 1], [1]], [[0, 1], [1]]),
        ("abc", "abc"),
        (1, 1),
        ({0, 1}, {0, 1}),
        ({0: 1}, {0: 1}),
        ([0, 1], None),
        (None, [0, 1]),
        (np.array([1j]), [0]),
        (np.array(["2020-01-01"], "datetime64[D]"), [0]),
        (pa.array([[0, 1], [1]]), [0, 1]),
        (pl.DataFrame({"a": [0, 1], "b": [0, 1]}), [0, 1]),
    ],
)
def test_what_is_not_two_matching_columns_is_refused(truth, pred):
    with pytest.raises(hm.InputError, match="y_true|y_pred"):
        ConfusionMatrix(truth, pred)


def test_a_lone_surrogate_is_refused_with_its_row():
    with pytest.raises(hm.InputError, match=r"row 1\b"):
        ConfusionMatrix(["a", "\ud800"], ["a", "a"])
