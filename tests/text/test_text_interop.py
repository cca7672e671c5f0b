"""The text models in files, in other processes and inside scikit-learn."""

import pickle
import subprocess
import sys
import zlib
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hitmiss as hm
import texts
from hitmiss.text import LogisticClassifier, NaiveBayes, TokenIds, Tokenizer, UnigramModel

DOCS, Y = texts.labelled(90, 3)
MODELS = [
    UnigramModel(unk_model="characters"),
    NaiveBayes(tokenizer=Tokenizer(ngrams=(1, 2)), unk_weight=0.1, class_prior=[0.2, 0.3, 0.5]),
    LogisticClassifier(class_weight={1: 2.0}),
    LogisticClassifier(tokenizer=Tokenizer(split="whitespace"), weighting="count", C=1),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=["unigram", "bayes", "tfidf", "count"])
classifiers = pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])


def test_a_new_process_predicts_bit_for_bit_without_scikit_learn(tmp_path):
    queries, expected = [*DOCS[:5], "unseen wörds", ""], []
    paths = [tmp_path / str(number) for number in range(len(MODELS))]
    for model, path in zip(MODELS, paths, strict=True):
        fitted = clone(model).fit(DOCS, Y)
        fitted.save(path)
        expected.append(texts.scores(fitted, queries).tobytes().hex())
    script = f"""if True:
        import sys, hitmiss, hitmiss.text
        for model in map(hitmiss.load, sys.argv[1:]):
            score = getattr(model, "log_prob", None) or model.predict_log_proba
            print(score({queries!a}).tobytes().hex())
        assert not {{"sklearn", "scipy"}} & set(sys.modules)
    """
    output = subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
    assert output.split() == expected


@every_model
def test_files_and_pickles_keep_the_parameters(model, tmp_path):
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    fitted = clone(model).fit(DOCS, Y)
    fitted.save(tmp_path / "model")
    for copy in (hm.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert (type(copy), copy.get_params()) == (type(model), model.get_params())
        assert copy.vocabulary_ == fitted.vocabulary_
        assert_array_equal(texts.scores(copy, DOCS), texts.scores(fitted, DOCS))


def test_a_loaded_count_model_goes_on_learning(tmp_path):
    NaiveBayes().fit(DOCS[:40], Y[:40]).save(tmp_path / "model")
    resumed = hm.load(tmp_path / "model").partial_fit(DOCS[40:], Y[40:])
    assert_array_equal(resumed.predict_proba(DOCS), NaiveBayes().fit(DOCS, Y).predict_proba(DOCS))


@every_model
def test_a_damaged_file_is_refused(model, tmp_path):
    path = tmp_path / "damaged.model"
    clone(model).fit(["a", "b", "c"], [0, 1, 2]).save(path)
    whole = path.read_bytes()
    for at in range(0, len(whole), 17):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(hm.InputError, match="damaged.model"):
                hm.load(path)


@every_model
def test_damage_behind_a_valid_checksum_is_refused_or_harmless(model, tmp_path):
    path = tmp_path / "model"
    clone(model).fit(["a", "b", "c"], [0, 1, 2]).save(path)
    body = path.read_bytes()[:-4]
    for at in range(9, len(body)):
        content = body[:at] + bytes([body[at] ^ 1 << at % 8]) + body[at + 1 :]
        # A new file each time, since overwriting one makes some file systems wait for the disk.
        path.unlink()
        path.write_bytes(content + zlib.crc32(content).to_bytes(4, "little"))
        with suppress(hm.InputError):
            assert len(texts.scores(hm.load(path), ["a b c d"])) == 1


@every_model
def test_a_clone_has_the_parameters_and_no_fit(model):
    copy = clone(clone(model).fit(DOCS, Y))
    assert copy.get_params() == model.get_params()
    assert not hasattr(copy, "vocabulary_")
    assert is_classifier(copy) == (not isinstance(model, UnigramModel))


def test_setting_a_tokenizers_parameter_leaves_its_other_users_alone():
    shared = Tokenizer()
    model = NaiveBayes(tokenizer=shared).set_params(tokenizer__ngrams=(1, 2))
    assert (shared.ngrams, model.get_params()["tokenizer__ngrams"]) == ((1, 1), (1, 2))
    with pytest.raises(hm.InputError, match="no parameter 'beta'"):
        model.set_params(beta=1)


@classifiers
def test_cross_validation_of_a_pipeline(kind):
    docs = np.array(DOCS)
    expected = [
        np.mean(kind().fit(docs[train], Y[train]).predict(docs[test]) == Y[test])
        for train, test in StratifiedKFold(3).split(docs, Y)
    ]
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), kind())
    assert cross_val_score(pipeline, DOCS, Y, cv=3) == pytest.approx(expected)


@classifiers
def test_cross_validation_of_token_ids(kind):
    ids = TokenIds(np.repeat(Y, 2), np.arange(len(Y) + 1) * 2)
    assert cross_val_score(kind(), ids, Y, cv=3, scoring="roc_auc_ovr").tolist() == [1, 1, 1]


@classifiers
def test_a_parallel_search_finds_that_word_order_matters(kind):
    docs, y = ["dog bites man", "man bites dog"] * 6, ["dull", "news"] * 6
    grid = {"tokenizer__ngrams": [(1, 1), (1, 2)]}
    search = GridSearchCV(kind(), grid, cv=2, n_jobs=2, error_score="raise").fit(docs, y)
    assert search.best_params_ == {"tokenizer__ngrams": (1, 2)}
    assert search.predict(docs).tolist() == y


def test_a_search_tunes_the_unigram_model_without_labels():
    grid = {"unk_weight": [1e-9, 0.3, 0.999]}
    search = GridSearchCV(UnigramModel(), grid, cv=2).fit([f"the the w{n}" for n in range(10)])
    assert search.best_params_ == {"unk_weight": 0.3}


def test_a_tokenizers_parameters_change_together():
    model = NaiveBayes().set_params(tokenizer__ngrams=None, tokenizer__char_ngrams=(2, 2))
    assert model.tokenizer == Tokenizer(ngrams=None, char_ngrams=(2, 2))


def test_top_features_takes_one_class():
    with pytest.raises(hm.InputError, match="not a class"):
        NaiveBayes().fit(DOCS, Y).top_features(np.array([0, 1]))
