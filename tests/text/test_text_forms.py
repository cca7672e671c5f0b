"""Text models given documents in another form than in training, and scikit-learn's routing."""

import pickle

import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import is_classifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import hitmiss as hm
from hitmiss.text import LogisticClassifier, NaiveBayes, Tokenizer, UnigramModel

TEXTS, LABELS = ["Win Cash", "Cash Prize", "At Noon", "Noon Lunch"], [1, 1, 0, 0]
LISTS = [text.split() for text in TEXTS]
each_classifier = pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])


@pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier, UnigramModel])
@pytest.mark.parametrize(
    ("fitted_on", "given"), [(LISTS, TEXTS), (LISTS, pa.array(TEXTS)), (TEXTS, LISTS)]
)
def test_the_other_form_warns_even_after_saving(kind, fitted_on, given):
    model = pickle.loads(pickle.dumps(kind().fit(fitted_on, LABELS)))
    with pytest.warns(hm.HitmissWarning, match="was fitted on"):
        lower = model.score(given, LABELS)
    assert model.score(fitted_on, LABELS) > lower


def test_a_sum_remembers_the_forms_of_its_parts():
    of_lists = NaiveBayes().fit(LISTS, LABELS)
    with pytest.warns(hm.HitmissWarning, match="lists of tokens"):
        (of_lists + of_lists).predict_proba(TEXTS)
    assert (of_lists + NaiveBayes().fit(TEXTS, LABELS)).score(TEXTS, LABELS) == 1


@each_classifier
@pytest.mark.parametrize("options", [{}, {"ngrams": (1, 2)}, {"char_ngrams": (2, 3)}])
def test_the_tokens_of_the_models_own_tokenizer_need_no_warning(kind, options):
    model = kind(tokenizer=Tokenizer(**options)).fit(TEXTS, LABELS)
    assert model.score(list(map(model.tokenizer, TEXTS)), LABELS) == 1


@each_classifier
def test_a_pipeline_routes_weights(kind):
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(kind()).fit(TEXTS, LABELS, sample_weight=[1, 2, 1, 2])
        assert pipeline.score(TEXTS, LABELS) == 1
        assert pipeline.score(TEXTS, [1, 1, 0, 1], sample_weight=[1, 1, 1, 7]) == 0.3


def test_a_pipeline_scores_a_unigram_model_with_routing():
    expected = UnigramModel().fit(TEXTS).score(TEXTS)
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(UnigramModel()).fit(TEXTS).score(TEXTS) == expected


@each_classifier
def test_folds_are_stratified(kind):
    assert is_classifier(kind())
    assert cross_val_score(kind(), TEXTS, LABELS, cv=2).tolist() == [1, 1]


def test_categorical_documents_are_strings():
    docs = pd.Series(["good film", "bad film"] * 2, dtype="category")
    assert hm.text.NaiveBayes().fit(docs, [1, 0] * 2).predict(["good"]).tolist() == [1]
