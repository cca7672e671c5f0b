"""Shows how much of the files has been read, or how far a fit has come."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from hitmiss import _native
from hitmiss._inputs.sources.shard import Shard

if TYPE_CHECKING:
    from rich.progress import ProgressColumn

# Called only once there is something to draw, since rich is slow to import.
_Columns = Callable[[], Sequence["ProgressColumn"]]

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def progress_bar(shards: Sequence[Shard], show: bool) -> AbstractContextManager[_native.Progress]:
    """A counter of the bytes read."""
    sizes = [shard.size for shard in shards if shard.size is not None] if show else []
    total = sum(sizes) if len(sizes) == len(shards) else None

    def columns() -> list[ProgressColumn]:
        from rich import progress

        clock = progress.TimeElapsedColumn if total is None else progress.TimeRemainingColumn
        kinds = progress.BarColumn, progress.DownloadColumn, progress.TransferSpeedColumn, clock
        return [kind() for kind in kinds]

    return _shown(show, columns, total)


def passes_line(show: bool) -> AbstractContextManager[_native.Progress]:
    """A counter of the passes that a fit has begun. How many it needs is not known in advance."""
    started = time.monotonic()

    def columns() -> list[ProgressColumn]:
        from rich import progress

        class Pass(progress.ProgressColumn):
            def render(self, task: progress.Task) -> str:
                stage = f"pass {task.completed:,}" if task.completed else "counting tokens"
                elapsed = timedelta(seconds=int(time.monotonic() - started))
                return f"fitting: {stage}, {elapsed} elapsed"

        return [progress.SpinnerColumn("line"), Pass()]

    return _shown(show, columns, None)


@contextmanager
def _shown(show: bool, columns: _Columns, total: int | None) -> Iterator[_native.Progress]:
    """A counter, drawn on standard error if `show` is set and the work takes a while."""
    counter = _native.Progress()
    if not show:
        yield counter
        return
    finished = threading.Event()
    painter = threading.Thread(target=_draw, args=(counter, columns, total, finished), daemon=True)
    # The work needs no bar, so it goes on when the system has no thread to spare.
    with suppress(RuntimeError):
        painter.start()
    try:
        yield counter
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()


def _draw(
    counter: _native.Progress, columns: _Columns, total: int | None, finished: threading.Event
) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich import console, progress

    class Console(console.Console):
        def on_broken_pipe(self) -> None:
            # rich would send standard output, and so the result, to the null device.
            self.quiet = True

    bar = progress.Progress(
        *columns(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=total, completed=counter.count)
    with suppress(OSError), bar:
        while not finished.wait(_REDRAW_SECONDS):
            bar.update(task, completed=counter.count, refresh=True)
