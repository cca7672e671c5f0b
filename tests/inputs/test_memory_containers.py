"""Frames, tensors and the rarer types of pandas, polars and Arrow."""

import collections
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitmiss as hm
from hitmiss import ConfusionMatrix


class Tensor:
    """Like torch's, it gives numpy neither a bfloat16 nor a value that has a gradient."""

    def __init__(self, values, dtype="torch.float32", requires_grad=False):
        self._values = np.asarray(values, np.float32)
        self.dtype, self.requires_grad = dtype, requires_grad
        self.ndim, self.shape = self._values.ndim, self._values.shape

    def detach(self):
        return Tensor(self._values, self.dtype)

    def float(self):
        return Tensor(self._values, requires_grad=self.requires_grad)

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad")
        if self.dtype == "torch.bfloat16":
            raise TypeError("Got unsupported ScalarType BFloat16")
        return np.asarray(self._values, dtype)


NARROW = {
    "float16": np.float16,
    "scalars": lambda v: list(np.float32(v)),
    "objects": lambda v: np.array(list(np.float32(v)), object),
    "masked": lambda v: np.ma.array(np.float32(v), mask=[0, 0, 0]),
    "nullable": lambda v: pd.Series(v, dtype="Float32"),
    "frame": lambda v: pd.DataFrame({"a": v}, dtype="Float32"),
    "category": lambda v: pd.Series(np.float32(v)).astype("category"),
    "dictionary": lambda v: pa.array(v, "f4").dictionary_encode(),
    "lists of one": lambda v: pa.array([[x] for x in v], pa.list_(pa.float32())),
    "tensors": lambda v: [Tensor(x, requires_grad=True) for x in v],
}


@pytest.mark.parametrize("form", NARROW)
@pytest.mark.parametrize("at", [0.7, 0.9])
def test_a_narrow_score_equals_its_threshold(form, at):
    scores = NARROW[form]([at, at, 0.1])
    assert ConfusionMatrix([1, 1, 0], scores, threshold=at).score("accuracy") == 1


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("at", [0.7, 0.9])
def test_a_narrow_score_in_a_file_equals_its_threshold(tmp_path, dtype, at):
    np.save(scores := tmp_path / "scores.npy", np.array([[at], [at], [0.1]], dtype))
    np.save(truth := tmp_path / "truth.npy", [1, 1, 0])
    assert ConfusionMatrix.from_files(scores, true_file=truth, threshold=at).score("accuracy") == 1


def test_bfloat16_is_compared_in_its_own_width():
    # The bfloat16 that is nearest to 0.7, and its neighbours.
    values = [179 / 256, 180 / 256, 178 / 256]
    for scores in (Tensor(values, "torch.bfloat16"), [Tensor(v, "torch.bfloat16") for v in values]):
        assert ConfusionMatrix([1, 1, 0], scores, threshold=0.7).score("accuracy") == 1
        assert ConfusionMatrix([0, 1, 0], scores, threshold=0.702).score("accuracy") == 1


def test_a_list_of_tensors_that_require_a_gradient():
    rows = [[0.1, 0.9], [0.8, 0.2]]
    by_row = [Tensor(row, requires_grad=True) for row in rows]
    by_cell = [[Tensor(score, requires_grad=True) for score in row] for row in rows]
    for scores in (by_row, by_cell):
        assert ConfusionMatrix([1, 0], scores).score("accuracy") == 1


ONE_HOT, GUESSED = np.eye(3, dtype=int)[[0, 1, 2, 2]], np.eye(3, dtype=int)[[0, 1, 2, 0]]


@pytest.mark.parametrize("convert", [np.array, np.bool_, np.float32, pd.DataFrame, pl.DataFrame])
def test_one_hot_tables_need_their_axis(convert):
    with pytest.raises(hm.InputError, match="class_axis=-1"):
        ConfusionMatrix(convert(ONE_HOT), convert(GUESSED))
    cm = ConfusionMatrix(convert(ONE_HOT), convert(GUESSED), class_axis=-1)
    assert cm == ConfusionMatrix(ONE_HOT.argmax(axis=1), GUESSED.argmax(axis=1))
    assert cm.score("accuracy") == 0.75


def test_other_tables_of_zeros_and_ones_may_be_multilabel():
    for pred, options in ((GUESSED, {}), (GUESSED * 0.9, {"threshold": 0.5})):
        with pytest.raises(hm.InputError, match='hm.Multilabel .task="multilabel"'):
            ConfusionMatrix(1 - ONE_HOT, pred, **options)
        assert ConfusionMatrix(1 - ONE_HOT, pred, groups=range(4), **options).n_rows == 12


def test_what_can_only_be_a_mask_is_counted():
    assert ConfusionMatrix(1 - ONE_HOT[None], GUESSED[None]).n_rows == 12
    assert ConfusionMatrix(ONE_HOT * 2, GUESSED).n_rows == 12
    assert ConfusionMatrix(ONE_HOT, np.eye(2)[GUESSED], class_axis=-1).n_rows == 12


@pytest.mark.parametrize(
    "frame", [pl.DataFrame, pa.table, lambda c: pd.DataFrame(c, dtype="Int64")]
)
def test_a_frame_with_nulls_keeps_large_labels_apart(frame):
    big = 2**53
    cm = ConfusionMatrix(
        frame({"a": [big, None], "b": [big + 1, 1]}), [[big, 1], [big, 1]], missing="drop"
    )
    assert cm.cells() == {(big, big): 1, (big + 1, 1): 1, (1, 1): 1}
    cm = ConfusionMatrix(frame({"a": [big, big + 1, None]}), [big] * 3, missing="drop")
    assert cm.cells() == {(big, big): 1, (big + 1, big): 1}


def test_null_scores_are_missing():
    rows = [[0.1, 0.9], [None, 0.5], [0.8, 0.2]]
    for scores in (pd.DataFrame(rows, dtype="Float64"), pa.array(rows), pl.Series(rows)):
        assert ConfusionMatrix([1, 1, 0], scores, missing="drop").cells() == {(1, 1): 1, (0, 0): 1}
    nulls = pl.Series([None, None])
    for pred in (nulls, nulls.cast(pl.List(pl.Float32))):
        assert ConfusionMatrix([1, 1], pred, missing="wrong").cells() == {(1, None): 2}


def test_a_column_of_scores_may_be_whole():
    scores = pd.DataFrame({"no": [0, 1], "yes": [0.5, 0.0]}).convert_dtypes()
    assert ConfusionMatrix(["yes", "no"], scores).score("accuracy") == 1


def test_polars_lists_of_decimals_are_scores():
    scores = pl.Series([[0.25, 0.75], [0.5, 0.25]]).cast(pl.List(pl.Decimal(9, 2)))
    assert ConfusionMatrix([1, 0], scores).score("accuracy") == 1


def test_the_intervals_of_cut_are_slices_and_ordered_labels():
    bins = pd.cut(pd.Series([5, 50, 500]), [0, 9, 99, 999])
    names = ("(0, 9]", "(9, 99]", "(99, 999]")
    assert set(ConfusionMatrix([0] * 3, [0] * 3, slices=bins).by_slice()) == set(names)
    assert ConfusionMatrix(bins, bins).labels == names


def test_an_enum_keeps_its_order():
    levels = pl.Series(["high", "low"], dtype=pl.Enum(["low", "high"]))
    assert ConfusionMatrix(levels, levels).labels == ("low", "high")


def test_a_lazy_frame_is_refused():
    lazy = pl.LazyFrame({"a": [0, 1]})
    with pytest.raises(hm.InputError, match=r"y_pred is a LazyFrame; collect\(\)"):
        ConfusionMatrix([0, 1], lazy)
    assert ConfusionMatrix([0, 1], lazy.collect()["a"]).score("accuracy") == 1


LOGITS = np.eye(2)[[0, 1, 1, 0]]
Output = collections.namedtuple("Output", ["predictions", "label_ids", "metrics"])


@pytest.mark.parametrize(
    "outputs",
    [(LOGITS,), (LOGITS, LOGITS), (LOGITS, np.zeros((4, 7, 3))), Output(LOGITS, np.zeros(4), {})],
)
def test_a_trainers_outputs_are_refused(outputs):
    with pytest.raises(hm.InputError, match=r"tuple of outputs.*y_pred\[0\]"):
        ConfusionMatrix([0, 1, 1, 0], outputs)
    assert ConfusionMatrix([0, 1, 1, 0], outputs[0]).score("accuracy") == 1


WITHOUT_PYARROW = """
import sys
sys.modules["pyarrow"] = None
import hitmiss as hm, polars as pl

whole, text = pl.Series([0, 1]), pl.Series(["0", "1"])
for pred in (whole.cast(pl.Decimal(38, 9)), whole.cast(pl.Int128), pl.Series([[.9, .1], [.2, .8]])):
    assert hm.ConfusionMatrix(whole.to_frame(), pred).score("accuracy") == 1
for pred in (text.cast(pl.Categorical), text.cast(pl.Enum(["1", "0"]))):
    assert hm.ConfusionMatrix(text, pred).score("accuracy") == 1
"""


def test_polars_needs_no_pyarrow():
    assert subprocess.run([sys.executable, "-c", WITHOUT_PYARROW]).returncode == 0
