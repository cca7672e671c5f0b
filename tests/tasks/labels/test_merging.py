"""Adding, comparing, pickling, saving and loading matrices."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from hitmiss import ConfusionMatrix

RANKS = pd.Categorical(["low", "high"], ["low", "high"], ordered=True)

# The options, then a batch that needs them.
SAMPLES = {
    "integers": ({}, {"y_true": [-1, 2**64 - 1], "y_pred": [-1, 0]}),
    "bools": ({}, {"y_true": [True, False], "y_pred": [True, True]}),
    "text": ({}, {"y_true": ["고양이", "a\0b", ""], "y_pred": ["", "a\0b", "1"]}),
    "ordered": ({}, {"y_true": RANKS, "y_pred": RANKS}),
    "keys and weights": (
        {},
        {
            "y_true": [0, 1, 1],
            "y_pred": [0, 1, 0],
            "sample_weight": [0.5, 2, 0.25],
            "groups": ["g", "g", "h"],
            "slices": [2020, 2021, 2021],
        },
    ),
    "rules": (
        {
            "labels": ["b", "a"],
            "label_map": {"bee": "b"},
            "fold_case": True,
            "ignore_true": "pad",
            "missing": "wrong",
            "unknown": "wrong",
        },
        {"y_true": ["A", "bee", "pad", "a"], "y_pred": ["a", None, "a", "z"]},
    ),
    "threshold": ({"threshold": 0.3}, {"y_true": [0, 1], "y_pred": [0.2, 0.4]}),
    "class axis": ({"class_axis": 0}, {"y_true": [[0, 1]], "y_pred": np.eye(2)[:, None]}),
}


def through_file(cm, folder):
    cm.save(folder / "tally")
    return hm.load(str(folder / "tally"))


COPIES = {
    "file": through_file,
    "pickle": lambda cm, _: pickle.loads(pickle.dumps(cm)),
    "copy": lambda cm, _: copy.copy(cm),
    "deepcopy": lambda cm, _: copy.deepcopy(cm),
    "sum": lambda cm, _: sum([cm]),
}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "saved.hitmiss"
    ConfusionMatrix(["a", "b", "b"], ["a", "b", "a"]).save(path)
    return path


def test_adding_aligns_labels_and_leaves_the_parts_alone():
    a, b = ConfusionMatrix(["b"], ["c"]), ConfusionMatrix(["a", "b"], ["a", "c"])
    assert (a + b).cells() == (b + a).cells() == {("a", "a"): 1, ("b", "c"): 2}
    assert (a.n_rows, b.n_rows) == (1, 2)


def test_merged_counts_pass_two_to_the_32_exactly():
    cm = ConfusionMatrix([1] * 3, [1] * 3)
    for _ in range(52):
        cm += cm
    cm.update([1], [1])
    assert cm.cells() == {(1, 1): 3 * 2**52 + 1}
    assert cm.n_rows == cm.to_numpy().item() == 3 * 2**52 + 1


def test_a_count_that_would_overflow_is_refused():
    cm = ConfusionMatrix([1], [1])
    with pytest.raises(hm.InputError):
        for _ in range(64):
            cm += cm
    assert cm.n_rows >= 2**62


@pytest.mark.parametrize(
    "options",
    [{"fold_case": True}, {"ignore_true": 9}, {"missing": "drop"}, {"groups": [1, 2]}],
    ids=str,
)
def test_matrices_counted_under_different_rules_do_not_add(options):
    plain = ConfusionMatrix([0, 1], [0, 1])
    with pytest.raises(hm.InputError, match=next(iter(options))):
        plain += ConfusionMatrix([0, 1], [0, 1], **options)
    assert plain == ConfusionMatrix([0, 1], [0, 1])


def test_labels_declared_on_one_side_hold_for_the_sum():
    declared = ConfusionMatrix([0], [0], labels=[1, 0])
    assert (ConfusionMatrix([0], [1]) + declared).to_numpy().tolist() == [[0, 0], [1, 1]]
    with pytest.raises(hm.InputError, match="labels="):
        declared + ConfusionMatrix([2], [0])
    with pytest.raises(hm.InputError, match="labels="):
        declared + ConfusionMatrix([0], [0], labels=[0, 1])


def test_numbers_and_text_do_not_add():
    with pytest.raises(hm.InputError, match="text|str"):
        ConfusionMatrix([1], [1]) + ConfusionMatrix(["1"], ["1"])


def test_equality():
    cm = ConfusionMatrix([0, 1], [0, 0])
    assert cm == ConfusionMatrix(np.uint8([1, 0]), [0.0, 0.0])
    assert cm != ConfusionMatrix([0, 0], [0, 1])
    assert cm != ConfusionMatrix([0, 2], [0, 0])
    assert cm != ConfusionMatrix([0, 1], [0, 0], sample_weight=[1, 2])
    assert cm != cm + cm
    assert cm != "a matrix"


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_copy_is_equal_independent_and_keeps_the_options(sample, way, tmp_path):
    options, batch = SAMPLES[sample]
    cm = ConfusionMatrix(**batch, **options)
    twin = COPIES[way](cm, tmp_path)
    assert twin == cm
    assert repr(twin.labels) == repr(cm.labels)
    assert (twin.cells(), twin.n_skipped) == (cm.cells(), cm.n_skipped)
    assert twin.update(**batch) == cm + cm
    assert cm == ConfusionMatrix(**batch, **options)


@pytest.mark.parametrize("way", COPIES)
def test_an_empty_matrix_can_be_copied(way, tmp_path):
    assert COPIES[way](ConfusionMatrix(labels=[2, 1]), tmp_path).labels == (2, 1)


def test_saving_replaces_the_file_and_leaves_nothing_else(saved):
    ConfusionMatrix([5], [5]).save(saved)
    assert hm.load(saved).labels == (5,)
    assert list(saved.parent.iterdir()) == [saved]


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises((hm.InputError, OSError), match="folder"):
        ConfusionMatrix([5], [5]).save(tmp_path / "folder")
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


def test_a_pickle_file_is_not_loaded(saved):
    saved.write_bytes(pickle.dumps(hm.load(saved)))
    with pytest.raises(hm.InputError, match=saved.name):
        hm.load(saved)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises((hm.InputError, FileNotFoundError), match="absent"):
        hm.load(tmp_path / "absent")
