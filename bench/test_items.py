"""Multilabel data and entities: scores and replicates."""

import numpy as np
import scipy.sparse
import seqeval.metrics
import sklearn.metrics

import hitmiss as hm
from bench.harness import Peer, peak_megabytes

TYPES = ("PER", "LOC", "ORG", "MISC")
TAGS = np.array(["O", *(f"{prefix}-{kind}" for kind in TYPES for prefix in "BI")], object)
TOKENS = 20


def indicators(n_rows):
    """100 labels, of which 3% are true, and a prediction with 1% flipped."""
    rng = np.random.default_rng(0)
    truth = rng.random((n_rows, 100), np.float32) < 0.03
    return truth, truth ^ (rng.random(truth.shape, np.float32) < 0.01)


def tagged(n_sentences):
    """One short entity in every eight tokens, and a prediction with 3% of its tags redrawn."""
    rng, shape = np.random.default_rng(0), (n_sentences, TOKENS // 2)
    begins = np.where(rng.random(shape) < 0.25, 1 + 2 * rng.integers(len(TYPES), size=shape), 0)
    insides = np.where((begins > 0) & (rng.random(shape) < 0.5), begins + 1, 0)
    truth = np.stack([begins, insides], axis=2).reshape(n_sentences, TOKENS)
    redrawn = rng.integers(len(TAGS), size=truth.shape)
    pred = np.where(rng.random(truth.shape) < 0.03, redrawn, truth)
    return TAGS[truth].tolist(), TAGS[pred].tolist()


def macro_f1_peers(truth, pred):
    def column_sums():
        return np.mean(2 * (truth & pred).sum(axis=0) / (truth.sum(axis=0) + pred.sum(axis=0)))

    def tenth():
        rows = slice(len(truth) // 10)
        return sklearn.metrics.f1_score(truth[rows], pred[rows], average="macro")

    return [
        Peer("numpy", column_sums, np.isclose),
        Peer("scikit-learn", tenth, lambda a, b: abs(a - b) < 0.02, share=0.1),
    ]


def spread_alike(ours, theirs):
    return (
        np.isclose(ours.std(), theirs.std(), rtol=0.3) and abs(ours.mean() - theirs.mean()) < 0.01
    )


def test_multilabel(table, scaled):
    truth, pred = indicators(scaled(1_000_000))
    table.race(
        "`Multilabel`, macro F1 of a million rows by 100 labels",
        lambda: hm.Multilabel(truth, pred).score("f1_macro"),
        macro_f1_peers(truth, pred),
        target=3,
    )


def test_multilabel_function(table, scaled):
    truth, pred = indicators(scaled(1_000_000))
    table.race(
        "`metrics.f1_score`, macro F1 of a million rows by 100 labels",
        lambda: hm.metrics.f1_score(truth, pred, average="macro"),
        macro_f1_peers(truth, pred),
        target=10,
    )


def test_multilabel_replicates(table, scaled):
    truth, pred = indicators(n := scaled(100_000))
    rng = np.random.default_rng(0)

    def product():
        counts = scipy.sparse.csr_array(np.hstack([truth & pred, truth, pred]), dtype=float)
        drawn = rng.multinomial(n, np.full(n, 1 / n), 200)
        hits, true, predicted = np.split(drawn @ counts, 3, axis=1)
        return (2 * hits / (true + predicted)).mean(axis=1)

    table.race(
        "1,000 replicates of macro F1, 100,000 rows by 100 labels",
        lambda: hm.Multilabel(truth, pred).bootstrap("f1_macro", n_resamples=1000),
        [Peer("scipy.sparse", product, spread_alike, share=0.2)],
        target=5,
    )


def test_entities(table, scaled):
    truth, pred = tagged(scaled(1_000_000) // TOKENS)
    table.race(
        "Entity F1, a million tags in lists of `str`",
        lambda: hm.Spans(truth, pred).score("f1_micro"),
        [Peer("seqeval", lambda: seqeval.metrics.f1_score(truth, pred), np.isclose)],
        target=50,
    )


def test_entity_replicates(table, scaled):
    truth, pred = tagged(n := scaled(1_000_000) // TOKENS)
    entities = seqeval.metrics.sequence_labeling.get_entities
    sides = [(set(entities(a)), set(entities(b))) for a, b in zip(truth, pred, strict=True)]
    hits, sizes = np.array([(len(a & b), len(a) + len(b)) for a, b in sides]).T.copy()
    rng = np.random.default_rng(0)

    def indexing():
        drawn = (rng.integers(n, size=n) for _ in range(500))
        return np.array([2 * hits[rows].sum() / sizes[rows].sum() for rows in drawn])

    table.race(
        "10,000 replicates of entity F1, a million tags",
        lambda: hm.Spans(truth, pred).bootstrap("f1_micro", n_resamples=10_000),
        [Peer("numpy", indexing, spread_alike, share=0.05)],
        target=10,
    )


def test_ten_times_the_rows(table, scaled):
    for task, kind, make, n in [
        ("multilabel", hm.Multilabel, indicators, scaled(1_000_000)),
        ("spans", hm.Spans, tagged, scaled(50_000)),
    ]:
        few, many = (
            table.seconds(lambda kind=kind, sides=sides: kind(*sides).score("f1_macro"))
            for sides in (make(n), make(10 * n))
        )
        table.figure(f"Time for ten times the rows, {task}", many / few, "×", under=13)


def test_memory_of_a_conll_file(table, scaled, tmp_path):
    path, sentences = tmp_path / "tagged.conll", zip(*tagged(50_000), strict=True)
    lines = ("".join(f"word {a} {b}\n" for a, b in zip(*own, strict=True)) for own in sentences)
    text = "\n".join(lines) + "\n"
    with path.open("w") as file:
        file.writelines([text] * scaled(100))
    work = f"assert hitmiss.Spans.from_files({str(path)!r}).n_rows == {50_000 * scaled(100)}"
    _, peak = peak_megabytes("import hitmiss", work)
    table.figure("Peak memory, 100 million tags from a CoNLL file", peak, "MB", under=250)
