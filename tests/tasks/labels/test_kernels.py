"""Arrays large enough for threads and the vector kernels, on every back end, against np.unique."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import hitmiss as hm
from hitmiss import ConfusionMatrix, _native
from reference import cells_by_sorting, predictions

# Odd, so that neither the threads' shares nor the vector blocks come out even.
N_ROWS = 300_007


@pytest.fixture
def everywhere():
    """Makes a matrix on every back end and several thread counts, and returns it if all agree."""
    before = hm.build_info()

    def count(*columns, **options):
        results = {}
        for backend in _native.simd_backends():
            _native.set_simd(backend)
            for threads in (1, 3):
                hm.set_num_threads(threads)
                results[backend, threads] = ConfusionMatrix(*columns, **options)
        first = next(iter(results.values()))
        assert [setting for setting, cm in results.items() if cm != first] == []
        return first

    yield count
    _native.set_simd(before["simd"])
    hm.set_num_threads(before["threads"])


@pytest.fixture
def check(everywhere):
    def check(truth, pred):
        cm = everywhere(truth, pred)
        assert cm.cells() == cells_by_sorting(truth, pred)
        assert cm.n_rows == truth.size

    return check


def ranges(*dtypes):
    """The class counts on both sides of each kernel's limit, as far as the type can hold them."""
    return [
        (dtype, n_classes)
        for dtype in dtypes
        for n_classes in (1, 2, 3, 16, 17, 100, 250, 256, 1000, 2100, 20_000)
        if n_classes <= np.iinfo(dtype).max + 1
    ]


@pytest.mark.parametrize(("dtype", "n_classes"), ranges("uint8", "int16", "int32", "int64"))
def test_uniform_labels(check, dtype, n_classes):
    check(*predictions(N_ROWS, n_classes, dtype))


def test_bools(check):
    check(*predictions(N_ROWS, 2, bool))


@pytest.mark.parametrize("n_classes", [2, 20])
@pytest.mark.parametrize("dtype", [f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)])
def test_labels_at_the_ends_of_the_type(check, dtype, n_classes):
    truth, pred = predictions(N_ROWS, n_classes, dtype)
    low, high = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    check(high - truth, high - pred)
    check(low + truth, high - pred)


@pytest.mark.parametrize("dtype", ["int8", "int64"])
@pytest.mark.parametrize("labels", [[-1, 1], [1, 2], [-100, 0, 1, 2], [-128, 127]], ids=str)
def test_labels_that_do_not_start_at_zero(check, dtype, labels):
    check(*(np.array(labels, dtype)[codes] for codes in predictions(N_ROWS, len(labels))))


@pytest.mark.parametrize(
    "dtypes", [("u1", "i8"), ("i8", "u1"), ("i1", "u1"), ("i4", "i8"), ("?", "u1"), ("f4", "i2")]
)
def test_columns_of_different_types(check, dtypes):
    truth, pred = predictions(N_ROWS, 200)
    check(truth.astype(dtypes[0]), pred.astype(dtypes[1]))


@pytest.mark.parametrize("n_classes", [2, 10, 100, 1000])
@pytest.mark.parametrize(
    ("dtype", "late"),
    [("u1", 255), ("i1", -1), ("i2", 2500), ("i4", 2**16), ("i8", -100), ("i8", 2**32 + 1)],
)
def test_a_label_that_first_appears_late(check, dtype, late, n_classes):
    truth, pred = predictions(N_ROWS, min(n_classes, np.iinfo(dtype).max), dtype)
    truth[200_001] = pred[100_003] = pred[-1] = late
    check(truth, pred)


@pytest.mark.parametrize(("dtype", "n_classes"), [("u1", 256), ("i4", 40), ("i8", 5000)])
def test_sorted_rows_keep_bringing_new_labels(check, dtype, n_classes):
    truth, pred = predictions(N_ROWS, n_classes, dtype)
    order = np.argsort(truth)
    check(truth[order], pred[order])
    check(truth[order[::-1]], pred[order[::-1]])


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64"])
@pytest.mark.parametrize("n_classes", [2, 20, 250])
@pytest.mark.parametrize("longest", [8, 400, 100_000])
def test_runs_followed_by_noise(check, dtype, n_classes, longest):
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, longest, size=2 * N_ROWS // longest)
    runs = np.repeat(rng.integers(n_classes, size=len(lengths)), lengths)
    truth = np.concatenate([runs, rng.integers(n_classes, size=30_000), runs[:999]]).astype(dtype)
    check(truth, np.roll(truth, 7))


@pytest.mark.parametrize("n_classes", [2, 16, 200])
def test_a_crowded_cell_does_not_wrap_a_narrow_counter(check, n_classes):
    truth, pred = np.ones((2, 1_200_000), np.uint8)
    truth[::5] = np.arange(len(truth[::5])) % n_classes
    check(truth, pred)


@pytest.mark.parametrize("first_classes", [20, 400, 1000])
def test_crowded_cells_of_a_large_table_survive_its_widening(check, first_classes):
    truth, pred = predictions(N_ROWS, 1000)
    for column, crowded in ((truth, 19), (pred, 7)):
        column[:100_000] %= first_classes
        column[::3] = crowded
    truth[1::500], pred[1::500] = 3, 18
    truth[-257:], pred[-257:] = 999, 998
    check(truth, pred)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64"])
@pytest.mark.parametrize("n_classes", [2, 10, 100])
def test_every_length_near_a_block_edge(check, dtype, n_classes):
    truth, pred = predictions(4200, n_classes, dtype)
    for edge in (16, 32, 64, 128, 256, 1024, 4096):
        for length in (edge - 1, edge, edge + 1):
            check(truth[1 : 1 + length], pred[3 : 3 + length])


@pytest.mark.parametrize("n_classes", [2, 77, 5000])
@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        lambda names: names.astype(object),
        lambda names: names.tolist(),
        pl.Series,
        lambda names: pl.Series(names).cast(pl.Categorical),
    ],
    ids=["numpy", "object", "list", "polars", "categorical"],
)
def test_text(everywhere, convert, n_classes):
    names = np.array([f"{'label ' * (code % 5)}{code}" for code in range(n_classes)])
    truth, pred = predictions(N_ROWS // 2, n_classes)
    expected = {(names[t], names[p]): n for (t, p), n in cells_by_sorting(truth, pred).items()}
    assert everywhere(convert(names[truth]), convert(names[pred])).cells() == expected


@pytest.mark.parametrize(("dtype", "ignored"), [("uint8", 255), ("int64", -100)])
@pytest.mark.parametrize("n_classes", [2, 20])
def test_ignored_rows(everywhere, dtype, ignored, n_classes):
    truth, pred = predictions(N_ROWS, n_classes, dtype)
    truth[::3] = ignored
    cm = everywhere(truth, pred, ignore_true=ignored)
    kept = truth != ignored
    assert cm.cells() == cells_by_sorting(truth[kept], pred[kept])
    assert cm.n_skipped == N_ROWS - kept.sum()


@pytest.mark.parametrize("n_classes", [2, 100, 3000])
def test_weights_groups_and_slices(everywhere, n_classes):
    truth, pred = predictions(N_ROWS, n_classes)
    row = np.arange(N_ROWS)
    # Quarters add up exactly in any order.
    weights, slices = (1 + row % 7) / 4, row % 3
    weighted = everywhere(truth, pred, sample_weight=weights)
    assert weighted.cells() == approx(cells_by_sorting(truth, pred, weights))
    by_slice = everywhere(truth, pred, groups=row // 1000, slices=slices).by_slice()
    for value in range(3):
        assert by_slice[value].cells() == cells_by_sorting(truth[value::3], pred[value::3])


SPOILERS = {
    "none": lambda truth, groups: None,
    "ignored rows": lambda truth, groups: truth[::3].fill(-100),
    "a late low label": lambda truth, groups: truth[-5:].fill(-1),
    "a late high label": lambda truth, groups: truth[-5:].fill(60_000),
    "a huge label": lambda truth, groups: truth[-5:].fill(2**40),
    "a group that returns": lambda truth, groups: groups[-5:].fill(groups[0]),
    "a long group": lambda truth, groups: groups[100_000:150_000].fill(groups[100_000]),
    "two rising halves": lambda truth, groups: np.copyto(groups[-150_000:], groups[:150_000]),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize(("n_classes", "first"), [(10, -500), (3000, 2**40)])
def test_small_groups_in_order_count_as_shuffled_ones_do(everywhere, n_classes, first, spoil):
    rng = np.random.default_rng(0)
    truth, pred = predictions(N_ROWS, n_classes)
    groups = first + 3 * np.cumsum(rng.random(N_ROWS) < 0.1)
    spoil(truth, groups)
    order = rng.permutation(N_ROWS)
    shuffled = ConfusionMatrix(truth[order], pred[order], groups=groups[order])
    assert everywhere(truth, pred, groups=groups) == shuffled


def test_small_groups_in_order_name_the_row_of_a_refused_label():
    truth, pred = predictions(N_ROWS, 10)
    pred[149_999] = 99
    with pytest.raises(hm.InputError, match=r"row 149,?999\b"):
        ConfusionMatrix(truth, pred, groups=np.arange(N_ROWS) // 9, labels=range(10))


@pytest.mark.parametrize("n_classes", [2, 20, 1000])
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
def test_weights_of_zero_late_labels_and_ignored_rows(everywhere, n_classes, dtype):
    truth, pred = predictions(N_ROWS, n_classes)
    weights = (np.arange(N_ROWS) % 5).astype(dtype)
    truth[::7] = -100
    # A cell whose only row weighs nothing still brings its label.
    truth[200_000], pred[250_001] = n_classes + 3, n_classes + 9
    cm = everywhere(truth, pred, sample_weight=weights, ignore_true=-100)
    kept = truth != -100
    expected = cells_by_sorting(truth[kept], pred[kept], weights[kept].astype(float))
    assert {c: n for c, n in cm.cells().items() if n} == {c: n for c, n in expected.items() if n}
    assert (cm.n_rows, cm.labels[-2:]) == (kept.sum(), (n_classes + 3, n_classes + 9))


@pytest.mark.parametrize("bad", [np.nan, -1, np.inf])
def test_an_error_names_the_first_bad_weight(bad):
    weights = np.ones(N_ROWS)
    weights[149_999:] = bad
    with pytest.raises(hm.InputError, match=r"row 149,?999\b"):
        ConfusionMatrix(*predictions(N_ROWS, 5), sample_weight=weights)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("threshold", [0.5, 0.1, 0.7])
def test_a_threshold_is_compared_in_the_scores_type(everywhere, dtype, threshold):
    truth, _ = predictions(N_ROWS, 2)
    scores = np.random.default_rng(0).random(N_ROWS).round(2).astype(dtype)
    cm = everywhere(truth, scores, threshold=threshold)
    assert cm.cells() == cells_by_sorting(truth, (scores >= threshold).astype(int))


@pytest.mark.parametrize("bad", [np.nan, 0.5, 99])
def test_an_error_names_the_first_bad_row_whichever_thread_meets_one_first(bad):
    truth, pred = predictions(N_ROWS, 5, float)
    pred[149_999:] = bad
    with pytest.raises(hm.InputError, match=r"row 149,?999\b"):
        ConfusionMatrix(truth, pred, labels=range(5))


def test_more_than_two_to_the_32_rows_in_one_cell():
    ones = np.broadcast_to(np.ones(2**20, np.uint8), (2**12 + 1, 2**20))
    cm = ConfusionMatrix(ones, ones)
    assert (cm.cells(), cm.n_rows) == ({(1, 1): 2**32 + 2**20}, 2**32 + 2**20)
