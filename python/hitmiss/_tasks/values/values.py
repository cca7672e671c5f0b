"""Per-row values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from hitmiss._inputs.options import Extras, Label, Missing
from hitmiss._native import ValuesView
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.values.task import ValuesTask


class Values(Evaluation):
    """One number for each row, such as a grade, a loss, or 1 for a right answer.

    Its metrics are "mean", and with groups "mean_macro", "pass@k" and "pass^k" for any k.

    Parameters
    ----------
    values : list, array, Series or tensor, optional
        Numbers or bools. Leave it out to start empty and call `update`.
    sample_weight, frequency, groups, slices : array, optional
        As for `ConfusionMatrix`.
    bounds : (float, float), optional
        The possible range; None leaves an end open. By default it is 0 to 1 if every value lies
        there, and otherwise open.
    lower_is_better : bool
        Turns ranks, verdicts and gates round, as for a loss.
    label_map : dict, optional
        The number of each grade, such as ``{"C": 1, "I": 0}``. None makes a grade missing.
    missing : {"error", "drop", "wrong"}
        What None, NaN or null means. "wrong" counts the worst bound.

    Examples
    --------
    >>> graded = Values([1, 1, 1, 0], groups=["a", "a", "a", "b"])
    >>> graded.scores()
    {'mean': 0.75, 'mean_macro': 0.5}
    """

    __module__ = "hitmiss"

    _task = ValuesTask()
    _view: ValuesView

    def __init__(
        self,
        values: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        bounds: tuple[float | None, float | None] | None = None,
        lower_is_better: bool = False,
        label_map: Mapping[Label, float | None] | None = None,
        missing: Missing = "error",
    ) -> None:
        given = (bounds, lower_is_better, label_map, missing)
        blank = self._task.blank(dict(zip(self._task.keywords, given, strict=True)))
        extras = Extras(sample_weight, groups, slices, frequency)
        self._begin(blank, None, {"values": values}, extras)

    def update(  # type: ignore[override]
        self,
        values: Any,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
    ) -> Self:
        """Count more rows, given as to the constructor, and return this object.

        >>> Values().update([1, 0]).update([0.5]).score("mean")
        0.5
        """
        extras = Extras(sample_weight, groups, slices, frequency)
        return self._count(self._state, None, {"values": values}, extras)

    def std_error(self, metric: str = "mean") -> float:
        """Return the textbook standard error: sd / √n with n - 1, clustered by any groups.

        It is for checking against other tools. `interval` also holds where this is too small.

        >>> Values([1, 1, 1, 0], groups=["a", "a", "a", "b"]).std_error()
        0.375
        """
        return self._view.std_error(str(metric))

    def __repr__(self) -> str:
        return f"<Values of {self.n_rows:,} rows>"
