"""One file or stream of a table. The native module calls these methods when it opens one."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from hitmiss._errors import InputError, option
from hitmiss._inputs.sources.options import BINARY_SUFFIXES, named_format

if TYPE_CHECKING:
    from hitmiss._inputs.sources.inspect_log import InspectLog
    from hitmiss._inputs.sources.table import Table


def shown(path: str) -> str:
    """A path as messages show it: valid Unicode, and harmless to a terminal."""
    if path.isprintable():
        return path
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in path)


class Shard:
    is_in_memory = False
    #: The sheet to read, if it is a workbook.
    sheet: str | None = None
    #: In one of Inspect's logs, the grades that the user gives numbers for.
    grades: Collection[Any] = ()

    def __init__(
        self,
        path: str | None,
        size: int | None,
        input_format: str | None,
        partitions: Sequence[tuple[str, str]] = (),
    ) -> None:
        """`path` is None for standard input, and `size` for whatever can be read only once."""
        self.path = path
        self.size = size
        self.name = "standard input" if path is None else shown(path)
        #: The name and value of each column that its folders stand for.
        self.partitions = partitions
        self._format = input_format
        self._file = path or ""

    @property
    def is_log(self) -> bool:
        """Whether it is one of Inspect's logs, which start as a workbook or as JSON does."""
        if self._format is None:
            return self.name.lower().endswith(BINARY_SUFFIXES["inspect"])
        return self._format == "inspect"

    def absolute(self) -> Shard:
        """The same file under the same name, for a worker that may be in another folder."""
        shard = Shard(os.path.abspath(self._file), self.size, self._format, self.partitions)
        shard.name = self.name
        return shard

    def may_hold(self, kind: str) -> bool:
        """Whether neither its name nor ``input_format=`` says that it has another format."""
        return (self._format or named_format(self.name) or kind) == kind

    @cached_property
    def log(self) -> InspectLog:
        from hitmiss._inputs.sources import inspect_log, table

        if self.size is None:
            raise InputError(f"{self.name} is a stream", "save Inspect's log as a file first")
        with table.reading(self.name, "inspect"):
            return inspect_log.InspectLog(self.name, self._file, self.grades)

    def binary_format(self, found: str | None) -> str | None:
        """The file's format, or None for text. `found` is the one that its first bytes show."""
        if self.is_log:
            return "inspect"
        if found and self._format not in (None, found):
            raise InputError(
                f"{self.name} holds {found!r} data, not {self._format!r}",
                f"leave out {option('input_format')}",
            )
        if found or self._format:
            return found or (self._format if self._format in BINARY_SUFFIXES else None)
        name = self.name.lower()
        return next((kind for kind, ends in BINARY_SUFFIXES.items() if name.endswith(ends)), None)

    def spool(self) -> str:
        """An empty file that stands in for this stream, and lasts as long as the shard."""
        import tempfile

        descriptor, self._file = tempfile.mkstemp(prefix="hitmiss-")
        os.close(descriptor)
        weakref.finalize(self, os.unlink, self._file)
        return self._file

    def table(self, binary_format: str, holds: str) -> Table:
        """`holds` is what the task wants of a row: "values", "sets" or "sentences"."""
        from hitmiss._inputs.sources import ipc, npy, parquet, table

        if binary_format == "inspect":
            return self.log
        kinds: dict[str, Callable[[str, str], Table]] = {
            "parquet": parquet.Parquet,
            "arrow": ipc.Ipc,
            "npy": partial(npy.Npy, holds=holds),
        }
        with table.reading(self.name, binary_format):
            return kinds[binary_format](self.name, self._file)

    def sheet_as_csv(self) -> tuple[bytes, list[tuple[int, str]]]:
        from hitmiss._inputs.sources import table, workbook

        with table.reading(self.name, "xlsx"):
            return workbook.sheet_as_csv(self._file, self.sheet)
