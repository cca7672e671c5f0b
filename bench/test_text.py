"""Text models: their speed and their test scores, beside scikit-learn and fastText."""

import tempfile
import time
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union

from bench import THREADS, corpora
from bench.harness import Peer
from hitmiss.text import LogisticClassifier, NaiveBayes, TokenIds, UnigramModel

CORPUS_SIZE = 50_000_000
HAS_FASTTEXT = find_spec("fasttext") is not None


def timed(run):
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def mostly_equal(ours, theirs, share=0.95):
    """Models that split words differently cannot agree on every document."""
    return np.mean(ours[: len(theirs)] == theirs) >= share


def multinomial(train, **vectorizer):
    return make_pipeline(CountVectorizer(**vectorizer), MultinomialNB()).fit(*train)


def tfidf_logistic(train):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True)
    classifier = LogisticRegression(C=10, max_iter=1000)
    return make_pipeline(make_union(words, characters), classifier).fit(*train)


class FastText:
    """Trained at a rate of 1, with word bigrams. ``seconds`` leaves out writing its input."""

    def __init__(self, train, epochs=25):
        import fasttext

        lines = zip(train.labels, self.lines(train.docs), strict=True)
        options = {"epoch": epochs, "lr": 1.0, "wordNgrams": 2, "thread": THREADS, "verbose": 0}
        with tempfile.TemporaryDirectory(prefix="hitmiss-bench-") as folder:
            path = Path(folder) / "train.txt"
            path.write_text("".join(f"__label__{y} {line}\n" for y, line in lines), "utf-8")
            self.model, self.seconds = timed(
                lambda: fasttext.train_supervised(str(path), **options)
            )

    @staticmethod
    def lines(docs):
        return [doc.lower().replace("\n", " ") for doc in docs]

    def predict(self, docs):
        best = self.model.predict(self.lines(docs))[0]
        return np.array([labels[0].removeprefix("__label__") for labels in best])


class Workload:
    """A corpus that repeats ``base``. The peers work on ``base`` alone."""

    def __init__(self, name, base, size, **vectorizer):
        self.name, self.base, self.vectorizer = name, base, vectorizer
        self.corpus = corpora.repeated(base, size)
        self.share = len(base.docs) / len(self.corpus.docs)
        self.peer, self.peer_seconds = timed(self.fit_peer)

    def fit_peer(self):
        return multinomial(self.base, **self.vectorizer)


@pytest.fixture(scope="module", params=["english", "million_types", "japanese"])
def workload(request, scaled):
    size = scaled(CORPUS_SIZE)
    if request.param == "english":
        return Workload("50 MB of English news", corpora.news(), size)
    if request.param == "million_types":
        return Workload("50 MB, a million word types", corpora.many_types(size // 50), 0)
    # CountVectorizer's default tokens are whole clauses in Japanese.
    pairs = {"analyzer": "char", "ngram_range": (1, 2)}
    return Workload("50 MB of Japanese", corpora.japanese(), size, **pairs)


def test_naive_bayes_predict(table, workload, request):
    english = request.node.callspec.params["workload"] == "english"
    model = NaiveBayes().fit(*workload.base)
    sample = workload.base.docs[:7_600]
    share = len(sample) / len(workload.corpus.docs)
    peers = [Peer("scikit-learn", lambda: workload.peer.predict(sample), mostly_equal, share)]
    if english and HAS_FASTTEXT:
        fast = FastText(workload.base, epochs=5)
        peers.append(
            Peer("fastText", lambda: fast.predict(sample), partial(mostly_equal, share=0.8), share)
        )
    table.race(
        f"Naive Bayes predict, {workload.name}",
        lambda: model.predict(workload.corpus.docs),
        peers,
        against=["scikit-learn"],
        target=40 if english else None,
    )


def test_naive_bayes_fit(table, workload, request):
    english = request.node.callspec.params["workload"] == "english"
    sample = workload.base.docs[:2_000]

    def agrees(ours, theirs):
        # Repeating the corpus multiplies the counts, so the peer's smoothing is divided to match.
        if workload.share < 1:
            counts = theirs[0].transform(workload.base.docs)
            theirs[1].set_params(alpha=workload.share).fit(counts, workload.base.labels)
        return mostly_equal(ours.predict(sample), theirs.predict(sample))

    if workload.share < 1:
        peer = Peer("scikit-learn", workload.fit_peer, agrees, workload.share)
    else:
        peer = Peer("scikit-learn", lambda: workload.peer, agrees, seconds=workload.peer_seconds)
    table.race(
        f"Naive Bayes fit, {workload.name}",
        lambda: NaiveBayes().fit(*workload.corpus),
        [peer],
        target=25 if english else None,
    )


def test_unigram_log_prob_of_ids(table, scaled):
    n_types, length = 50_000, 50
    offsets = np.arange(scaled(1_000_000) + 1) * length
    ids = np.random.default_rng(0).integers(n_types, size=offsets[-1], dtype=np.int32)
    docs = TokenIds(ids, offsets)
    model = UnigramModel(vocab_size=n_types).fit(docs)
    theta = np.log(0.95 * np.bincount(ids, minlength=n_types) / len(ids) + 0.05 / n_types)
    table.race(
        "Unigram `log_prob`, 50 million int32 ids of 50,000 types",
        lambda: model.log_prob(docs),
        [Peer("numpy", lambda: np.add.reduceat(theta[ids], offsets[:-1]), np.allclose)],
        target=4,
    )


@pytest.fixture(scope="module")
def labelled(scaled):
    """A set's two parts, and scikit-learn's pipeline with its time, which is fitted only once."""

    @cache
    def load(name):
        train, test = corpora.SPLITS[name]()
        train = train.part(slice(None, None, max(1, len(train.docs) // scaled(len(train.docs)))))
        return train, test, *timed(lambda: tfidf_logistic(train))

    return load


def test_logistic_fit(table, labelled):
    train, _, pipeline, seconds = labelled("Banking77")

    def agrees(ours, theirs):
        return mostly_equal(ours.predict(train.docs), theirs.predict(train.docs), 0.9)

    peers = [Peer("scikit-learn", lambda: pipeline, agrees, seconds=seconds)]
    if HAS_FASTTEXT:
        fast = FastText(train)
        peers.append(Peer("fastText", lambda: fast, agrees, seconds=fast.seconds))
    table.race(
        "Logistic fit, Banking77",
        lambda: LogisticClassifier().fit(*train),
        peers,
        against=["scikit-learn"],
        target=6,
    )


@pytest.mark.parametrize("name", corpora.SPLITS)
def test_quality(table, labelled, name):
    train, test, pipeline, _ = labelled(name)
    models = (
        NaiveBayes().fit(*train),
        multinomial(train),
        LogisticClassifier().fit(*train),
        pipeline,
    )
    bayes, peer_bayes, logistic, peer_logistic = (
        f1_score(test.labels, model.predict(test.docs), average="macro") for model in models
    )
    table.figure(f"{name}: `NaiveBayes()`", bayes, "macro-F1", peers={"scikit-learn": peer_bayes})
    table.figure(
        f"{name}: `LogisticClassifier()`",
        logistic,
        "macro-F1",
        at_least=max(peer_bayes, peer_logistic) - 0.01,
        peers={"scikit-learn": peer_logistic},
    )


SPELLED = ["SST, 3 classes", "Banking77", "Korean hate speech (dev)"]


@pytest.mark.parametrize("name", SPELLED)
def test_perplexity(table, name):
    train, test = corpora.SPLITS[name]()
    found = {
        kind: UnigramModel(unk_model=kind).fit(train.docs).perplexity(test.docs)
        for kind in ("uniform", "characters", "subwords")
    }
    for kind, value in found.items():
        under = found["characters"] if kind == "subwords" else None
        table.figure(f'{name}: `unk_model="{kind}"`', value, "perplexity", under=under)


@pytest.mark.parametrize("name", SPELLED)
def test_subwords_speed(table, scaled, name):
    train, test = corpora.SPLITS[name]()
    docs = corpora.repeated(test, scaled(CORPUS_SIZE // 5)).docs
    characters, subwords = (
        table.seconds(partial(UnigramModel(unk_model=kind).fit(train.docs).log_prob, docs))
        for kind in ("characters", "subwords")
    )
    table.figure(
        f'{name}: `log_prob` with `"subwords"`',
        characters / subwords,
        'times the speed with `"characters"`',
        at_least=0.5,
    )
