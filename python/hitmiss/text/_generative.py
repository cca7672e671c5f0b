"""The models that are counts: the unigram model and naive Bayes."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hitmiss import _native
from hitmiss._base.checks import check_choice
from hitmiss._base.summable import Summable
from hitmiss._errors import InputError, Message, option
from hitmiss._inputs.options import label_list
from hitmiss.text._classifier import Classifier, check_classes
from hitmiss.text._documents import Targets, each_batch
from hitmiss.text._forms import form_of
from hitmiss.text._model import AnyTokenizer, Fit, TextModel
from hitmiss.text._outside import OutsideTokenizer
from hitmiss.text._parameters import bounded

NO_TOKENS = Message("the documents have no tokens to learn from", "check them and the tokenizer")


class CountModel(TextModel, Summable):
    """Keeps token counts, which add up, and takes their logarithms when first asked to score."""

    unk_weight: float
    vocab_size: int

    def _check_parameters(self) -> None:
        bounded(option("unk_weight"), self.unk_weight, 0, 1)
        bounded(option("vocab_size"), self.vocab_size, 1)

    def _outside_so_far(self) -> OutsideTokenizer | None:
        # Making one may copy a large tokenizer, which each small batch should not pay for.
        held = None if self._fit is None else self._fit.outside
        return held if held is not None and held.given is self.tokenizer else self._outside()

    def _count(
        self, docs: Any, targets: Targets | None, outside: OutsideTokenizer | None
    ) -> tuple[_native.TokenCounts, set[str], OutsideTokenizer | None]:
        """The counts, the forms that the documents had, and the tokenizer that was given."""
        self._check_parameters()
        tokenizer, forms = self._tokenizer()._compiled(), set()

        def count(batch: Any, rows: slice) -> tuple[_native.TokenCounts, int]:
            part = None if targets is None else targets.part(rows)
            counts = _native.TokenCounts(tokenizer, batch, part)
            forms.add(form_of(batch))
            return counts, rows.stop

        batches = each_batch(docs, count, outside)
        total, rows = next(batches, (_native.TokenCounts(tokenizer), 0))
        for counts, rows in batches:  # noqa: B007
            total = total.plus(counts)
        if targets is not None:
            targets.check_count(rows)
        return total, forms, outside

    def _add(
        self, counts: _native.TokenCounts, forms: set[str], outside: OutsideTokenizer | None
    ) -> Self:
        if not counts.classes():
            # There were no documents.
            return self
        while True:
            before = self._fit
            if before is None:
                after = self._holding(counts, forms, outside)
            else:
                _check_same(before.outside, outside)
                after = self._holding(before.learned.plus(counts), before.forms | forms, outside)
            # No other thread can run between this test and the assignment, so no batch is lost.
            if self._fit is before:
                self._fit = after
                return self

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        fits = [fit for fit in (self._fit, other._fit) if fit is not None]
        for name, value in fits[0].given.items() if fits else ():
            if name != "tokenizer" and fits[-1].given[name] != value:
                raise InputError(f"the two models differ in {name}=", "use the same for both")
        first = other if fits and self._fit is None else self
        total = type(self)(**first.get_params(deep=False))
        counts = _native.TokenCounts(total._tokenizer()._compiled())
        outside = fits[0].outside if fits else None
        for fit in fits:
            _check_same(outside, fit.outside)
            counts = counts.plus(fit.learned)
        return total._add(counts, {form for fit in fits for form in fit.forms}, outside)

    def _snapshot(self) -> Self:
        return self + type(self)()


def _check_same(one: OutsideTokenizer | None, other: OutsideTokenizer | None) -> None:
    if one != other:
        raise InputError("the counts come from different tokenizers", "use one tokenizer= for all")


def _check_tokens(counts: _native.TokenCounts) -> _native.TokenCounts:
    if not counts.has_tokens():
        raise InputError(NO_TOKENS)
    return counts


class UnigramModel(CountModel):
    """A language model in which each token is drawn on its own.

    Parameters
    ----------
    tokenizer : Tokenizer, function or Hugging Face tokenizer, optional
    unk_weight : float
        The share of probability that goes to the model of unknown words. 0 is maximum likelihood.
    vocab_size : int
        How many words the uniform model of unknown words spreads its share over.
    unk_model : {"uniform", "characters", "subwords"}
        With "characters", an unknown word is spelled by a model of the known words' letters.
        With "subwords", it is spelled in pieces that are learned from those words.

    Examples
    --------
    >>> model = UnigramModel(unk_weight=0.1, vocab_size=10).fit(["a a b"])
    >>> round(model.perplexity(["a z"]), 4)
    12.8037
    """

    __module__ = "hitmiss.text"

    def __init__(
        self,
        *,
        tokenizer: AnyTokenizer | None = None,
        unk_weight: float = 0.05,
        vocab_size: int = 1_000_000,
        unk_model: Literal["uniform", "characters", "subwords"] = "uniform",
    ) -> None:
        self.tokenizer = tokenizer
        self.unk_weight = unk_weight
        self.vocab_size = vocab_size
        self.unk_model = unk_model

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(option("unk_model"), self.unk_model, ("uniform", "characters", "subwords"))

    def fit(self, docs: Any, y: Any = None) -> Self:
        """Learn from `docs`, forgetting all else, and return this model. `y` is not used.

        Parameters
        ----------
        docs : list, generator, column or TokenIds
            Texts, or lists of tokens or of ids.

        Examples
        --------
        >>> UnigramModel().fit(["b a b"]).vocabulary_
        {'a': 0, 'b': 1}
        """
        counts, forms, outside = self._count(docs, None, self._outside())
        self._fit = self._holding(_check_tokens(counts), forms, outside)
        return self

    def partial_fit(self, docs: Any, y: Any = None) -> Self:
        """Learn from more documents, and return this model. A failure changes nothing.

        >>> UnigramModel().partial_fit(["b"]).partial_fit(["a"]).vocabulary_
        {'a': 0, 'b': 1}
        """
        return self._add(*self._count(docs, None, self._outside_so_far()))

    @staticmethod
    def _tabulate(fit: Fit) -> _native.TextModel:
        counts, given = _check_tokens(fit.learned), fit.given
        return counts.unigram(given["unk_weight"], given["vocab_size"], given["unk_model"])

    def log_prob(self, docs: Any) -> NDArray[np.float64]:
        """Return the natural logarithm of each document's probability.

        >>> model = UnigramModel(unk_weight=0).fit(["a b"])
        >>> model.log_prob(["a", "a b"]).round(2).tolist()
        [-0.69, -1.39]
        """
        return self._score_all(docs)[0].ravel()

    def perplexity(self, docs: Any) -> float:
        """Return e to the mean negative log-probability of a token. Lower is better.

        >>> model = UnigramModel(unk_weight=0).fit(["a b"])
        >>> round(model.perplexity(["a a b"]), 2)
        2.0
        """
        scores, n_tokens = self._score_all(docs)
        return perplexity(float(scores.sum()), n_tokens)

    def unknown_rate(self, docs: Any) -> float:
        """Return the share of the documents' tokens that were not seen in training.

        >>> UnigramModel().fit(["a b"]).unknown_rate(["a z", "b b"])
        0.25
        """
        n_unknown, n_tokens = self._count_unknown(docs)
        if not n_tokens:
            raise InputError("the documents have no tokens, so they have no unknown-word rate")
        return n_unknown / n_tokens

    def _count_unknown(self, docs: Any) -> tuple[int, int]:
        table = self._table_of(fit := self._fitted())
        found = self._apply(fit, docs, lambda batch, _: table.count_unknown(batch))
        return sum(unknown for unknown, _ in found), sum(tokens for _, tokens in found)

    def score(self, docs: Any, y: Any = None) -> float:
        """Return the documents' summed log-probability, which scikit-learn's searches maximise.

        >>> model = UnigramModel(unk_weight=0).fit(["a b"])
        >>> round(model.score(["a", "b"]), 2)
        -1.39
        """
        return float(self.log_prob(docs).sum())


def perplexity(log_prob: float, n_tokens: int) -> float:
    if not n_tokens:
        raise InputError("the documents have no tokens, so they have no perplexity")
    return math.exp(mean) if (mean := -log_prob / n_tokens) < 709 else math.inf


class NaiveBayes(CountModel, Classifier):
    """The generative classifier: a unigram model for each class, and the classes' prior.

    Parameters
    ----------
    tokenizer : Tokenizer, function or Hugging Face tokenizer, optional
    alpha : float
        Added to every count.
    unk_weight, vocab_size
        As for `UnigramModel`. With no weight, unknown words are skipped.
    class_prior : list of float, optional
        One for each class, in sorted order. By default, the classes' shares of the documents.

    Examples
    --------
    >>> model = NaiveBayes().fit(["good fun", "dull plot", "good plot"], ["yes", "no", "yes"])
    >>> model.predict(["dull dull"]).tolist()
    ['no']
    """

    __module__ = "hitmiss.text"

    def __init__(
        self,
        *,
        tokenizer: AnyTokenizer | None = None,
        alpha: float = 1.0,
        unk_weight: float = 0.0,
        vocab_size: int = 1_000_000,
        class_prior: Sequence[float] | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.alpha = alpha
        self.unk_weight = unk_weight
        self.vocab_size = vocab_size
        self.class_prior = class_prior

    def _check_parameters(self) -> None:
        super()._check_parameters()
        bounded(option("alpha"), self.alpha, 0, 1e30)

    def _described(self) -> dict[str, Any]:
        if (prior := self.class_prior) is not None:
            prior = [bounded(option("class_prior"), p, 0) for p in label_list(prior)]
        return super()._described() | {"class_prior": prior}

    def fit(self, docs: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from labelled documents, forgetting all else, and return this model.

        Parameters
        ----------
        docs : list, generator, column or TokenIds
            Texts, or lists of tokens or of ids.
        y : list or column
            Each document's class.
        sample_weight : array, optional
            Each document's importance.

        Examples
        --------
        >>> NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"]).classes_.tolist()
        ['ham', 'spam']
        """
        targets = Targets.read(y, sample_weight)
        if targets.weights is not None and not targets.weights.any():
            raise InputError("every document has a weight of 0", "check sample_weight")
        fit = self._holding(*self._count(docs, targets, self._outside()))
        # Making the table refuses what cannot score, while the model is still as it was.
        self._table_of(fit)
        self._fit = fit
        return self

    def partial_fit(
        self, docs: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn from more documents, and return this model. A failure changes nothing.

        New words and classes may come at any time, so scikit-learn's `classes` is not used.

        >>> NaiveBayes().partial_fit(["win"], ["spam"]).partial_fit(["at"], ["ham"]).classes_.size
        2
        """
        self._described()
        return self._add(*self._count(docs, Targets.read(y, sample_weight), self._outside_so_far()))

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes so far, sorted."""
        return np.array(self._fitted().learned.classes())

    @staticmethod
    def _tabulate(fit: Fit) -> _native.TextModel:
        check_classes(fit.learned.classes())
        names = ("alpha", "unk_weight", "vocab_size", "class_prior")
        return _check_tokens(fit.learned).naive_bayes(*(fit.given[name] for name in names))

    def predict_joint_log_proba(self, docs: Any) -> NDArray[np.float64]:
        """Return log P(document, class) for each document and each of `classes_`.

        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> model.predict_joint_log_proba(["cash"]).round(2).tolist()
        [[-2.48, -1.79]]
        """
        return self._score_all(docs)[0]
