"""A frame in memory, read as if it were a file."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from hitmiss._base.extras import require
from hitmiss._errors import InputError
from hitmiss._inputs.sources.arrow import ArrowTable
from hitmiss._inputs.sources.shard import Shard
from hitmiss._inputs.sources.table import PEEKED, Batch

_BATCH_ROWS = 1 << 16


class FrameShard(Shard):
    is_in_memory = True

    def __init__(self, frame: Any) -> None:
        super().__init__("the frame", 1, "arrow")
        pa = require("pyarrow", "parquet")
        if hasattr(frame, "iloc"):
            # pyarrow warns of pandas' names of mixed types.
            frame = frame.rename(columns=str)
        try:
            self.rows = _Frame(self.name, pa.table(frame))
        except (pa.ArrowException, TypeError, ValueError) as error:
            remedy = "give each column values of one type, or leave it out"
            raise InputError(f"the frame cannot be read ({error})", remedy) from None


class _Frame(ArrowTable):
    format = "arrow"

    def __init__(self, name: str, table: Any) -> None:
        self._table = table
        super().__init__(name, table.schema)

    def count_rows(self) -> int:
        return len(self._table)

    def head(self, column: int) -> Any:
        return self._table.slice(0, PEEKED) if len(self._table) else None

    def stored_batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        for rows in self._table.to_batches(_BATCH_ROWS):
            yield Batch(len(rows), 0.0, partial(self.convert, rows, wanted))
