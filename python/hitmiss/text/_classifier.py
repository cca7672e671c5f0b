"""What both classifiers do with their scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError
from hitmiss._inputs.options import Label
from hitmiss._tasks.labels.matrix import ConfusionMatrix
from hitmiss.text._documents import TokenIds, each_batch
from hitmiss.text._model import TextModel


class Classifier(TextModel):
    # scikit-learn before 1.6 reads this instead of the tags, and then stratifies its folds.
    _estimator_type = "classifier"

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, sorted."""
        return np.array(self._table.classes)

    def predict(self, docs: Any) -> NDArray[Any]:
        """Return each document's likeliest class.

        >>> from hitmiss.text import NaiveBayes
        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> model.predict(["cash", "noon"]).tolist()
        ['spam', 'ham']
        """
        table = self._table_of(fit := self._fitted())
        found = self._apply(fit, docs, lambda batch, _: table.predict(batch))
        classes = fit.kept("classes", lambda: np.array(table.classes))
        predicted: NDArray[Any] = classes.take(np.concatenate([np.empty(0, np.intp), *found]))
        return predicted

    def predict_log_proba(self, docs: Any) -> NDArray[np.float64]:
        """Return the log-probability of each of `classes_` for each document.

        >>> from hitmiss.text import NaiveBayes
        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> model.predict_log_proba(["cash"]).round(2).tolist()
        [[-1.1, -0.41]]
        """
        scores = self._class_scores(docs)
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return scores

    def predict_proba(self, docs: Any) -> NDArray[np.float64]:
        """Return the probability of each of `classes_` for each document.

        >>> from hitmiss.text import NaiveBayes
        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> model.predict_proba(["cash"]).round(2).tolist()
        [[0.33, 0.67]]
        """
        return np.exp(self.predict_log_proba(docs))

    def score(self, docs: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on labelled documents.

        >>> from hitmiss.text import NaiveBayes
        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> model.score(["cash", "noon"], ["spam", "spam"])
        0.5
        """
        return ConfusionMatrix(y, self.predict(docs), sample_weight=sample_weight).score("accuracy")

    def _class_scores(self, docs: Any) -> NDArray[np.float64]:
        """A log-probability for each document and class, up to a constant for each document."""
        scores = self._score_all(docs, fit := self._fitted())[0]
        if scores.shape[1] == 1:
            # A sigmoid's one score is the second class's, against 0 for the first.
            return np.hstack([np.zeros_like(scores), scores])
        # A document that no class could have written says nothing, so the prior decides.
        if len(impossible := np.flatnonzero(scores[:, 0] == -np.inf)):
            hopeless = impossible[np.all(scores[impossible] == -np.inf, axis=1)]
            scores[hopeless] = self._table_of(fit).bias
        return scores

    def _weights(self, position: int, tokens: list[int] | None = None) -> NDArray[np.float64]:
        if len(self._table.bias) == len(self._table.classes):
            return self._table.weights([position], tokens)
        return position * self._table.weights([0], tokens)

    def top_features(self, label: Label, n: int = 20) -> list[tuple[Any, float]]:
        """Return the `n` tokens that speak most for a class, each with its weight.

        The weight is the token's for that class, less its mean for the others.

        >>> from hitmiss.text import NaiveBayes
        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> [token for token, _ in model.top_features("spam", 2)]
        ['cash', 'win']
        """
        classes = self._table.classes
        if np.ndim(label) or label not in classes:
            shown = ", ".join(map(repr, classes[:12]))
            raise InputError(
                f"{label!r} is not a class", f"choose one of classes_, such as {shown}"
            )
        own = classes.index(label)
        others = sum(self._weights(other) for other in range(len(classes)) if other != own)
        lead = _lead(self._weights(own), others / (len(classes) - 1))
        best = np.argsort(-lead, kind="stable")[: whole_number("n", n, 0)]
        return list(zip(self._table.tokens(best.tolist()), lead[best].tolist(), strict=True))

    def explain(self, doc: Any) -> list[tuple[Any, float]]:
        """Return each known token's share of the predicted class's lead over the runner-up.

        The shares are log-odds, largest first. With the two classes' difference in bias, they
        add up to that lead.

        Parameters
        ----------
        doc : str, list of str or of ids, or TokenIds of one document

        Examples
        --------
        >>> from hitmiss.text import NaiveBayes
        >>> model = NaiveBayes().fit(["win cash", "at noon"], ["spam", "ham"])
        >>> [(token, round(share, 2)) for token, share in model.explain("cash cash at")]
        [('cash', 1.39), ('at', -0.69)]
        """
        docs = doc if isinstance(doc, TokenIds) else [doc]
        if len(docs) != 1:
            raise InputError(f"doc holds {len(docs):,} documents", "give one, such as docs[:1]")
        first, second = np.argsort(-self._class_scores(docs)[0], kind="stable")[:2].tolist()
        outside = self._fitted().outside
        tokens, values = next(each_batch(docs, lambda b, _: self._table.features(b), outside))
        shares = _lead(self._weights(first, tokens), self._weights(second, tokens)) * values
        found = zip(self._table.tokens(tokens), shares.tolist(), strict=True)
        return sorted(found, key=lambda pair: -pair[1])

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags


def check_classes(classes: tuple[Label, ...]) -> None:
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no labels"
        raise InputError(f"y has {found}", "a classifier needs documents of at least two classes")


def _lead(own: NDArray[np.float64], other: Any) -> NDArray[np.float64]:
    """A token that neither side can produce favours neither."""
    lead: NDArray[np.float64] = np.subtract(own, other, out=np.zeros_like(own), where=own != other)
    return lead
