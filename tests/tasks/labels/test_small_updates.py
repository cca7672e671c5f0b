"""Short arrays wait to be counted together. Nothing that a user sees may show it."""

import copy
import pickle

import numpy as np
import pytest

import hitmiss as hm
from processes import posix_only, run
from reference import cells_by_sorting, predictions


def started(**options):
    return hm.ConfusionMatrix(**options).update(np.array([0, 1]), np.array([0, 1]))


@pytest.mark.parametrize("look_every", [1, 7, 10**6])
@pytest.mark.parametrize(("n_rows", "size"), [(3000, 50), (1_200_000, 8000)])
def test_updates_add_up_however_often_they_are_read(n_rows, size, look_every):
    truth, pred = predictions(n_rows, 30, "int64")
    cm = hm.ConfusionMatrix()
    for number, start in enumerate(range(0, n_rows, size)):
        cm.update(truth[start : start + size], pred[start : start + size])
        if number % look_every == 0:
            assert cm.n_rows == start + size
    assert cm.cells() == cells_by_sorting(truth, pred)


def test_a_long_wait_is_dropped_without_recursion():
    cm, one = started(), np.array([1])
    for _ in range(100_000):
        cm.update(one, one)
    assert cm.cells() == {(0, 0): 1, (1, 1): 100_001}


def test_the_arrays_may_be_reused():
    cm, buffer = started(), np.array([2, 2])
    cm.update(buffer, buffer)
    buffer[:] = 3
    assert cm.labels == (0, 1, 2)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, lambda cm: sum([cm]), lambda cm: pickle.loads(pickle.dumps(cm))]
)
def test_a_copy_has_the_waiting_rows_and_goes_its_own_way(duplicate):
    cm = started().update(np.array([2]), np.array([0]))
    other = duplicate(cm).update(np.array([3]), np.array([0]))
    cm.update(np.array([4]), np.array([0]))
    assert (cm.labels, other.labels) == ((0, 1, 2, 4), (0, 1, 2, 3))
    assert (cm + other).n_rows == (hm.ConfusionMatrix(labels=range(5)) + cm + other).n_rows == 8


@pytest.mark.parametrize(
    ("start", "truth", "pred", "message"),
    [
        (started(labels=[0, 1]), [0, 2], [0, 0], "row 1: 2 is not in labels="),
        (started(labels=[0, 1], ignore_true=-100), [-100, -1], [0, 0], "-1 is not in labels="),
        (started(label_map={2: "b"}), [2], [0], "'b'"),
        (started(), [0, 1], [0, 0.5], "not a whole number"),
        (started(), [0, 1], [0, np.nan], "missing"),
        (started(), [0, 1], [0], "2 rows"),
        (hm.ConfusionMatrix(["a"], ["a"]), [0], [0], "'a'"),
        (hm.ConfusionMatrix([0], [0], groups=[1]), [0], [0], "groups="),
    ],
)
def test_a_bad_batch_fails_at_once(start, truth, pred, message):
    before = start.cells()
    with pytest.raises(hm.InputError, match=message):
        start.update(np.array(truth), np.array(pred))
    assert start.cells() == before


def test_thresholds_and_bools_keep_their_meaning():
    cm = started(threshold=2.5).update(np.array([1, 1]), np.array([2, 3]))
    assert cm.cells() == {(0, 0): 1, (1, 0): 2, (1, 1): 1}
    flags = np.array([True, False])
    assert repr(hm.ConfusionMatrix(flags, flags).update(flags, flags).labels) == "(False, True)"


@posix_only
def test_a_child_can_update_a_matrix_that_another_thread_was_adding_to():
    script = """
        import json, os, signal, threading, time
        import numpy as np, hitmiss as hm

        rows = np.random.default_rng(0).integers(1000, size=(2, 500_000))
        shared, part = hm.ConfusionMatrix(*rows), hm.ConfusionMatrix(*rows)
        done, statuses = threading.Event(), []

        def add():
            while not done.is_set():
                shared.__iadd__(part)

        threading.Thread(target=add).start()
        while len(statuses) < 3 and not any(statuses):
            time.sleep(0.02)
            if (child := os.fork()) == 0:
                signal.alarm(10)
                shared.update([0], [1])
                os._exit(0)
            statuses.append(os.waitpid(child, 0)[1])
        done.set()
        print(json.dumps(statuses))
    """
    assert run(script) == [0] * 3


class Tensor:
    """What the shortcut asks of a PyTorch tensor."""

    def __init__(self, array, requires_grad=False):
        self.array, self.requires_grad = array, requires_grad

    def detach(self):
        return Tensor(self.array)

    def numpy(self):
        assert not self.requires_grad
        return self.array

    def __array__(self, dtype=None, copy=None):
        return self.numpy()


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"labels": range(5), "ignore_true": -100}, {"labels": [4, 3, 2, 1, 0]}, {"class_axis": 0}],
    ids=str,
)
def test_the_batches_of_a_training_loop_add_up(grouped, options):
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(5, size=(40, 5)), rng.random((40, 5, 5), np.float32)
    groups = rng.integers(9, size=(40, 5)) if grouped else [None] * 40
    cm, expected = hm.ConfusionMatrix(**options), hm.ConfusionMatrix(**options)
    for batch, scores, own in zip(truth, logits, groups, strict=True):
        cm.update(Tensor(batch), Tensor(scores, True), groups=own)
        expected += hm.ConfusionMatrix(batch, scores, groups=own, **options)
    assert cm == expected


def test_bad_scores_and_groups_fail_at_once():
    truth, scores = np.array([0, 1]), np.array([[0.5, 0.1], [np.nan, 0.2]])
    with pytest.raises(hm.InputError, match="row 1"):
        started().update(truth, scores)
    with pytest.raises(hm.InputError, match="groups="):
        started().update(truth, truth, groups=truth)
    with pytest.raises(hm.InputError, match="labels= lists 3"):
        started(labels=range(3)).update(truth, np.eye(2))
