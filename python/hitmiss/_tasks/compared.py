"""The report on several systems, whether or not they share their rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal

from hitmiss._base.checks import check_choice
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import Reading
from hitmiss._stats.plan import Alternative
from hitmiss._stats.rows import Rows
from hitmiss._stats.runs import checked_runs
from hitmiss._stats.scoring import Metric, Scoring, metric_list
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._report.options import Gates
    from hitmiss._report.report import Report


class Compared:
    """Several systems of one task."""

    _task: Task
    _reading: Reading
    _gates: Gates | None = None

    def _systems(self) -> tuple[dict[str, Rows], Rows | None]:
        """Each system's rows, and the comparison that pairs them if there is one."""
        raise NotImplementedError

    def _check_mean_over(self, scoring: Scoring) -> None:
        """Refuse the name of a slice column that is known not to be one."""

    def report(
        self,
        *,
        metrics: Iterable[Metric] | Metric | None = None,
        sort_by: Metric | None = None,
        runs: Mapping[str, Sequence[str]] | None = None,
        baseline: str | None = None,
        correction: Literal["holm", "none"] | None = "holm",
        method: str = "auto",
        alternative: Alternative = "two-sided",
        unpaired: bool = False,
        intervals: bool = True,
        confidence: float = 0.95,
        n_resamples: int | None = None,
        stratify: bool = False,
        seed: int = 0,
        title: str | None = None,
        **score_options: Any,
    ) -> Report:
        """Return who is ahead, by how much, and whether the data can tell, ready to print.

        Parameters
        ----------
        metrics : list, optional
            The first ranks the systems. For labels, they are "f1_macro" and "accuracy" by default.
        sort_by : str, optional
            The metric that ranks the systems instead. It is put first, and added if absent.
        runs : dict, optional
            Each recipe's name, and the systems that are its training runs.
        baseline : str, optional
            Test each other system against this one, rather than every pair.
        correction : {"holm", None}
            How the p-values are adjusted for there being several tests.
        method, alternative
            As for `test`.
        unpaired : bool
            Test as if each system had its own rows.
        intervals, confidence, n_resamples, stratify, seed, title, **score_options
            As for ``ConfusionMatrix.report``.

        Examples
        --------
        >>> from hitmiss import Comparison
        >>> both = Comparison([0, 1, 1, 0], {"old": [0, 1, 0, 1], "new": [0, 1, 1, 0]})
        >>> [system["name"] for system in both.report().to_dict()["systems"]]
        ['new', 'old']
        """
        from hitmiss._report.assembly import comparison_report
        from hitmiss._report.leaderboard import Design, Systems
        from hitmiss._report.options import Options, Scales

        task, field = self._task, Systems(*self._systems())
        recipes = {} if runs is None else checked_runs(runs, list(field.systems))
        if recipes and (unpaired or field.shared is None):
            raise InputError(
                "training runs must share their rows", f"leave out {option('unpaired', True)}"
            )
        if len(names := list(recipes or field.systems)) < 2:
            raise InputError(f"a comparison needs two systems or more, and has {len(names)}")
        if baseline is not None:
            check_choice(option("baseline"), baseline, names)
        check_choice(option("correction"), correction, ("holm", "none", None))
        view, scoring = field.counted.view, task.scoring.checked(score_options)
        wanted = scoring.main_metrics(view, method) if metrics is None else metrics
        if metrics is None and self._reading.are_masks:
            wanted = scoring.overlaps(view)
        if sort_by is not None:
            wanted = [sort_by, *metric_list(wanted)]
        drawing = (confidence, n_resamples, stratify, seed)
        options = Options.checked(wanted, scoring, intervals, drawing, self._gates)
        if not options.metrics:
            example = scoring.main_metrics(view)[0]
            raise InputError("metrics= is empty", f"name at least one, such as {example!r}")
        self._check_mean_over(scoring)
        # Any classes that are left out are also left out of what changed.
        scoring.check_applied(view, options.metrics, but=("include", "exclude"))
        design = Design(
            **vars(options),
            scales=Scales.of(options.names, view, options),
            runs=recipes,
            baseline=baseline,
            method=method,
            alternative=alternative,
            corrected=correction == "holm",
            unpaired=bool(unpaired) or field.shared is None,
        )
        parts = field.by_slice(Rows(task.blank({})))
        report = comparison_report(task, field, parts, self._reading, design)
        return report._titled(title, self._reading.files)


class SeparateSets(Compared):
    """Systems that were each scored on a test set of their own."""

    def __init__(self, systems: Mapping[str, Evaluation]) -> None:
        smallest = min(systems.values(), key=lambda each: each.n_rows)
        for name, each in systems.items():
            if each._task is not smallest._task:
                tasks = " and ".join(option("task", one._task.name) for one in (each, smallest))
                raise InputError(f"{name!r} and another system have {tasks}", "count both alike")
            each._task.check_comparable(each._rows, smallest._rows)
        first = smallest._reading._replace(warnings=(), notes=(), files=())
        self._reading = reduce(Reading.beside, (each._reading for each in systems.values()), first)
        self._task = smallest._task
        self._rows = {name: each._rows for name, each in systems.items()}

    def _systems(self) -> tuple[dict[str, Rows], None]:
        return self._rows, None
