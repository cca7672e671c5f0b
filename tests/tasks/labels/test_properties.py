"""Every metric against an independent answer, and what must not change a result."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics as sk

import reference
from hitmiss import ConfusionMatrix

# scikit-learn warns about the undefined ratios that these tests seek out.
pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning:sklearn", "ignore::RuntimeWarning:(sklearn|numpy)"
)

SKLEARN_WHOLE = {
    "accuracy": sk.accuracy_score,
    "error_rate": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "kappa_linear": partial(sk.cohen_kappa_score, weights="linear"),
    "kappa_quadratic": partial(sk.cohen_kappa_score, weights="quadratic"),
}
SKLEARN_RATIOS = {
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "f2": partial(sk.fbeta_score, beta=2),
    "f0.5": partial(sk.fbeta_score, beta=0.5),
    "jaccard": sk.jaccard_score,
}
STAND_INS = st.sampled_from([0.0, 1.0, math.nan])


@st.composite
def rows(draw, weighted=False):
    """Truth, prediction and weights. Weights are eighths, so that their sums are exact."""
    label = st.sampled_from(draw(st.lists(st.integers(-5, 300), min_size=1, max_size=6)))
    weight = st.integers(1, 80).map(lambda eighths: eighths / 8)
    table = draw(st.lists(st.tuples(label, label, weight), min_size=1, max_size=40))
    truth, pred, weights = map(list, zip(*table, strict=True))
    return truth, pred, weights if weighted else None


ANY_ROWS = rows() | rows(weighted=True)


def steps(table):
    return sorted({*table[0], *table[1]})


def all_scores(table, metrics=reference.METRICS):
    return count(table, labels=steps(table)).scores(metrics)


def count(table, **options):
    truth, pred, weights = table
    return ConfusionMatrix(truth, pred, sample_weight=weights, **options)


def take(table, positions):
    return [column and [column[position] for position in positions] for column in table]


def close(expected):
    return approx(expected, abs=1e-12, nan_ok=True)


@given(ANY_ROWS, st.sampled_from([None, "true", "pred", "all"]))
def test_the_matrix_is_scikit_learns(table, normalize):
    truth, pred, weights = table
    expected = sk.confusion_matrix(truth, pred, sample_weight=weights, normalize=normalize)
    assert count(table).to_numpy(normalize=normalize) == close(expected)
    assert count(table).labels == tuple(sorted({*truth, *pred}))


@pytest.mark.parametrize("metric", SKLEARN_WHOLE)
@given(table=ANY_ROWS)
def test_whole_matrix_metrics_are_scikit_learns(metric, table):
    truth, pred, weights = table
    expected = SKLEARN_WHOLE[metric](truth, pred, sample_weight=weights)
    assert count(table, labels=steps(table)).score(metric) == close(expected)


@pytest.mark.parametrize("name", SKLEARN_RATIOS)
@settings(max_examples=25)
@given(table=ANY_ROWS, stand_in=STAND_INS, data=st.data())
def test_ratios_and_their_averages_are_scikit_learns(name, table, stand_in, data):
    truth, pred, weights = table
    if name == "jaccard" and math.isnan(stand_in):
        stand_in = 0.0  # jaccard_score takes no NaN.
    cm = count(table)
    theirs = partial(
        SKLEARN_RATIOS[name], truth, pred, sample_weight=weights, zero_division=stand_in
    )
    assert cm.per_class(name, zero_division=stand_in) == close(theirs(average=None))
    include = data.draw(st.none() | st.lists(st.sampled_from(cm.labels), min_size=1, unique=True))
    for average in reference.AVERAGES:
        ours = cm.score(f"{name}_{average}", include=include, zero_division=stand_in)
        assert ours == close(theirs(average=average, labels=include)), average


@given(ANY_ROWS, STAND_INS, st.booleans())
def test_every_ratio_is_the_plain_loops(table, stand_in, declare):
    classes = sorted({*table[0], *table[1]}) + [1000] * declare
    cm = count(table, labels=classes if declare else None)
    for metric in reference.AVERAGED:
        expected = reference.averaged(metric, *table, classes, stand_in)
        assert cm.score(metric, zero_division=stand_in) == close(expected), metric
    outcomes = [reference.outcomes(*table, label) for label in classes]
    ours = np.column_stack([cm.per_class(name) for name in ["tp", "fp", "fn", "tn"]])
    assert ours == close(np.array(outcomes))
    for name in reference.RATIOS:
        expected = [reference.ratio(name, counts, stand_in) for counts in outcomes]
        assert cm.per_class(name, zero_division=stand_in) == close(expected), name
        assert cm.score(name, pos_label=classes[-1], zero_division=stand_in) == close(expected[-1])


@given(rows(), st.floats(1e-6, 1e6), st.randoms(use_true_random=False))
def test_rounding_in_weights_does_not_turn_zero_over_zero_into_a_score(table, scale, random):
    truth, pred, _ = table
    weights = [scale * random.uniform(0.1, 1) for _ in truth]
    cm = count((truth, pred, weights))
    for metric in reference.AVERAGED:
        expected = reference.averaged(metric, truth, pred, weights, cm.labels, math.nan)
        assert cm.score(metric, zero_division=math.nan) == approx(expected, abs=1e-9, nan_ok=True)


@given(ANY_ROWS, st.data())
def test_row_order_changes_nothing(table, data):
    order = data.draw(st.permutations(range(len(table[0]))))
    shuffled = count(take(table, order))
    assert shuffled == count(table)
    assert all_scores(take(table, order)) == close(all_scores(table))


@given(ANY_ROWS, st.data())
def test_renaming_labels_changes_no_score(table, data):
    truth, pred, weights = table
    cm = count(table)
    size = len(cm.labels)
    new = st.lists(st.text(), min_size=size, max_size=size, unique=True) | st.lists(
        st.integers(-(2**63), 2**64 - 1), min_size=size, max_size=size, unique=True
    )
    names = dict(zip(cm.labels, data.draw(new), strict=True))
    renamed = [names[label] for label in truth], [names[label] for label in pred], weights
    unordered = [metric for metric in reference.METRICS if not metric.startswith("kappa_")]
    assert all_scores(renamed, unordered) == close(cm.scores(unordered))
    in_order = count(renamed, labels=list(names.values()))
    assert count(table, label_map=names, labels=in_order.labels).cells() == in_order.cells()
    assert in_order.scores(reference.METRICS) == close(all_scores(table))


@given(ANY_ROWS, st.data())
def test_any_batch_split_gives_the_same_matrix(table, data):
    size = len(table[0])
    cuts = sorted(data.draw(st.lists(st.integers(0, size), max_size=5)))
    batches = [take(table, part) for part in np.split(np.arange(size), cuts)]
    options = data.draw(st.sampled_from([{}, {"unknown": "wrong"}, {"ignore_true": table[0][0]}]))
    streamed = ConfusionMatrix(**options)
    for truth, pred, weights in batches:
        streamed.update(truth, pred, sample_weight=weights)
    whole = count(table, **options)
    for cm in [streamed, sum(count(batch, **options) for batch in reversed(batches))]:
        assert cm == whole
        assert (cm.labels, cm.cells()) == (whole.labels, whole.cells())
        assert (cm.n_rows, cm.n_skipped) == (whole.n_rows, whole.n_skipped)


@given(rows(weighted=True))
def test_whole_weights_score_like_repeated_rows(table):
    truth, pred, weights = table
    repeats = [math.ceil(weight) for weight in weights]
    repeated = np.repeat(truth, repeats).tolist(), np.repeat(pred, repeats).tolist(), None
    assert all_scores((truth, pred, repeats)) == close(all_scores(repeated))


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, -100, None])] * 2), min_size=1), st.data())
def test_skipping_rules_are_the_plain_loops(pairs, data):
    missing = data.draw(st.sampled_from(["drop", "wrong"]))
    truth, pred = map(list, zip(*pairs, strict=True))
    cm = ConfusionMatrix(truth, pred, ignore_true=-100, missing=missing)
    kept = [(t, p) for t, p in pairs if t in (0, 1, 2) and (p is not None or missing == "wrong")]
    assert (cm.n_rows, cm.n_skipped) == (len(kept), len(pairs) - len(kept))
    if kept:
        truth, pred = zip(*kept, strict=True)
        assert cm.cells() == reference.cells_by_loop(truth, pred)
        classes = {*truth, *pred} - {-100, None}
        for metric in reference.AVERAGED:
            expected = reference.averaged(metric, truth, pred, None, classes, 0.0)
            assert cm.score(metric) == close(expected), metric
