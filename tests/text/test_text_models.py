"""The text models' numbers, against their formulas and scikit-learn."""

import itertools
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.special import logsumexp, softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.utils.class_weight import compute_sample_weight

import texts
from hitmiss import HitmissWarning
from hitmiss.text import LogisticClassifier, NaiveBayes, Tokenizer, UnigramModel

SKLEARN = Tokenizer(split="sklearn")
X_AND_Y = ["x x x", "x x x", "y y y"], ["a", "a", "b"]


def test_maximum_likelihood():
    model = UnigramModel(unk_weight=0).fit(["a a b"])
    assert model.log_prob(["a b", "z", "a z", ""]) == approx([math.log(2 / 9), -np.inf, -np.inf, 0])
    assert model.perplexity(["z"]) == math.inf


def test_interpolation_with_a_uniform_model():
    model = UnigramModel(unk_weight=0.1, vocab_size=10).fit(["a a b"])
    assert np.exp(model.log_prob(["a", "z"])) == approx([0.61, 0.01])
    assert model.perplexity(["a z"]) == approx(12.8037, abs=5e-5)
    assert model.perplexity(["a", "", "z"]) == approx(12.8037, abs=5e-5)


def test_a_document_of_ten_million_tokens():
    model = UnigramModel(unk_weight=0).fit(["a a b"])
    assert model.log_prob(["a b " * 5_000_000]) == approx([5e6 * math.log(2 / 9)], rel=1e-9)


def test_the_character_model_follows_its_formula():
    model = UnigramModel(unk_weight=0.25, unk_model="characters").fit(["ab ab b"])
    # The distinct words have one a, two b and two ends; every symbol shares one more count.
    a, b, end, other = (np.array([1, 2, 2, 0]) + 1 / 1_112_065) / 6
    expected = [0.75 * 2 / 3 + 0.25 * a * b * end, 0.25 * b * a * end, 0.25 * other * end]
    assert model.log_prob(["ab", "ba", "é"]) == approx(np.log(expected))


def test_the_character_model_sums_to_at_most_one():
    model = UnigramModel(unk_weight=0.5, unk_model="characters").fit(["a b ab ab"])
    words = [["".join(w)] for n in range(14) for w in itertools.product("ab", repeat=n)]
    # Each step ends with chance 3/8 and leaves a and b with 1/8, so a quarter of spellings do.
    assert np.exp(model.log_prob(words)).sum() == approx(0.5 + 0.5 * 3 / 4, abs=1e-4)


def test_a_document_with_no_known_word_gets_the_prior():
    assert_allclose(NaiveBayes().fit(*X_AND_Y).predict_proba(["", "q r"]), [[2 / 3, 1 / 3]] * 2)


def test_naive_bayes_without_smoothing():
    model = NaiveBayes(alpha=0).fit(*X_AND_Y)
    assert_allclose(model.predict_proba(["y y", "x y"]), [[0, 1], [2 / 3, 1 / 3]])


@pytest.mark.parametrize("n_classes", [2, 5, 19])
@pytest.mark.parametrize("options", ["plain", "weights", "prior"])
def test_naive_bayes_is_multinomial_nb(n_classes, options):
    docs, y = texts.labelled(300, n_classes)
    queries = texts.labelled(100, n_classes, n_words=90, seed=1)[0]
    rng = np.random.default_rng(0)
    weights = rng.random(300) if options == "weights" else None
    prior = rng.dirichlet(np.ones(n_classes)) if options == "prior" else None
    words = CountVectorizer().fit(docs)
    peer = MultinomialNB(class_prior=prior).fit(words.transform(docs), y, weights)
    model = NaiveBayes(tokenizer=SKLEARN, class_prior=prior).fit(docs, y, weights)
    counts = words.transform(queries)
    assert model.vocabulary_ == words.vocabulary_
    assert_allclose(model.predict_log_proba(queries), peer.predict_log_proba(counts), atol=1e-9)
    assert_allclose(model.predict_joint_log_proba(queries), peer.predict_joint_log_proba(counts))
    assert model.predict(queries).tolist() == peer.predict(counts).tolist()


@pytest.mark.parametrize(
    ("n_classes", "n_words"), [(3, 60), (300, 20_000)], ids=["dense", "sparse"]
)
@pytest.mark.parametrize(("alpha", "unk_weight"), [(1, 0), (0, 0), (0, 0.1), (0.3, 0.2), (1, 1)])
def test_naive_bayes_follows_its_formula(n_classes, n_words, alpha, unk_weight):
    docs, y = texts.labelled(1500, n_classes, n_words)
    weights = np.random.default_rng(0).random(len(y)) + 0.1
    queries = [*docs[:10], "", "new", f"{docs[0]} new {docs[0]}", " ".join(docs[:5])]
    options = {"alpha": alpha, "unk_weight": unk_weight, "vocab_size": 5000}
    model = NaiveBayes(**options).fit(docs, y, weights)
    expected = texts.joint_log_proba(docs, y, weights, queries, **options)
    assert_allclose(model.predict_joint_log_proba(queries), expected, rtol=1e-10)
    assert_allclose(model.predict_proba(queries).sum(axis=1), 1)


def logits(model, features):
    scores = features @ model.coef_.T + model.intercept_
    return np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores


def objective(model, features, y, weights):
    scores = logits(model, features)
    losses = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    return model.C * losses @ weights + (model.coef_**2).sum() / 2


def check_minimum(docs, y, weights=None, *, weighting, within=1e-3, **options):
    model = LogisticClassifier(tokenizer=SKLEARN, weighting=weighting, **options)
    model.fit(docs, y, weights)
    words = CountVectorizer() if weighting == "count" else TfidfVectorizer(sublinear_tf=True)
    features = words.fit_transform(docs)
    weights = np.ones(len(y)) if weights is None else weights
    if model.class_weight == "balanced":
        weights = weights * (np.bincount(y, weights).mean() / np.bincount(y, weights))[y]
    else:
        weights = weights * compute_sample_weight(model.class_weight, y)
    peer = LogisticRegression(C=model.C, solver="newton-cg", tol=1e-10, max_iter=1000)
    peer.fit(features, y, weights)
    assert model.vocabulary_ == words.vocabulary_
    least = objective(peer, features, y, weights)
    assert objective(model, features, y, weights) == approx(least, rel=within)
    assert_allclose(model.predict_proba(docs), softmax(logits(model, features), axis=1), atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3, 20])
@pytest.mark.parametrize("weighting", ["count", "tfidf"])
@pytest.mark.parametrize("C", [1e-4, 1, 100])
def test_the_logistic_fit_reaches_scikit_learns_minimum(n_classes, weighting, C):
    check_minimum(*texts.labelled(200, n_classes), weighting=weighting, C=C)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5.0}])
def test_the_logistic_fit_with_weights(n_classes, class_weight):
    docs, y = texts.labelled(200, n_classes)
    weights = np.random.default_rng(0).choice([0, 0.01, 1, 20], len(y)) / (y + 1)
    check_minimum(docs, y, weights, weighting="tfidf", class_weight=class_weight)


@pytest.mark.parametrize("weighting", ["count", "tfidf"])
@pytest.mark.parametrize(
    "docs",
    [["same words"] * 60, [""] * 59 + ["word"], ["", "aa", "aa bb", "bb"] * 15],
    ids=["identical", "empty", "few"],
)
def test_the_logistic_fit_on_documents_that_say_little(docs, weighting):
    check_minimum(docs, np.array([0, 0, 0, 1, 2] * 12), weighting=weighting)


@pytest.mark.parametrize("tol", [1e-2, 1e-5])
def test_tol_bounds_the_gap_to_the_minimum(tol):
    check_minimum(*texts.labelled(200, 3), weighting="tfidf", tol=tol, within=tol)


def test_words_and_characters_are_normalised_apart():
    docs, y = texts.labelled(80, 3)
    model = LogisticClassifier().fit(docs, y)
    words = TfidfVectorizer(
        analyzer=lambda doc: texts.tokens(doc, ngrams=(1, 2), char_ngrams=(1, 5)),
        vocabulary=model.vocabulary_,
        sublinear_tf=True,
    )
    features = words.fit_transform(docs).toarray()
    is_chars = np.array([token.startswith("[") for token in model.vocabulary_])
    for block in (is_chars, ~is_chars):
        features[:, block] = normalize(features[:, block])
    assert_allclose(model.decision_function(docs), logits(model, features), atol=1e-4)


def test_two_classes_share_one_row_of_weights():
    model = LogisticClassifier(tokenizer=Tokenizer()).fit(*X_AND_Y)
    assert (model.coef_.shape, model.intercept_.shape) == ((1, 2), (1,))
    odds = np.exp(model.decision_function(["x", "y"]))
    assert model.predict_proba(["x", "y"])[:, 1] == approx(odds / (1 + odds))


def test_a_fit_that_stops_early_warns():
    with pytest.warns(HitmissWarning, match="not converged.*max_iter="):
        model = LogisticClassifier(max_iter=1).fit(*texts.labelled(100, 3))
    assert model.n_iter_ == 1


@pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_an_explanation_adds_up_to_the_lead(kind, n_classes):
    docs, y = texts.labelled(101, n_classes)
    model = kind().fit(docs, y)
    prior = model.predict_log_proba([""])[0]
    for doc in docs[:10]:
        scores = model.predict_log_proba([f"{doc} unseen"])[0]
        first, second = np.argsort(-scores, kind="stable")[:2]
        shares = [share for _, share in model.explain(f"{doc} unseen")]
        assert shares == sorted(shares, reverse=True)
        lead = sum(shares) + prior[first] - prior[second]
        assert lead == approx(scores[first] - scores[second], abs=1e-4)


@pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])
@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_top_features_are_each_classs_own_words(kind, labels):
    model = kind(tokenizer=Tokenizer()).fit([f"the {c} {c}" for c in labels], list(labels))
    for label in labels:
        assert [token for token, _ in model.top_features(label, 2)] == [label, "the"]


@pytest.mark.parametrize("kind", [UnigramModel, NaiveBayes, LogisticClassifier])
def test_every_back_end_and_thread_count_gives_the_same_bytes(kind, tmp_path):
    docs, y = texts.labelled(600, 11, n_words=500)
    # Spaces spread the documents over several threads' tasks.
    docs = [doc + " " * 1000 + "é" * (row % 2) for row, doc in enumerate(docs)]
    # Naive Bayes adds weights up thread by thread, which is exact for multiples of 1/64.
    weights = () if kind is UnigramModel else (np.random.default_rng(0).integers(1, 64, 600) / 64,)

    def outcome():
        model = kind(tokenizer=Tokenizer()).fit(docs, y, *weights)
        model.save(tmp_path / "model")
        return (tmp_path / "model").read_bytes(), texts.scores(model, docs).tobytes()

    assert all(texts.everywhere(outcome))


@pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])
@pytest.mark.parametrize("n_classes", [2, 7])
def test_the_prediction_is_the_likeliest_class(kind, n_classes):
    docs, y = texts.labelled(70, n_classes)
    # Unsmoothed, some documents are impossible in every class; the empty one is a tie.
    model = kind(**({"alpha": 0} if kind is NaiveBayes else {})).fit(docs, y)
    queries = ["", *texts.labelled(200, n_classes, seed=1)[0]]
    assert model.predict(queries).tolist() == model.predict_proba(queries).argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("n_classes", "n_words"), [(3, 60), (300, 20_000)], ids=["dense", "sparse"]
)
def test_a_long_document_scores_as_its_pieces_do(n_classes, n_words):
    docs, y = texts.labelled(1500, n_classes, n_words)
    model = NaiveBayes(unk_weight=0.1).fit(docs, y)
    prior, *pieces = model.predict_joint_log_proba(["", *docs, "new"])
    whole = model.predict_joint_log_proba([" ".join([*docs, "new"] * 7)])[0]
    assert_allclose(whole - prior, 7 * (pieces - prior).sum(axis=0))


def test_a_long_document_has_the_features_of_its_counts():
    docs, y = texts.labelled(1500, 3, n_words=5000)
    docs[0] = " ".join(docs * 7)
    model = LogisticClassifier(tokenizer=SKLEARN).fit(docs, y)
    features = TfidfVectorizer(sublinear_tf=True).fit_transform(docs)
    assert_allclose(model.decision_function(docs), logits(model, features), atol=1e-4)


@pytest.mark.parametrize("n_classes", [3, 40])
def test_many_small_batches_add_up_to_one_fit(n_classes):
    docs, y = texts.labelled(300, n_classes, n_words=900)
    streamed = NaiveBayes()
    for row in range(0, 300, 3):
        streamed.partial_fit(docs[row : row + 3], y[row : row + 3])
    assert pickle.dumps(streamed) == pickle.dumps(NaiveBayes().fit(docs, y))
