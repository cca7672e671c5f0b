"""Several systems on the same rows, and tests between systems."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from hitmiss import _native
from hitmiss._batch import count_batch
from hitmiss._counted import Counted, Reading, vet
from hitmiss._errors import InputError, UnknownSystemError
from hitmiss._matrix import ConfusionMatrix
from hitmiss._options import ColumnName, Label, Missing, Paths, ScoreOptions, Unknown, blank_ledger
from hitmiss._resampling import Alternative, TestMethod, differences, unpaired_tests
from hitmiss._results import Difference
from hitmiss._scored import Metric

if TYPE_CHECKING:
    from hitmiss._report import Report


class Comparison(Counted):
    """The predictions of several systems for the same rows.

    Parameters
    ----------
    y_true : list, array, Series or tensor, optional
    y_preds : dict, optional
        Each system's name and its predictions. Leave both out to start empty and call `update`.
    sample_weight, groups, slices, class_axis, threshold
        As for `ConfusionMatrix`.
    labels, label_map, fold_case, ignore_true, missing, unknown
        As for `ConfusionMatrix`.

    Examples
    --------
    >>> both = Comparison([0, 1, 1, 0], {"new": [0, 1, 1, 0], "old": [0, 1, 0, 1]})
    >>> both["old"].score("accuracy")
    0.5
    >>> both.test("new", "old", "accuracy", method="mcnemar").p_value
    0.5
    """

    __module__ = "hitmiss"

    def __init__(
        self,
        y_true: Any = None,
        y_preds: Mapping[str, Any] | None = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        slices: Any = None,
        class_axis: int | None = None,
        threshold: float | None = None,
        labels: Iterable[Label] | None = None,
        label_map: Mapping[Label, Label] | None = None,
        fold_case: bool = False,
        ignore_true: Label | Iterable[Label] = None,
        missing: Missing = "error",
        unknown: Unknown = "auto",
    ) -> None:
        rules = (labels, label_map, fold_case, ignore_true, missing, unknown)
        self._start(blank_ledger(class_axis, threshold, *rules).naming([]))
        if any(given is not None for given in (y_true, y_preds, sample_weight, groups, slices)):
            self.update(y_true, y_preds, sample_weight=sample_weight, groups=groups, slices=slices)

    @classmethod
    def from_files(
        cls,
        paths: Paths | Mapping[str, Paths],
        *,
        true: ColumnName | None = None,
        pred: Sequence[ColumnName] | ColumnName | None = None,
        true_file: Paths | None = None,
        id: ColumnName | Literal[False] | None = None,
        true_id: ColumnName | None = None,
        input_format: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        skip_rows: int | None = None,
        encoding: str | None = None,
        escape: str | None = None,
        where: Mapping[ColumnName, Any] | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Self:
        """Count several systems' predictions in files, without loading them.

        Parameters
        ----------
        paths : paths, or dict of {name: paths}
            One table with a column for each system, or one table for each system.
        pred : list of columns, or a column
            The systems' columns in one table, which name them; or the column in each table.
        true, true_file, id, true_id
            As for ``ConfusionMatrix.from_files``.
        input_format, delimiter, header, skip_rows, encoding, escape, where, progress, **options
            As for ``ConfusionMatrix.from_files``.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "results.csv")
        ...     _ = path.write_text("label,new,old\\ncat,cat,dog\\ndog,dog,dog\\n")
        ...     Comparison.from_files(path, pred=["new", "old"]).systems
        ('new', 'old')
        """
        columns = {"true": true, "pred": pred, "id": id, "true_id": true_id, "where": where}
        dialect = {
            "delimiter": delimiter,
            "header": header,
            "skip_rows": skip_rows,
            "escape": escape,
        }
        reading = {"input_format": input_format, "encoding": encoding, "progress": progress}
        return cls._read(
            paths, True, true_file=true_file, **columns, **dialect, **reading, **options
        )

    def update(
        self,
        y_true: Any,
        y_preds: Mapping[str, Any] | None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        slices: Any = None,
    ) -> Self:
        """Count more rows, given as to the constructor, and return this comparison.

        >>> Comparison().update([0, 1], {"a": [0, 1], "b": [1, 1]}).systems
        ('a', 'b')
        """
        if y_preds is None or not hasattr(y_preds, "items") or not len(y_preds.keys()):
            raise InputError(
                'y_preds must be a dict of predictions, such as {"new": p1, "old": p2}'
            )
        for name in y_preds:
            if not isinstance(name, str):
                raise InputError(f"y_preds has the key {name!r}", "name each system with a str")
        preds = {f"y_preds[{name!r}]": values for name, values in y_preds.items()}
        blank = self._ledger.naming(list(y_preds))
        self._absorb(vet(count_batch(blank, y_true, preds, sample_weight, groups, slices)))
        return self

    @property
    def systems(self) -> tuple[str, ...]:
        """The systems' names, in the order given."""
        return tuple(self._ledger.systems)

    @property
    def n_rows(self) -> int:
        """How many rows were counted. With ``missing="drop"``, a system may have fewer."""
        return self._ledger.size[0] - self.n_skipped

    @property
    def n_skipped(self) -> int:
        """How many rows were left out for their true label, and so for every system."""
        return self._view.n_skipped_for_truth

    def _position(self, name: str) -> int:
        systems = self.systems
        if not isinstance(name, str) or name not in systems:
            known = (
                f"the systems are {', '.join(map(repr, systems))}"
                if systems
                else "count rows first"
            )
            raise UnknownSystemError(f"there is no system {name!r}", f"{known}")
        return systems.index(name)

    def test(
        self,
        a: str,
        b: str,
        metric: Metric,
        *,
        method: TestMethod = "bootstrap",
        alternative: Alternative = "two-sided",
        confidence: float = 0.95,
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Unpack[ScoreOptions],
    ) -> Difference:
        """Return system `a`'s score less system `b`'s, with its interval and p-value.

        Parameters
        ----------
        a, b : str
            The systems' names.
        metric : str or function
        method : {"bootstrap", "permutation", "mcnemar"}
            How the p-value is found. The interval always comes from the bootstrap.
        alternative : {"two-sided", "greater", "less"}
            "greater" asks whether `a`'s score is the higher.
        confidence, n_resamples, stratify, seed, **score_options
            As for ``ConfusionMatrix.interval``.

        Examples
        --------
        >>> truth = [0, 1] * 50
        >>> both = Comparison(truth, {"new": truth, "old": [0] * 40 + truth[40:]})
        >>> both.test("new", "old", "accuracy").p_value < 0.05
        True
        """
        plan: dict[str, Any] = {"n_resamples": n_resamples, "stratify": stratify, "seed": seed}
        how: dict[str, Any] = {
            "method": method,
            "alternative": alternative,
            "confidence": confidence,
        }
        return self._tests(a, b, [metric], **how, **plan, **score_options)[0]

    def _tests(self, a: str, b: str, metrics: Iterable[Metric], **options: Any) -> list[Difference]:
        return differences([self._pair(a, b)], metrics, **options)

    def _pair(self, a: str, b: str) -> _native.View:
        """The rows that both systems predicted."""
        return self._ledger.view(self._position(a), self._position(b))

    def report(
        self,
        *,
        metrics: Iterable[Metric] | Metric = ("f1_macro", "accuracy"),
        baseline: str | None = None,
        correction: Literal["holm", "none"] | None = "holm",
        method: TestMethod = "bootstrap",
        alternative: Alternative = "two-sided",
        unpaired: bool = False,
        intervals: bool = True,
        confidence: float = 0.95,
        n_resamples: int | None = None,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Unpack[ScoreOptions],
    ) -> Report:
        """Return who is ahead, by how much, and whether the data can tell, ready to print.

        Parameters
        ----------
        metrics : list
            The first ranks the systems.
        baseline : str, optional
            Test each other system against this one, rather than every pair.
        correction : {"holm", None}
            How the p-values are adjusted for there being several tests.
        method, alternative
            As for `test`.
        unpaired : bool
            Test as if each system had its own rows.
        intervals, confidence, n_resamples, stratify, seed, **score_options
            As for ``ConfusionMatrix.report``.

        Examples
        --------
        >>> both = Comparison([0, 1, 1, 0], {"old": [0, 1, 0, 1], "new": [0, 1, 1, 0]})
        >>> [system["name"] for system in both.report().to_dict()["systems"]]
        ['new', 'old']
        """
        from hitmiss._report.build import comparison_report

        return comparison_report(
            self._snapshot(),
            metrics=metrics,
            baseline=baseline,
            correction=correction,
            method=method,
            alternative=alternative,
            unpaired=unpaired,
            intervals=intervals,
            confidence=confidence,
            n_resamples=n_resamples,
            stratify=stratify,
            seed=seed,
            **score_options,
        )

    def __getitem__(self, name: str) -> ConfusionMatrix:
        """Return the matrix that this system would get alone."""
        return ConfusionMatrix._holding(
            self._ledger.system(self._position(name)), Reading().beside(self._reading)
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.systems)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Comparison):
            return NotImplemented
        names = self.systems
        pairs = ((a, b) for index, a in enumerate(names) for b in names[index:])
        return set(names) == set(other.systems) and all(
            self._pair(a, b) == other._pair(a, b) for a, b in pairs
        )

    def __repr__(self) -> str:
        return f"<Comparison of {list(self.systems)} on {self.n_rows:,} rows>"


def holder(ledger: _native.Ledger) -> ConfusionMatrix | Comparison:
    """The public object that stands for a ledger of either kind."""
    return (Comparison if ledger.is_comparison else ConfusionMatrix)._holding(ledger)


def unpaired_test(
    cm_a: ConfusionMatrix,
    cm_b: ConfusionMatrix,
    metric: Metric,
    *,
    method: Literal["bootstrap", "permutation"] = "bootstrap",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    n_resamples: int = 10_000,
    stratify: bool = False,
    seed: int = 0,
    **score_options: Unpack[ScoreOptions],
) -> Difference:
    """Return the difference between scores on two different test sets.

    For systems that predicted the same rows, ``Comparison.test`` can tell smaller differences.

    Parameters
    ----------
    cm_a, cm_b : ConfusionMatrix
    metric, method, alternative, confidence, n_resamples, stratify, seed, **score_options
        As for ``Comparison.test``.

    Examples
    --------
    >>> last_year = ConfusionMatrix.from_counts([[450, 50], [50, 450]])
    >>> this_year = ConfusionMatrix.from_counts([[400, 100], [100, 400]])
    >>> unpaired_test(last_year, this_year, "accuracy").p_value < 0.001
    True
    """
    for name, cm in (("cm_a", cm_a), ("cm_b", cm_b)):
        if not isinstance(cm, ConfusionMatrix):
            raise InputError(f"{name} is a {type(cm).__name__}", "give a ConfusionMatrix")
    plan: dict[str, Any] = {"n_resamples": n_resamples, "stratify": stratify, "seed": seed}
    how: dict[str, Any] = {"method": method, "alternative": alternative, "confidence": confidence}
    return unpaired_tests(cm_a, cm_b, [metric], **how, **plan, **score_options)[0]
