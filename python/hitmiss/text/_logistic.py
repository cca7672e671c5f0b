"""The discriminative classifier."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hitmiss import _native
from hitmiss._base.checks import check_choice, whole_number
from hitmiss._errors import InputError, option, warn
from hitmiss._inputs.options import Label
from hitmiss.text._classifier import Classifier, check_classes
from hitmiss.text._documents import Targets, each_batch
from hitmiss.text._forms import form_of
from hitmiss.text._model import AnyTokenizer, TextModel
from hitmiss.text._parameters import bounded


class LogisticClassifier(Classifier):
    """Logistic regression on a bag of word and character n-grams.

    Parameters
    ----------
    tokenizer : Tokenizer, function or Hugging Face tokenizer, optional
        By default, ``Tokenizer(ngrams=(1, 2), char_ngrams=(1, 5))``.
    weighting : {"tfidf", "count"}
    C : float
        How much the fit counts against the penalty on the weights. Less is smoother.
    class_weight : "balanced" or dict, optional
        Multiplies the weight of each class's documents. "balanced" makes the classes equal.
    tol : float
        Stop once the objective is within this share of its minimum.
    max_iter : int
        The most passes over the documents. It warns if they were not enough.
    seed : int
        Fixes the order of the documents in each pass.

    Examples
    --------
    >>> model = LogisticClassifier().fit(["good fun", "dull plot"], ["yes", "no"])
    >>> model.predict(["duller"]).tolist()
    ['no']
    """

    __module__ = "hitmiss.text"
    _DEFAULT_TOKENIZER: ClassVar[dict[str, Any]] = {"ngrams": (1, 2), "char_ngrams": (1, 5)}

    n_iter_: int
    """How many passes the fit took."""

    def __init__(
        self,
        *,
        tokenizer: AnyTokenizer | None = None,
        weighting: Literal["tfidf", "count"] = "tfidf",
        C: float = 10.0,
        class_weight: Literal["balanced"] | Mapping[Label, float] | None = None,
        tol: float = 5e-4,
        max_iter: int = 1000,
        seed: int = 0,
    ) -> None:
        self.tokenizer = tokenizer
        self.weighting = weighting
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.seed = seed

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
        >>> LogisticClassifier().fit(["win cash", "at noon"], ["spam", "ham"]).classes_.tolist()
        ['ham', 'spam']
        """
        return self._train(docs, y, sample_weight, _native.Progress())

    def _train(self, docs: Any, y: Any, sample_weight: Any, passes: _native.Progress) -> Self:
        """Fit, and count each pass as it begins."""
        check_choice(option("weighting"), self.weighting, ("tfidf", "count"))
        training = (
            self.weighting == "tfidf",
            bounded(option("C"), self.C, 1e-12, 1e12),
            bounded(option("tol"), self.tol, 0),
            whole_number(option("max_iter"), self.max_iter, 1, 2**32),
            whole_number(option("seed"), self.seed, 0, 2**64 - 1),
        )
        targets = Targets.read(y, sample_weight)
        corpus = _native.Corpus(self._tokenizer()._compiled())
        outside = self._outside()
        added = list(each_batch(docs, lambda b, _: (corpus.add(b), form_of(b)), outside))
        targets.check_count(added[-1][0] if added else 0)
        check_classes(targets.classes)
        targets = self._with_class_weights(targets)
        table, self.n_iter_, converged = corpus.fit(targets, training, passes)
        self._fit = self._holding(table, (form for _, form in added), outside)
        if not converged:
            warn(
                f"the fit has not converged in {self.n_iter_:,} passes; raise "
                f"{option('max_iter')} or lower {option('C')}"
            )
        return self

    def _with_class_weights(self, targets: Targets) -> Targets:
        given, (classes, codes, weights) = self.class_weight, targets
        if given is None:
            return targets
        if isinstance(given, Mapping):
            if strangers := [label for label in given if label not in classes]:
                raise InputError(
                    f"{option('class_weight')} names {strangers[0]!r}, which is not a class in y"
                )
            factors = np.array(
                [bounded(option("class_weight"), given.get(c, 1), 0, 1e12) for c in classes]
            )
        else:
            check_choice(option("class_weight"), given, ("balanced",))
            masses = np.bincount(codes, weights, len(classes))
            factors = masses.mean() / np.where(masses > 0, masses, 1)
        return targets._replace(weights=factors[codes] * (1 if weights is None else weights))

    def _described(self) -> dict[str, Any]:
        described = super()._described()
        if isinstance(self.class_weight, Mapping):
            # JSON's keys can only be text.
            described["class_weight"] = list(self.class_weight.items())
        return described

    @classmethod
    def _restored(cls, described: dict[str, Any]) -> TextModel:
        if isinstance(pairs := described["class_weight"], list):
            described = described | {"class_weight": dict(pairs)}
        return super()._restored(described)

    def _outcome(self) -> dict[str, Any]:
        return {"n_iter_": getattr(self, "n_iter_", None)}

    def decision_function(self, docs: Any) -> NDArray[np.float64]:
        """Return each document's score for each class; with two, the log-odds of the second.

        >>> model = LogisticClassifier().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> (model.decision_function(["cash", "noon"]) > 0).tolist()
        [True, False]
        """
        scores = self._score_all(docs)[0]
        return scores.ravel() if scores.shape[1] == 1 else scores

    @property
    def coef_(self) -> NDArray[np.float64]:
        """The weights: a row for each class (one row for two), in the order of `vocabulary_`."""
        fit = self._fitted()

        def copied() -> NDArray[np.float64]:
            table = self._table_of(fit)
            weights = table.weights(list(range(len(table.bias)))).reshape(len(table.bias), -1)
            # Writing to this copy would not change the model.
            weights.flags.writeable = False
            return weights

        return fit.kept("coef", copied)

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The bias of each row of `coef_`."""
        return np.array(self._table.bias)
