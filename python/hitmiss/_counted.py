"""What a matrix and a comparison share: updating, adding, slicing and saving."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from hitmiss import _native
from hitmiss._errors import InputError, Message, option, warn
from hitmiss._locks import ProcessLocks
from hitmiss._options import Label
from hitmiss._saving import write_atomically
from hitmiss._summable import Summable

# With this many labels or more, nearly one per row suggests a column of ids.
_SUSPICIOUS_LABELS = 1000


class Reading(NamedTuple):
    """How the rows were read, if they came from files."""

    columns: Mapping[str, str] = {}
    """The column that was read for each keyword."""
    where: Mapping[Any, Any] = {}
    warnings: tuple[Message, ...] = ()
    notes: tuple[Message, ...] = ()

    def beside(self, other: Reading) -> Reading:
        """This reading, with what there is to say of more rows."""
        warnings, notes = self.warnings + other.warnings, self.notes + other.notes
        return self._replace(warnings=warnings, notes=notes)


class Counted(Summable):
    """Holds an immutable ledger, which a change replaces only once it has succeeded."""

    _reading: Reading
    _ledger: _native.Ledger
    _viewed: tuple[_native.Ledger, _native.View] | None

    def _start(self, ledger: _native.Ledger, reading: Reading | None = None) -> None:
        self._ledger, self._viewed, self._reading = ledger, None, reading or Reading()
        self._locks = ProcessLocks()

    @classmethod
    def _holding(cls, ledger: _native.Ledger, reading: Reading | None = None) -> Self:
        counted = cls.__new__(cls)
        counted._start(ledger, reading)
        return counted

    @classmethod
    def _read(cls, paths: Any, comparison: bool, /, **options: Any) -> Self:
        from hitmiss._files import count_files

        return cls._holding(*count_files(paths, comparison, **options))

    def _snapshot(self) -> Self:
        copy = self._holding(self._ledger, self._reading)
        copy._viewed = self._viewed
        return copy

    def _absorb(self, ledger: _native.Ledger) -> None:
        with self._locks.own():
            self._ledger = self._ledger.merge(ledger)

    @property
    def _view(self) -> _native.View:
        """The rows as the first system predicted them."""
        ledger, viewed = self._ledger, self._viewed
        if viewed is None or viewed[0] is not ledger:
            viewed = self._viewed = (ledger, ledger.view())
        return viewed[1]

    @property
    def _columns(self) -> Mapping[str, str]:
        return self._reading.columns

    @property
    def _options(self) -> dict[str, Any]:
        return self._ledger.rules()

    @property
    def _gridded(self) -> bool:
        return self._ledger.gridded

    @property
    def _n_groups(self) -> int | None:
        return self._view.n_groups

    @property
    def _weighted(self) -> bool:
        return self._view.weighted

    @property
    def _sliced(self) -> bool:
        return self._view.sliced

    def by_slice(self) -> dict[Label, Self]:
        """Return the rows of each value of ``slices=``, counted apart.

        >>> from hitmiss import ConfusionMatrix
        >>> cm = ConfusionMatrix([0, 1, 1], [0, 1, 0], slices=["en", "en", "ko"])
        >>> {name: part.score("accuracy") for name, part in cm.by_slice().items()}
        {'en': 1.0, 'ko': 0.0}
        """
        parts = {value: self._holding(ledger) for value, ledger in self._ledger.by_slice()}
        if not parts and self._view.n_rows + self._view.n_skipped:
            raise InputError("these rows have no slices", f"count them with {option('slices')}")
        return parts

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
        write_atomically(path, self._ledger.to_bytes())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._holding(
            self._ledger.merge(other._ledger),
            Reading().beside(self._reading).beside(other._reading),
        )

    def __iadd__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        self._absorb(other._ledger)
        self._reading = self._reading.beside(other._reading)
        return self

    def __getstate__(self) -> bytes:
        return self._ledger.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._start(_native.Ledger.from_bytes(state))


def vet(counted: _native.Ledger) -> _native.Ledger:
    """Catch the mistakes that show only once a batch is counted."""
    rows, labels = counted.size
    if labels >= _SUSPICIOUS_LABELS and labels > 0.9 * rows:
        warn(
            f"{rows:,} rows have {labels:,} distinct labels; "
            "check that neither the truth nor the prediction is a column of ids"
        )
    if counted.threshold is not None and labels > 2 and counted.view().n_classes > 2:
        raise InputError(
            f"{option('threshold')} predicts 0 or 1, but the truth has other labels",
            f"name the two classes with {option('labels')}, the positive one last",
        )
    return counted
