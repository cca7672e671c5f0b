"""The cells and point scores of one system."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, Unpack

import numpy as np

from hitmiss._columns import stretches
from hitmiss._counted import Counted
from hitmiss._errors import option
from hitmiss._metric_names import default_metrics, doubt_order, metric_list, metric_name
from hitmiss._options import (
    Label,
    ScoreOptions,
    check_choice,
    check_dense,
    given_options,
    pack_score_options,
    real_number,
    whole_number,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._native import View


Metric: TypeAlias = "str | Callable[[NDArray[Any]], float]"

_OUTCOMES = ("tp", "fp", "fn", "tn")


class Confusion(NamedTuple):
    """One cell off the diagonal, and its share of its true class."""

    true: Label
    pred: Label
    count: float  # type: ignore[assignment]
    share: float


class Scored(Counted):
    """The part of a ConfusionMatrix that reads its counts."""

    _labelled: tuple[object, tuple[Label, ...]] = (None, ())

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, then any ignored, unknown or missing values that were predicted."""
        return self._labels_in(self._view)

    def _labels_in(self, view: View) -> tuple[Label, ...]:
        owner, labels = self._labelled
        if owner is not view:
            _, labels = self._labelled = (view, view.labels())
        return labels

    @property
    def n_rows(self) -> int:
        """How many rows were counted."""
        return self._view.n_rows

    @property
    def n_skipped(self) -> int:
        """How many rows ``ignore_true=`` or ``missing=`` left out."""
        return self._view.n_skipped

    def to_numpy(
        self,
        *,
        normalize: Literal["true", "pred", "all"] | None = None,
        rows: Literal["true", "pred"] = "true",
    ) -> NDArray[Any]:
        """Return the dense matrix, in the order of `labels`.

        Parameters
        ----------
        normalize : {"true", "pred", "all"}, optional
            Divide by each true class's total, each predicted class's, or the grand total.
        rows : {"true", "pred"}
            What the rows stand for.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 0, 1], [0, 1, 1]).to_numpy(normalize="true")
        array([[0.5, 0.5],
               [0. , 1. ]])
        """
        axes = {None: None, "true": 1, "pred": 0, "all": None}
        check_choice(option("normalize"), normalize, axes)
        check_choice("rows=", rows, ("true", "pred"))
        view = self._view
        check_dense(view.n_labels)
        truths, preds, amounts = view.cells()
        dense = np.zeros((view.n_labels,) * 2, np.float64 if normalize else amounts.dtype)
        dense[truths, preds] = amounts
        if normalize:
            totals = dense.sum(axis=axes[normalize], keepdims=True)
            np.divide(dense, totals, out=dense, where=totals > 0)
        return dense.T if rows == "pred" else dense

    def cells(self) -> dict[tuple[Label, Label], float]:
        """Return the count of each (true, pred) pair that occurred.

        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix(["a", "a", "b"], ["a", "a", "a"]).cells()
        {('a', 'a'): 2, ('b', 'a'): 1}
        """
        view = self._view
        names = np.array(view.labels(), dtype=object)
        truths, preds, amounts = view.cells()
        cells: dict[tuple[Label, Label], float] = {}
        for some in stretches(len(amounts)):
            pairs = zip(names[truths[some]].tolist(), names[preds[some]].tolist(), strict=True)
            cells.update(zip(pairs, amounts[some].tolist(), strict=True))
        return cells

    def top_confusions(self, n: int = 10) -> list[Confusion]:
        """Return the `n` commonest mistakes, largest first.

        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix(["a", "a", "b"], ["a", "b", "b"]).top_confusions()
        [Confusion(true='a', pred='b', count=1, share=0.5)]
        """
        # One view throughout, since another thread's update may move the labels.
        view = self._view
        truths, preds, amounts = view.top_confusions(min(whole_number("n", n, 0), 1 << 48))
        labels, shares = self._labels_in(view), amounts / _count_of(view, "support")[truths]
        found = zip(truths, preds, amounts.tolist(), shares.tolist(), strict=True)
        return [Confusion(labels[t], labels[p], count, share) for t, p, count, share in found]

    def score(
        self,
        metric: Metric,
        *,
        pos_label: Label = None,
        include: Iterable[Label] | Label = None,
        exclude: Iterable[Label] | Label = None,
        zero_division: float = 0.0,
    ) -> float:
        """Return one score.

        Parameters
        ----------
        metric : str or function
            A name such as "accuracy", "mcc", "recall" or "f1_macro", or a function of the
            dense matrix.
        pos_label : label, optional
            The class that a bare name such as "f1" scores. It is 1 for 0/1, -1/1 or bool labels.
        include, exclude : list, optional
            Narrow an average to some classes. Every row still counts.
        zero_division : {0, 1, NaN}
            Stands in for a class's 0/0. NaN leaves that class out of the average.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix(["ham", "spam", "spam"], ["ham", "spam", "ham"]).score(
        ...     "recall", pos_label="spam"
        ... )
        0.5
        """
        options = pack_score_options(pos_label, include, exclude, zero_division)
        if isinstance(metric, str):
            view = self._view
            doubt_order(view, metric)
            return view.score(metric, options)
        name = metric_name(metric)
        # Fails for the same reasons as any other metric, such as having no rows.
        self._view.score("accuracy", options)
        return real_number(f"the result of {name}", metric(self.to_numpy()))

    def scores(
        self,
        metrics: Iterable[Metric] | Metric | None = None,
        **score_options: Unpack[ScoreOptions],
    ) -> dict[str, float]:
        """Return several scores by name, flat, as loggers take them.

        Parameters
        ----------
        metrics : list, optional
            By default, the scores of a report.
        **score_options
            As for `score`.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 1, 1, 1], [0, 1, 1, 0]).scores(["accuracy", "f1"])
        {'accuracy': 0.75, 'f1': 0.8}
        """
        options = given_options(score_options)
        if metrics is None:
            metrics = default_metrics(options.get("pos_label", self._positive) is not None)
        return {metric_name(m): self.score(m, **options) for m in metric_list(metrics)}

    def per_class(self, metric: str, *, zero_division: float = 0.0) -> NDArray[Any]:
        """Return a score or a count for each of `labels`.

        Parameters
        ----------
        metric : str
            A name such as "precision" or "f1", or "tp", "fp", "fn", "tn" or "support".
        zero_division : {0, 1, NaN}
            Stands in for 0/0. A label that is not a class always scores NaN.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 0, 1], [0, 1, 1]).per_class("recall")
        array([0.5, 1. ])
        """
        name = str(metric)
        if name in (*_OUTCOMES, "support"):
            return _count_of(self._view, name)
        return self._view.per_class(name, real_number(option("zero_division"), zero_division))

    @property
    def _classes(self) -> tuple[Label, ...]:
        return self.labels[: self._view.n_classes]

    @property
    def _positive(self) -> Label:
        return 1 if self._view.binary else None


def _count_of(view: View, name: str) -> NDArray[Any]:
    """One outcome, or the support, of each label."""
    outcomes: list[NDArray[Any]] = view.mass_outcomes() if view.weighted else view.row_outcomes()
    tp, _, fn, _ = outcomes
    return tp + fn if name == "support" else outcomes[_OUTCOMES.index(name)]
