"""What the text models accept as documents, labels and options, and what they refuse."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texts
from hitmiss import InputError
from hitmiss.text import LogisticClassifier, NaiveBayes, TokenIds, Tokenizer, UnigramModel

DOCS, Y = texts.labelled(60, 3)
every_model = pytest.mark.parametrize("kind", [UnigramModel, NaiveBayes, LogisticClassifier])
classifiers = pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])
count_models = pytest.mark.parametrize("kind", [UnigramModel, NaiveBayes])

COLUMNS = {
    "tuple": tuple,
    "generator": lambda docs: (doc for doc in docs),
    "numpy": np.array,
    "numpy objects": lambda docs: np.array(docs, object),
    "numpy strided": lambda docs: np.repeat(docs, 2)[::2],
    "pandas": lambda docs: pd.Series(docs, index=range(len(docs), 0, -1)),
    "pandas objects": lambda docs: pd.Series(docs, dtype=object),
    "pandas categories": lambda docs: pd.Series(docs, dtype="category"),
    "polars": pl.Series,
    "polars categories": lambda docs: pl.Series(docs, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow slice": lambda docs: pa.array(["before", *docs], pa.large_string())[1:],
    "arrow chunks": lambda docs: pa.chunked_array([docs[:7], [], docs[7:]], pa.string()),
    "arrow dictionary": lambda docs: pa.array(docs).dictionary_encode(),
    "token lists": lambda docs: [doc.split() for doc in docs],
    "generated token lists": lambda docs: (doc.split() for doc in docs),
    "pandas token lists": lambda docs: pd.Series([doc.split() for doc in docs]),
    "polars token lists": lambda docs: pl.Series([doc.split() for doc in docs]),
    "arrow token lists": lambda docs: pa.array([doc.split() for doc in docs]),
}


def as_ids(docs, dtype=np.int32, step=1):
    ids = np.array([int(word[1:]) * step for doc in docs for word in doc.split()], dtype)
    return TokenIds(ids, np.cumsum([0, *(len(doc.split()) for doc in docs)]))


@every_model
@pytest.mark.parametrize("column", COLUMNS)
def test_every_kind_of_column_gives_the_same_model(kind, column):
    docs, hold = (
        [f"{doc} naïve" if row % 3 else doc for row, doc in enumerate(DOCS)],
        COLUMNS[column],
    )
    expected = texts.scores(kind(tokenizer=Tokenizer()).fit(docs, Y), docs)
    model = kind(tokenizer=Tokenizer()).fit(hold(docs), Y)
    assert_array_equal(texts.scores(model, hold(docs)), expected)


@every_model
@pytest.mark.parametrize(("dtype", "step"), [("u1", 1), ("i4", 1), (">i4", 9), ("i8", 2**50)])
def test_token_ids_score_as_their_words_do(kind, dtype, step):
    queries = texts.labelled(20, 3, n_words=90, seed=1)[0]
    expected = texts.scores(kind(tokenizer=Tokenizer()).fit(DOCS, Y), queries)
    model = kind().fit(as_ids(DOCS, dtype, step), Y)
    assert_allclose(texts.scores(model, as_ids(queries, dtype, step)), expected, atol=1e-3)
    assert set(model.vocabulary_) == set(as_ids(DOCS, dtype, step).ids.tolist())


@pytest.mark.parametrize("dtype", ["u2", "i4", "u4", "i8"])
def test_ids_read_in_place_score_as_converted_ones_do(dtype):
    rng = np.random.default_rng(0)
    model = UnigramModel().fit(TokenIds(rng.integers(300, size=400), [0, 400]))
    offsets = np.cumsum([3, *rng.integers(70, size=5000), 20_000])
    ids = rng.integers(320, size=offsets[-1])
    own, swapped = (TokenIds(ids.astype(order + dtype), offsets) for order in "=>")
    assert_array_equal(model.log_prob(own), model.log_prob(swapped))
    assert model.perplexity(own) == model.perplexity(swapped)
    if dtype.startswith("i"):
        own.ids[offsets[7]] = -100
        with pytest.raises(InputError, match="row 7.*negative"):
            model.log_prob(own)


def test_ids_are_in_the_order_of_their_values():
    ids = [10**9 + 1, 9, 10**9, 10, 0, 2**62]
    model = UnigramModel().fit(TokenIds(ids[:3], [0, 3])).partial_fit(TokenIds(ids, [0, 6]))
    assert list(model.vocabulary_) == sorted(ids)


def test_given_tokens_are_kept_as_they_are():
    assert set(UnigramModel().fit([["New York", "!"]]).vocabulary_) == {"New York", "!"}


@every_model
def test_no_documents_get_no_scores(kind):
    assert len(texts.scores(kind().fit(DOCS, Y), [])) == 0


@classifiers
@pytest.mark.parametrize("labels", [["b", "a"], [10, -1], [True, False]])
def test_predictions_are_the_labels_given(kind, labels):
    model = kind().fit(["one", "two"], pl.Series(labels))
    assert repr(model.classes_.tolist()) == repr(sorted(labels))
    assert repr(model.predict(["one", "two"]).tolist()) == repr(labels)
    assert model.score(["one", "one"], labels, [3, 1]) == 0.75


@count_models
def test_batches_and_sums_equal_one_fit(kind):
    # Sorted, so that the first batch has one class and later ones bring new words and classes.
    order = np.argsort(-Y)
    parts = [([DOCS[row] for row in rows], Y[rows]) for rows in np.split(order, [5, 5, 30])]
    whole, streamed = kind().fit(DOCS, Y), kind()
    for part in parts:
        streamed.partial_fit(*part)
    shards = [kind().partial_fit(*part) for part in parts]
    for model in (streamed, sum(shards), sum(reversed(shards))):
        assert model.vocabulary_ == whole.vocabulary_
        assert_array_equal(texts.scores(model, DOCS), texts.scores(whole, DOCS))


@count_models
def test_scores_follow_each_update(kind):
    model = kind().fit(DOCS, Y)
    before = texts.scores(model, DOCS)
    doubled = texts.scores(model + model, DOCS)
    assert_array_equal(texts.scores(model, DOCS), before)
    assert_array_equal(texts.scores(model.partial_fit(DOCS, Y), DOCS), doubled)
    assert "new" in model.partial_fit(["new"], [0]).vocabulary_
    assert_array_equal(texts.scores(model.fit(DOCS, Y), DOCS), before)


@every_model
def test_a_failed_fit_changes_nothing(kind):
    model = kind().fit(DOCS, Y)
    before = texts.scores(model, DOCS)
    for learn in (model.fit, getattr(model, "partial_fit", model.fit)):
        with pytest.raises(InputError, match="row 59"):
            learn(iter([*DOCS[1:], None]), Y)
    assert_array_equal(texts.scores(model, DOCS), before)


@pytest.mark.parametrize("other", [{"alpha": 2}, {"tokenizer": Tokenizer(lowercase=False)}])
def test_models_with_other_settings_do_not_add(other):
    with pytest.raises(InputError, match=next(iter(other))):
        NaiveBayes().fit(DOCS, Y) + NaiveBayes(**other).fit(DOCS, Y)


@every_model
@pytest.mark.parametrize(
    ("docs", "message"),
    [
        ("ab", "one string"),
        (b"ab", "one string"),
        (None, "NoneType"),
        ({"a", "b"}, "set"),
        (["a", None], "row 1.*missing"),
        (["a", float("nan")], "row 1.*missing"),
        (pd.Series(["a", None]), "row 1.*missing"),
        (pd.Series(["a", pd.NA], dtype=object), "row 1.*missing"),
        (pl.Series(["a", None]), "row 1.*missing"),
        (pa.chunked_array([["a"], [None]], pa.string()), "row 1.*missing"),
        (["a", 3], "row 1"),
        ([["a"], ["b", None]], "row 1"),
        (np.array([1, 2]), "TokenIds"),
        (np.array([["a", "b"], ["c", "d"]]), "shape"),
    ],
)
def test_bad_documents_are_refused(kind, docs, message):
    with pytest.raises(InputError, match=message):
        kind().fit(docs, [0, 1])
    with pytest.raises(InputError, match=message):
        texts.scores(kind().fit(["a", "b"], [0, 1]), docs)


@classifiers
@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (["a", "a"], None, "only the class 'a'"),
        (["a", None], None, "y, row 1"),
        ([0, 1, 0], None, "2 rows but y has 3"),
        ([0], None, "one label for each"),
        ([[0, 1], [1, 0]], None, "shape"),
        ([0, 1], [1], "sample_weight"),
        ([0, 1], [1, -1], "sample_weight, row 1"),
        ([0, 1], [np.nan, 1], "sample_weight, row 0"),
        ([0, 1], ["heavy", 1], "sample_weight"),
        ([0, 1], [0, 0], "weight of 0"),
    ],
)
def test_bad_labels_and_weights_are_refused(kind, y, weights, message):
    with pytest.raises(InputError, match=message):
        kind().fit(["a", "b"], y, weights)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (UnigramModel, "unk_weight", 1.5),
        (UnigramModel, "vocab_size", 0),
        (UnigramModel, "unk_model", "bytes"),
        (UnigramModel, "tokenizer", "words"),
        (NaiveBayes, "alpha", -1),
        (NaiveBayes, "alpha", np.nan),
        (NaiveBayes, "class_prior", [0.5, 0.5]),
        (NaiveBayes, "class_prior", [1, 1, -1]),
        (LogisticClassifier, "weighting", "binary"),
        (LogisticClassifier, "C", 0),
        (LogisticClassifier, "tol", -1),
        (LogisticClassifier, "max_iter", 0),
        (LogisticClassifier, "seed", 0.5),
        (LogisticClassifier, "class_weight", "even"),
        (LogisticClassifier, "class_weight", {7: 1}),
    ],
)
def test_a_bad_option_is_named(kind, name, value):
    with pytest.raises(InputError, match=f"{name}="):
        kind(**{name: value}).fit(DOCS, Y)


@every_model
def test_an_unfitted_model_says_so(kind, tmp_path):
    for use in (lambda m: texts.scores(m, DOCS), lambda m: m.save(tmp_path / "model")):
        with pytest.raises(InputError, match="not fitted"):
            use(kind())
    assert not hasattr(kind(), "vocabulary_")


@every_model
def test_documents_with_no_tokens_teach_nothing(kind):
    with pytest.raises(InputError, match="no tokens"):
        kind().fit(["", " "], [0, 1])


@every_model
def test_ids_and_texts_do_not_mix(kind):
    for train, query in ((DOCS, as_ids(DOCS)), (as_ids(DOCS), DOCS)):
        with pytest.raises(InputError, match="(?i)ids"):
            texts.scores(kind().fit(train, Y), query)


@pytest.mark.parametrize(
    ("ids", "offsets", "message"),
    [
        ([1.5], [0, 1], "integers"),
        ([[1]], [0, 1], "1-D"),
        ([1], [], "offsets"),
        ([1], [0, 2], "offsets"),
        ([1, 2], [0, 2, 1], "offsets"),
        ([1, -100], [0, 1, 2], "row 1.*negative"),
    ],
)
def test_bad_token_ids_are_refused(ids, offsets, message):
    with pytest.raises(InputError, match=message):
        UnigramModel().fit(TokenIds(ids, offsets))


def test_questions_with_no_answer_are_refused():
    with pytest.raises(InputError, match="no perplexity"):
        UnigramModel().fit(DOCS).perplexity([""])
    with pytest.raises(InputError, match="no characters"):
        UnigramModel(unk_model="characters").fit(as_ids(DOCS)).log_prob(as_ids(DOCS))
    with pytest.raises(InputError, match="'spam' is not a class"):
        NaiveBayes().fit(DOCS, Y).top_features("spam")
    with pytest.raises(InputError, match="60 documents"):
        NaiveBayes().fit(as_ids(DOCS), Y).explain(as_ids(DOCS))
