"""The base of the public classes that count TP, FP and FN for each class."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from hitmiss._base.checks import real_number, whole_number
from hitmiss._errors import option
from hitmiss._inputs.options import Label
from hitmiss._stats.classes import OUTCOMES, Confusion, count_of, top_confusions
from hitmiss._tasks.evaluation import Evaluation

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._native import ClassView


class Classified(Evaluation):
    _counts: tuple[str, ...] = (*OUTCOMES, "support")
    _labelled: tuple[object, tuple[Label, ...]] = (None, ())

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, then any ignored, unknown or missing values that were predicted."""
        return self._labels_in(self._view)

    def _labels_in(self, view: ClassView) -> tuple[Label, ...]:
        owner, labels = self._labelled
        if owner is not view:
            _, labels = self._labelled = (view, view.labels())
        return labels

    def top_confusions(self, n: int = 10) -> list[Confusion]:
        """Return the `n` commonest mistakes, largest first.

        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix(["a", "a", "b"], ["a", "b", "b"]).top_confusions()
        [Confusion(true='a', pred='b', count=1, share=0.5)]
        """
        # One view throughout, since another thread's update may move the labels.
        view = self._view
        return top_confusions(view, self._labels_in(view), whole_number("n", n, 0))

    def per_class(
        self, metric: str, *, zero_division: float = 0.0, mean_over: str | None = None
    ) -> NDArray[Any]:
        """Return a score or a count for each of `labels`.

        Parameters
        ----------
        metric : str
            A name such as "precision" or "f1", or "tp", "fp", "fn", "tn" or "support".
        zero_division : {0, 1, NaN}
            Stands in for 0/0. A label that is not a class always scores NaN.
        mean_over : str, optional
            As for ``score``. A 0/0 is left out of the mean, unless `zero_division` is 1.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 0, 1], [0, 1, 1]).per_class("recall")
        array([0.5, 1. ])
        """
        name = str(metric)
        view: ClassView = self._view
        if mean_over is not None:
            return self._class_means(
                name, mean_over, len(self.labels), zero_division=zero_division or None
            )
        if name in self._counts:
            return count_of(view, name)
        return view.per_class(name, real_number(option("zero_division"), zero_division))
