"""Functions and Hugging Face tokenizers as `tokenizer=`, and lists of ids as documents."""

import pickle
import re

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import tokenizers
from sklearn.base import clone

from hitmiss import InputError, load
from hitmiss.text import LogisticClassifier, NaiveBayes, TokenIds, UnigramModel

DOCS, Y = ["Win cash now !", "lunch at noon", "", "cash cash"], ["spam", "ham", "ham", "spam"]
WORDS = ["[UNK]", "[CLS]", "[PAD]", "Win", "cash", "now", "lunch", "at", "noon"]
IDS = [[3, 4, 5, 0], [6, 7, 8], [], [4, 4]]
# transformers holds tokenizers below version 1, which is set up differently and does not compile.
COMPILES = hasattr(tokenizers.Tokenizer, "compile")

every_model = pytest.mark.parametrize("kind", [UnigramModel, NaiveBayes, LogisticClassifier])


def scores(model, docs):
    return model.log_prob(docs) if isinstance(model, UnigramModel) else model.predict_proba(docs)


def hugging_face():
    made = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]")
    )
    made.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    template = tokenizers.processors.TemplateProcessing
    if COMPILES:
        made.post_processor = template([{"ids": [1]}, {"seq": "A"}])
        made.truncation = tokenizers.Truncation(max_length=2)
        made.padding = tokenizers.Padding(pad_id=2, length=6)
    else:
        made.post_processor = template("[CLS] $A", special_tokens=[("[CLS]", 1)])
        made.enable_truncation(max_length=2)
        made.enable_padding(pad_id=2, length=6)
    return made


def compiled(tokenizer):
    return tokenizer.compile() if COMPILES else tokenizer


def lengths(text):
    return map(len, text.split())


@every_model
@pytest.mark.parametrize("holder", [list, iter, np.array, pa.array, pl.Series])
@pytest.mark.parametrize(
    ("tokenizer", "lists"),
    [
        (str.split, [doc.split() for doc in DOCS]),
        (lengths, [list(lengths(doc)) for doc in DOCS]),
        (hugging_face(), IDS),
        (compiled(hugging_face()), IDS),
    ],
)
def test_a_tokenizer_gives_the_model_of_its_tokens(kind, holder, tokenizer, lists):
    model, plain = kind(tokenizer=tokenizer).fit(holder(DOCS), Y), kind().fit(lists, Y)
    assert model.vocabulary_ == plain.vocabulary_
    for same in (model, pickle.loads(pickle.dumps(model)), clone(model).fit(DOCS, Y)):
        np.testing.assert_allclose(scores(same, holder(DOCS)), scores(plain, lists))
    np.testing.assert_allclose(scores(model, lists), scores(plain, lists))
    np.testing.assert_allclose(scores(model, [""]), scores(plain, [[]]))
    if kind is not UnigramModel:
        assert model.explain(DOCS[0]) == plain.explain(lists[0])


def test_the_owner_keeps_its_settings():
    tokenizer = hugging_face()
    UnigramModel(tokenizer=tokenizer).fit(DOCS)
    assert compiled(tokenizer).encode(DOCS[0]).ids == [1, 3, 2, 2, 2, 2]


@every_model
def test_both_tokenizers_that_come_with_transformers_give_their_ids(kind):
    transformers = pytest.importorskip("transformers")
    expected = scores(kind().fit(IDS, Y), IDS)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=hugging_face())
    for tokenizer in (wrapped, hugging_face()):
        model = kind(tokenizer=tokenizer).fit(DOCS, Y)
        for same in (model, pickle.loads(pickle.dumps(model))):
            np.testing.assert_allclose(scores(same, DOCS), expected)


@every_model
def test_lists_of_ids_are_token_ids(kind):
    flat = TokenIds([3, 4, 5, 0, 6, 7, 8, 4, 4], [0, 4, 7, 7, 9])
    expected = scores(kind().fit(flat, Y), flat)
    for docs in (IDS, [np.array(ids, np.int32) for ids in IDS], pa.array(IDS)):
        np.testing.assert_allclose(scores(kind().fit(docs, Y), docs), expected)


@pytest.mark.parametrize("bad", [[1.5], ["1"], None, "", b"a", [2**70], [-1]])
def test_a_bad_list_of_ids_is_named(bad):
    with pytest.raises(InputError, match="row 2"):
        UnigramModel().fit([[], [1], bad])


@pytest.mark.parametrize("result", ["text", None, [None], [1]])
def test_a_bad_result_is_named(result):
    model = UnigramModel(tokenizer=lambda text: [text] if text else result)
    with pytest.raises(InputError, match="row 5000"):
        model.fit(["a"] * 5000 + [""])


def test_a_missing_text_is_named():
    with pytest.raises(InputError, match="row 1.*missing"):
        UnigramModel(tokenizer=str.split).fit(pa.array(["a", None]))


@every_model
def test_save_refuses_and_its_remedy_works(kind, tmp_path):
    model = kind(tokenizer=hugging_face()).fit(DOCS, Y)
    with pytest.raises(InputError, match="holds no code.*pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    kind().fit(IDS, Y).save(tmp_path / "model")
    np.testing.assert_allclose(scores(load(tmp_path / "model"), IDS), scores(model, DOCS))


@every_model
def test_a_fit_keeps_its_tokenizer(kind):
    model = kind(tokenizer=str.split).fit(DOCS, Y)
    expected = scores(model, DOCS)
    model = pickle.loads(pickle.dumps(model.set_params(tokenizer=None)))
    np.testing.assert_array_equal(scores(model, DOCS), expected)


@pytest.mark.parametrize("tokenizer", [str.split, re.compile(r"\w+").findall, hugging_face()])
def test_counts_add_only_under_one_tokenizer(tokenizer):
    def fitted(docs, tokenizer=tokenizer):
        return UnigramModel(tokenizer=tokenizer).fit(docs)

    shipped = pickle.loads(pickle.dumps(fitted(DOCS[1:])))
    for model in (sum([fitted(DOCS[:1]), shipped]), fitted(DOCS[:1]).partial_fit(DOCS[1:])):
        np.testing.assert_array_equal(model.log_prob(DOCS), fitted(DOCS).log_prob(DOCS))
    for other in (None, lambda text: [text]):
        with pytest.raises(InputError, match="different tokenizers"):
            shipped + fitted(DOCS, other)
        with pytest.raises(InputError, match="different tokenizers"):
            fitted(DOCS).set_params(tokenizer=other).partial_fit(DOCS)
