"""Spans against seqeval, scipy and plain loops, on seeded sentences."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from seqeval import scheme as schemes
from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities

import hitmiss as hm

PREFIXES = {
    "IOB1": "IB",
    "IOB2": "IB",
    "IOE1": "IE",
    "IOE2": "IE",
    "IOBES": "IBES",
    "BILOU": "IBLU",
}


def alphabet(prefixes, types="XY"):
    return ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in types)]


def every_sentence(prefixes):
    longest = 5 if len(prefixes) == 2 else 4
    sizes = range(1, longest + 1)
    return [list(tags) for size in sizes for tags in product(alphabet(prefixes), repeat=size)]


def seeded_tags(seed, prefixes, n_rows=60, noises=(0.2,)):
    """The truth and a prediction for each share of noise. Their tags are often malformed."""
    rng, tags = np.random.default_rng(seed), alphabet(prefixes, "XYZ")
    true = [rng.choice(tags, rng.integers(1, 12)) for _ in range(n_rows)]
    preds = [
        [np.where(rng.random(len(own)) < noise, rng.choice(tags, len(own)), own) for own in true]
        for noise in noises
    ]
    return [[own.tolist() for own in side] for side in (true, *preds)]


def lenient(tags):
    return {(start, last + 1, kind) for kind, start, last in get_entities(tags)}


def strict(tags, scheme):
    found = schemes.Tokens(tags, getattr(schemes, scheme)).entities
    return {(own.start, own.end, own.tag) for own in found}


def assert_entities(sentences, expected, **options):
    spans = [sorted(own) for own in expected]
    sp = hm.Spans(sentences, spans, slices=np.arange(len(spans)), **options)
    if sp.score("f1_micro") < 1:
        parts = sp.by_slice().items()
        wrong = [i for i, part in parts if part.score("f1_micro", zero_division=1) < 1]
        pytest.fail(f"{len(wrong)} differ: {[(sentences[i], spans[i]) for i in wrong[:8]]}")
    assert sp.errors()["correct"] == sum(map(len, spans))


def test_every_short_sentence_is_read_as_conlleval_reads_it():
    sentences = every_sentence("IBES")
    expected = list(map(lenient, sentences))
    assert_entities(sentences, expected)
    renamed = [[tag.replace("E-", "L-").replace("S-", "U-") for tag in own] for own in sentences]
    assert_entities(renamed, expected)


def lone_ends(tags):
    """IOE1's entities of one token before another of their type, some of which seqeval drops."""
    return {
        (start, end, kind)
        for start, end, kind in lenient(tags)
        if tags[start] == f"E-{kind}" and tags[end : end + 1] in ([f"I-{kind}"], [f"E-{kind}"])
    }


@pytest.mark.parametrize("scheme", PREFIXES)
def test_strict_tags_keep_the_entities_that_seqeval_keeps(scheme):
    sentences = every_sentence(PREFIXES[scheme]) + seeded_tags(0, PREFIXES[scheme], 500)[0]
    expected = [
        strict(own, scheme) | (lone_ends(own) if scheme == "IOE1" else set()) for own in sentences
    ]
    assert_entities(sentences, expected, scheme=scheme, strict_tags=True)


@pytest.mark.parametrize("scheme", [None, "IOB1", "IOB2", "IOE2", "IOBES", "BILOU"])
@pytest.mark.parametrize(("seed", "n_rows"), list(enumerate([3, 3, 4, 8, 60, 60])))
def test_scores(scheme, seed, n_rows):
    true, pred = seeded_tags(seed, PREFIXES.get(scheme, "IBES"), n_rows)
    own, mode = {"zero_division": seed % 2}, {}
    if scheme:
        mode = {"mode": "strict", "scheme": getattr(schemes, scheme)}
    expected = classification_report(true, pred, output_dict=True, **own, **mode)
    sp = hm.Spans(true, pred, scheme=scheme, strict_tags=bool(scheme))
    assert list(sp.labels) == [name for name in expected if not name.endswith(" avg")]
    assert sp.per_class("support").tolist() == [expected[kind]["support"] for kind in sp.labels]
    for name, key in [("precision", "precision"), ("recall", "recall"), ("f1", "f1-score")]:
        assert sp.per_class(name, **own) == approx([expected[kind][key] for kind in sp.labels])
        for way in ("micro", "macro", "weighted"):
            assert sp.score(f"{name}_{way}", **own) == approx(expected[f"{way} avg"][key])


def seeded_spans(seed):
    """Entities that nest, overlap, and share their tokens with those of another type."""
    rng = np.random.default_rng(seed)

    def sentence():
        each = rng.integers([0, 1, 0], [9, 5, 3], (rng.integers(9), 3)).tolist()
        return sorted({(start, start + size, "XYZ"[kind]) for start, size, kind in each})

    return [[sentence() for _ in range(150)] for _ in range(2)]


def most_pairs(true, pred, fits):
    edges = np.array([[fits(a, b) for b in pred] for a in true], int).reshape(len(true), len(pred))
    return (maximum_bipartite_matching(csr_array(edges)) >= 0).sum()


FITS = {
    "exact": lambda a, b: a == b,
    "boundary": lambda a, b: a[:2] == b[:2],
    "overlap": lambda a, b: a[2] == b[2] and a[0] < b[1] and b[0] < a[1],
}


@pytest.mark.parametrize("match", FITS)
@pytest.mark.parametrize("seed", range(3))
def test_hits_are_a_largest_matching_in_any_order(match, seed):
    sides, rng = seeded_spans(seed), np.random.default_rng(0)
    hits = sum(most_pairs(true, pred, FITS[match]) for true, pred in zip(*sides, strict=True))
    sp, (n_true, n_pred) = hm.Spans(*sides, match=match), (sum(map(len, own)) for own in sides)
    found = [sp.per_class(name).sum() for name in ("tp", "fn", "fp")]
    assert found == [hits, n_true - hits, n_pred - hits]
    # A span that is given twice is one entity.
    shuffled = [
        [[(own * 2)[i] for i in rng.permutation(2 * len(own))] for own in side[::-1]]
        for side in sides
    ]
    assert hm.Spans(*shuffled, match=match) == sp


@pytest.mark.parametrize("seed", range(3))
def test_each_entity_is_in_one_kind_of_mistake(seed):
    true, pred = seeded_spans(seed)
    found = hm.Spans(true, pred).errors()
    paired = found["correct"] + found["wrong_type"] + found["wrong_boundary"]
    assert paired + found["missed"] == sum(map(len, true))
    assert paired + found["spurious"] == sum(map(len, pred))
    counted = {match: hm.Spans(true, pred, match=match) for match in FITS}
    hits = {match: sp.per_class("tp").sum() for match, sp in counted.items()}
    assert hits["exact"] == found["correct"] == hits["boundary"] - found["wrong_type"]
    assert hits["overlap"] >= found["correct"] + found["wrong_boundary"]
    assert all(sp.errors() == found for sp in counted.values())
    swapped = found | {"missed": found["spurious"], "spurious": found["missed"]}
    assert hm.Spans(pred, true).errors() == swapped
    halved = hm.Spans(true, pred, sample_weight=[0.5] * len(true)).errors()
    assert halved == {kind: n / 2 for kind, n in found.items()}


def test_top_confusions():
    true, pred = seeded_tags(0, "IB", 300)
    expected = Counter(
        (a[2], b[2])
        for sides in zip(true, pred, strict=True)
        for a, b in product(*map(lenient, sides))
        if a[:2] == b[:2] and a != b
    )
    found = hm.Spans(true, pred).top_confusions()
    assert {(own.true, own.pred): own.count for own in found} == expected
    assert [own.count for own in found] == sorted(expected.values(), reverse=True)


def test_many_small_updates_equal_one_batch():
    (true, pred), sp = seeded_tags(0, "IB", 150), hm.Spans()
    for sides in zip(true, pred, strict=True):
        sp.update(*([own] for own in sides))
    whole = hm.Spans(true, pred)
    assert (sp, sp.errors(), sp.scores()) == (whole, whole.errors(), whole.scores())


def f1(way, true, pred, weights):
    """F1 for each row of `weights`, which has a weight for each sentence."""

    def by_type(sentences):
        return weights @ [
            [sum(span[2] == kind for span in own) for kind in "XYZ"] for own in sentences
        ]

    true, pred = list(map(lenient, true)), list(map(lenient, pred))
    hits, sizes = 2 * by_type(map(set.intersection, true, pred)), by_type(true) + by_type(pred)
    return hits.sum(axis=1) / sizes.sum(axis=1) if way == "micro" else (hits / sizes).mean(axis=1)


@pytest.mark.parametrize("way", ["micro", "macro"])
def test_resampling_draws_whole_sentences(way):
    true, a, b = seeded_tags(0, "IB", 300, noises=(0.2, 0.21))
    rng, metric = np.random.default_rng(1), f"f1_{way}"
    weights = rng.multinomial(300, [1 / 300] * 300, 2000) * 1.0
    of_a, of_b = (f1(way, true, pred, weights) for pred in (a, b))
    both = hm.Comparison(true, {"a": a, "b": b}, task="spans")
    assert both["a"].bootstrap(metric, n_resamples=2000).std() == approx(of_a.std(), rel=0.08)
    for found, replicates in [
        (both["a"].interval(metric), of_a),
        (both.test("a", "b", metric), of_a - of_b),
        (hm.unpaired_test(both["a"], both["b"], metric), of_a - of_b[::-1]),
    ]:
        low, high = np.quantile(replicates, [0.025, 0.975])
        assert (found.low, found.high) == approx((low, high), abs=0.1 * (high - low))

    swaps = rng.integers(2, size=(2000, 300)) * 1.0
    kept = np.hstack([swaps, 1 - swaps])
    null = f1(way, true * 2, a + b, kept) - f1(way, true * 2, a + b, 1 - kept)
    found = both.test("a", "b", metric, method="permutation")
    assert found.p_value == approx(np.mean(abs(null) >= abs(found.estimate)), abs=0.04)
