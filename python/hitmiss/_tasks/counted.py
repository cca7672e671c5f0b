"""What one system's rows and a comparison share: counting, adding, slicing and saving."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from hitmiss import _native
from hitmiss._base.locks import ProcessLocks
from hitmiss._base.saving import write_atomically
from hitmiss._base.summable import Summable
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import ColumnName, Columns, Dialect, Extras, Paths, Reading
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring
from hitmiss._stats.slices import Breakdown
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._native import State, StateView
    from hitmiss._report.options import Gates

NOT_READ = Reading()


class Counted(Summable):
    """Holds an immutable native state, which a change replaces only once it has succeeded."""

    _compares: ClassVar[bool] = False
    _task: Task
    _state: State
    _reading: Reading
    _viewed: Rows | None
    #: The labels so far, from the first time that rows are added.
    _spellings: _native.Spellings | None
    #: What the reports of this object are held to. Only the commands set any.
    _gates: Gates | None = None

    def _start(self, state: State, reading: Reading = NOT_READ) -> None:
        self._state, self._viewed, self._reading = state, None, reading
        self._locks, self._spellings = ProcessLocks(), None

    @classmethod
    def _holding(cls, state: State, reading: Reading = NOT_READ) -> Self:
        counted = cls.__new__(cls)
        counted._start(state, reading)
        return counted

    @classmethod
    def _take_task(cls, options: dict[str, Any]) -> Task:
        """The task of an object that is made with these options."""
        return cls._task

    def _snapshot(self) -> Self:
        copy = self._holding(self._state, self._reading)
        copy._viewed = self._viewed
        return copy

    def _count(self, blank: State, truth: Any, preds: Mapping[str, Any], extras: Extras) -> Self:
        self._absorb(self._task.count(blank, truth, preds, extras))
        return self

    def _absorb(self, state: State) -> None:
        with self._locks.own():
            merged = self._state.merge(state)
            self._spellings = self._spellings or _native.Spellings(self._state)
            self._spellings.admit(state)
            self._state = merged

    @property
    def _rows(self) -> Rows:
        """The rows as they now stand, which no later update changes."""
        state, rows = self._state, self._viewed
        if rows is None or rows.state is not state:
            rows = self._viewed = Rows(state)
        return rows

    @property
    def _view(self) -> StateView:
        return self._rows.view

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
        sheet: str | None = None,
        records: str | None = None,
        sentence: ColumnName | None = None,
        confidence_in: ColumnName | Literal[False] | None = None,
        where: Mapping[ColumnName, Any] | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Self:
        """Count the predictions in files of any size, without loading them.

        Parameters
        ----------
        paths : path or list of paths
            Files, globs or folders that make up one table, or "-" for standard input.
            A comparison also takes a dict from each system's name to its own table.
        true, pred : str or int, optional
            A column's name, dotted path, or position from 0. Usual names are found unaided.
            "p_*" or "a,b,c" names one column for each class. For a comparison in one table,
            `pred` lists the systems' columns, which name them.
        true_file : path or list of paths, optional
            Holds the truth, if `paths` does not.
        id, true_id : str or int, optional
            The column that pairs the rows of both, and its name in `true_file` if that differs.
            "doc,epoch" names several. Without one, or with False, rows are paired by position.
        input_format, delimiter, header, skip_rows, encoding : optional
            Found from the content unless given.
        escape : str, optional
            What stands before a quote inside a quoted field, if that is not a second quote.
        sheet : str, optional
            The name of a workbook's sheet. It is needed if several hold data.
        records : str, optional
            In a JSON document, the dotted path of the list of records, or of an object that holds
            them under their ids.
        sentence : str or int, optional
            For spans in a table with a token in each row, the column that names its sentence.
        confidence_in : str, int or False, optional
            For probabilities, the column of predicted labels whose confidence the scores are.
        where : dict, optional
            Keep only the rows whose column holds this value, or one of a list of values.
        progress : bool
            Draw a progress bar on standard error.
        **options
            The constructor's. `sample_weight`, `frequency`, `groups` and `slices` name
            columns, and `slices` may list several.

        Examples
        --------
        >>> import hitmiss as hm, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "results.csv")
        ...     _ = path.write_text("label,new,old\\ncat,cat,dog\\ndog,cat,dog\\n")
        ...     hm.ConfusionMatrix.from_files(path, pred="new").score("accuracy")
        ...     hm.Comparison.from_files(path, pred=["new", "old"]).systems
        0.5
        ('new', 'old')
        """
        columns = Columns(true, pred, id, true_id, where, sentence, confidence_in)
        dialect = Dialect(
            input_format, delimiter, header, skip_rows, encoding, escape, sheet, records
        )
        task = cls._take_task(options)
        read = reader(task, cls._compares, (paths, true_file), columns, dialect, options)
        return cls._holding(*read(progress, task.validate))

    @property
    def n_rows(self) -> int:
        """How many rows were counted. With ``missing="drop"``, a compared system may have fewer."""
        return self._rows.n_rows

    @property
    def n_skipped(self) -> int:
        """How many rows ``ignore_true=`` or ``missing=`` left out, for every system."""
        return self._rows.n_skipped

    def _check_mean_over(self, scoring: Scoring) -> None:
        """Refuse a name but that of the single slice column. The core knows those of several."""
        over, known = scoring.given.get("mean_over"), self._reading.columns.get("slices")
        if over not in (None, "groups", "slices", known) and not Breakdown(self._state).columns:
            fault = f"{option('mean_over')} is {over!r}, which is no slice column"
            raise InputError(fault, "give 'groups' or 'slices'")

    def by_slice(self, column: str | None = None) -> dict[Any, Self]:
        """Return the rows of each value of ``slices=``, counted apart.

        Parameters
        ----------
        column : str, optional
            One of several slice columns. Without it, their combinations are the keys, as tuples.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> cm = ConfusionMatrix([0, 1, 1], [0, 1, 0], slices=["en", "en", "ko"])
        >>> {name: part.score("accuracy") for name, part in cm.by_slice().items()}
        {'en': 1.0, 'ko': 0.0}
        """
        slices = Breakdown(self._state)
        is_named = column is not None and str(column) in slices.columns
        parts = slices.by(str(column)) if is_named else slices.by_all()
        if not parts and self._view.n_rows + self._view.n_skipped:
            raise InputError("these rows have no slices", f"count them with {option('slices')}")
        known: Sequence[str | None] = slices.columns or [self._reading.columns.get("slices")]
        if parts and column is not None and str(column) not in known:
            remedy = f"choose from {', '.join(map(repr, known))}"
            raise InputError(
                f"no slice column is called {column!r}",
                remedy if slices.columns else "there is only one, so call by_slice() with no name",
            )
        return {value: self._holding(state) for value, state in parts.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the counts and options to a file that ``hitmiss.load`` reads.

        Parameters
        ----------
        path : path
            An existing file is replaced only once the new one is whole.

        Examples
        --------
        >>> import hitmiss as hm, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     hm.ConfusionMatrix([0, 1], [0, 0]).save(f"{folder}/tally.hm")
        """
        write_atomically(path, self.__getstate__())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        shared = self._reading.columns.items() & other._reading.columns.items()
        columns = {keyword: name for keyword, name in shared if keyword == "slices"}
        return self._holding(self._state, Reading(columns).beside(self._reading)).__iadd__(other)

    def __iadd__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        if other._task is not self._task:
            tasks = " and ".join(option("task", each._task.name) for each in (self, other))
            raise InputError(f"rows counted with {tasks} do not add up", "count both for one task")
        self._absorb(other._state)
        self._reading = self._reading.beside(other._reading)
        return self

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Counted) and other._compares == self._compares):
            return NotImplemented
        return other._task is self._task and bool(self._state.equals(other._state))

    def __getstate__(self) -> bytes:
        content: bytes = self._state.to_bytes()
        column = self._reading.columns.get("slices")
        return content if column is None else _native.with_slice_column(content, column)

    def __setstate__(self, state: bytes) -> None:
        self._start(*loaded(state))


def loaded(content: bytes) -> tuple[State, Reading]:
    """What a saved file or a pickle holds."""
    state, column = _native.load_state(content)
    return state, Reading({} if column is None else {"slices": column})


def reader(
    task: Task,
    several: bool,
    files: tuple[Paths | Mapping[str, Paths], Paths | None],
    columns: Columns,
    dialect: Dialect,
    options: dict[str, Any],
) -> partial[tuple[State, Reading]]:
    """Check the arguments of ``from_files``, and bind `read_sources` to them."""
    from hitmiss._inputs.files import read_sources
    from hitmiss._inputs.request import Request

    (paths, true_file), extras = files, Extras.taken_from(options)
    task.check_truth(true=columns.true, true_file=true_file)
    if columns.true_id is not None and true_file is None:
        raise InputError(
            f"{option('true_id')} names a column of {option('true_file')}",
            f"give that too, or use {option('id')}",
        )
    columns = columns._replace(pred=task.take_pred(columns.pred, options))
    blank, sources = task.blank(options, from_file=True), [paths]
    if several and isinstance(paths, Mapping):
        blank, sources = blank.naming(system_names(paths, "paths")), [*paths.values()]
        several = False
    elif several:
        blank = blank.naming([])
    request = Request.checked(columns, extras, dialect, several, task.pred_keyword)
    return partial(read_sources, blank, sources, true_file, request)


def column_names(columns: Iterable[Any]) -> list[str]:
    """The name of each Series or frame of one column, and empty text for anything else."""
    return [
        own[0] if len(own) == 1 and isinstance(own[0], str) else "" for own in map(_names, columns)
    ]


def _names(values: Any) -> Any:
    # The type is asked, since a Series has the items of its index as attributes.
    listed = (key for key in ("column_names", "columns") if hasattr(type(values), key))
    return next((getattr(values, key) for key in listed), [getattr(values, "name", "")])


def system_names(systems: Any, argument: str) -> list[str]:
    """The keys of the dict that an argument must be."""
    if not hasattr(systems, "items") or not len(systems.keys()):
        remedy = 'give one such as {"new": ..., "old": ...}'
        raise InputError(f"{argument} must be a dict with an entry for each system", remedy)
    for name in systems:
        if not isinstance(name, str):
            raise InputError(f"{argument} has the key {name!r}", "name each system with a str")
    return list(systems)
