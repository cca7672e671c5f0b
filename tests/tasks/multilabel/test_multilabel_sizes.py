"""Matrices of every width, type and layout, and counts that are large or come in pieces."""

import pickle

import numpy as np
import pytest
from pytest import approx

import hitmiss as hm
from processes import linux_only, run

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">i4", ">f8"]
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2],
    "reversed": lambda matrix: matrix[::-1, ::-1].copy()[::-1, ::-1],
}


def assert_counts(ml, true, pred):
    expected = {"tp": true & pred, "fp": ~true & pred, "fn": true & ~pred, "tn": ~true & ~pred}
    for name, cells in expected.items():
        assert ml.per_class(name).tolist() == cells.sum(axis=0).tolist()
    assert ml.score("subset_accuracy") == approx((true == pred).all(axis=1).mean())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_back_end_counts_as_numpy_does(backend, layout):
    rng = np.random.default_rng(0)
    for width in range(1, 201):
        # Enough rows for several blocks, from empty ones to full ones.
        density = rng.choice([0, 0.05, 0.5, 1], (9000 // width + 3, 1))
        true, pred = rng.random((2, len(density), width)) < density
        # The types take turns, and each layout starts with another.
        first = 2 * width + 4 * list(LAYOUTS).index(layout)
        sides = [
            LAYOUTS[layout](side.astype(DTYPES[(first + i) % len(DTYPES)]))
            for i, side in enumerate((true, pred))
        ]
        assert_counts(hm.Multilabel(*sides), true, pred)
        scores, cuts = rng.random(true.shape, "f4" if width % 2 else "f8"), rng.random(width, "f4")
        ml = hm.Multilabel(LAYOUTS[layout](true), LAYOUTS[layout](scores), threshold=cuts)
        assert_counts(ml, true, scores >= cuts)


@pytest.mark.parametrize(("dtype", "value"), [("u1", 2), ("i1", -1), ("i8", 256), ("f4", 0.5)])
@pytest.mark.parametrize("row", [0, 700, 1999])
def test_a_value_that_is_no_flag_is_found_anywhere(backend, dtype, value, row):
    true, pred = np.zeros((2, 2000, 7), dtype)
    pred[row, 6] = value
    with pytest.raises(hm.InputError, match=f"y_pred, row {row}: the matrix holds {value}"):
        hm.Multilabel(true, pred)


def test_many_small_updates_equal_one_batch():
    rng = np.random.default_rng(0)
    true, pred = ([rng.integers(2, 5 + row // 9, 3).tolist() for row in range(400)] for _ in "tp")
    extras = {"sample_weight": rng.integers(4, size=400), "groups": rng.integers(50, size=400)}
    ml, whole = hm.Multilabel(), hm.Multilabel(true, pred, **extras)
    for start in range(0, 400, 2):
        some = slice(start, start + 2)
        ml.update(true[some], pred[some], **{name: own[some] for name, own in extras.items()})
    assert (ml, ml.labels, ml.top_confusions()) == (whole, whole.labels, whole.top_confusions())
    assert ml.scores() == approx(whole.scores())
    replicates = [each.bootstrap("f1_macro", n_resamples=20) for each in (ml, whole)]
    assert replicates[0] == approx(replicates[1])


@pytest.mark.parametrize("n_kinds", [50, 100_000], ids=["repeated", "varied"])
def test_a_count_so_large_that_equal_rows_are_added_up_on_the_way(n_kinds, request):
    before = hm.get_num_threads()
    request.addfinalizer(lambda: hm.set_num_threads(before))
    hm.set_num_threads(1)
    rng = np.random.default_rng(0)
    # About 31 words a row, so the rows pass 2**22 words.
    true, pred = (rng.random((2, n_kinds, 40)) < 0.5)[:, rng.integers(n_kinds, size=200_000)]
    ml, parts = hm.Multilabel(true, pred), hm.Multilabel()
    assert_counts(ml, true, pred)
    for start in range(0, len(true), 20_000):
        parts.update(true[start : start + 20_000], pred[start : start + 20_000])
    assert pickle.loads(pickle.dumps(parts)) == ml


@linux_only
def test_memory_follows_the_labels_that_rows_have():
    # A flag for each row and label would take 50 GB.
    script = """
        import json, re
        import numpy as np
        import hitmiss as hm

        true = np.arange(500_000).reshape(-1, 5)
        pred = np.column_stack([true[:, :4], np.roll(true[:, 4], 1)])
        ml = hm.Multilabel(true.tolist(), pred.tolist())
        scores = ml.scores(["f1_micro", "f1_macro", "f1_samples", "hamming_loss"])
        low = ml.interval("f1_micro", n_resamples=50).low
        # getrusage would count the peak of the process that started this one.
        peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        print(json.dumps([len(ml.labels), list(scores.values()), low, peak]))
    """
    n_labels, scores, low, peak = run(script)
    assert (n_labels, scores) == (500_000, approx([0.8, 0.8, 0.8, 2 / 500_000]))
    assert 0.79 < low <= 0.8
    assert peak < 2e9
