"""Indicator matrices of every type and layout give scikit-learn's counts."""

import numpy as np
import pytest

from hitmiss import InputError, metrics

reference = pytest.importorskip("sklearn.metrics")
sparse = pytest.importorskip("scipy.sparse")

FORMS = {
    "bool": lambda flags: flags,
    "int64": lambda flags: flags.astype(np.int64),
    "float32": lambda flags: flags.astype(np.float32),
    "swapped": lambda flags: flags.astype(">i2"),
    "by column": np.asfortranarray,
    "strided": lambda flags: flags.repeat(2, axis=1)[:, ::2],
    "sparse": sparse.csr_array,
    "0 and 2": lambda flags: flags * 2,
    "-1 and 1": lambda flags: (flags * 2 - 1).astype(np.int8),
    "sparse 2": lambda flags: sparse.csr_matrix(flags * 2),
}


def agree(name, truth, pred, **options):
    found = getattr(metrics, name)(truth, pred, **options)
    # scikit-learn takes only this machine's byte order.
    native = (side.astype(side.dtype.newbyteorder("=")) for side in (truth, pred))
    expected = getattr(reference, name)(*native, **options)
    assert np.asarray(found).dtype == np.asarray(expected).dtype
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("first", FORMS)
@pytest.mark.parametrize("second", FORMS)
def test_each_pair_of_forms(first, second):
    rng = np.random.default_rng(0)
    truth, pred = (FORMS[form](rng.random((300, 5)) < 0.3) for form in (first, second))
    for weights in None, rng.integers(-2, 9, 300):
        agree("hamming_loss", truth, pred, sample_weight=weights)
        agree("accuracy_score", truth, pred, sample_weight=weights)
        if "-1 and 1" in (first, second) or "2" in first + second:
            continue
        for labels in None, [4, 0, 4]:
            for samplewise in False, True:
                options = {"labels": labels, "samplewise": samplewise, "sample_weight": weights}
                agree("multilabel_confusion_matrix", truth, pred, **options)


@pytest.mark.parametrize("form", ["0 and 2", "-1 and 1", "sparse 2"])
def test_any_value_but_zero_marks_a_label(form):
    truth, pred = map(FORMS[form], np.random.default_rng(0).random((2, 50, 4)) < 0.3)
    found = metrics.multilabel_confusion_matrix(truth, pred)
    assert (found == reference.multilabel_confusion_matrix(truth != 0, pred != 0)).all()


@pytest.mark.parametrize("form", ["bool", "int64", "by column", "sparse"])
def test_matrices_of_several_pieces(form):
    rng = np.random.default_rng(0)
    truth, pred = map(FORMS[form], rng.random((2, 12_001, 101)) < 0.05)
    agree("multilabel_confusion_matrix", truth, pred)
    agree("multilabel_confusion_matrix", truth, pred, samplewise=True)
    agree("multilabel_confusion_matrix", truth, pred, sample_weight=rng.random(12_001))


@pytest.mark.parametrize("value", [2, -1, 0.5, 256, 2**32, np.nan, np.inf])
@pytest.mark.parametrize("weights", [None, np.ones(70)])
def test_a_third_value_is_refused_even_outside_the_chosen_labels(value, weights):
    truth = np.eye(70, dtype=type(value))
    pred = truth.copy()
    pred[-1, -2] = value
    for average in "macro", "samples", "binary":
        with pytest.raises(InputError, match="y_pred has several columns but is not a matrix"):
            metrics.f1_score(truth, pred, labels=[0], average=average, sample_weight=weights)
