"""Shows how much of the files has been read."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from hitmiss import _native
from hitmiss._inputs.sources.shard import Shard

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(shards: Sequence[Shard], show: bool) -> Iterator[_native.Progress]:
    """A counter of bytes, drawn on standard error if `show` is set and the work takes a while."""
    counter = _native.Progress()
    if not show:
        yield counter
        return
    sizes = [shard.size for shard in shards if shard.size is not None]
    total = sum(sizes) if len(sizes) == len(shards) else None
    finished = threading.Event()
    painter = threading.Thread(target=_draw, args=(counter, total, finished), daemon=True)
    # The work needs no bar, so it goes on when the system has no thread to spare.
    with suppress(RuntimeError):
        painter.start()
    try:
        yield counter
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()


def _draw(counter: _native.Progress, total: int | None, finished: threading.Event) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich import console, progress

    class Console(console.Console):
        def on_broken_pipe(self) -> None:
            # rich would send standard output, and so the result, to the null device.
            self.quiet = True

    bar = progress.Progress(
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeElapsedColumn() if total is None else progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=total, completed=counter.bytes)
    with suppress(OSError), bar:
        while not finished.wait(_REDRAW_SECONDS):
            bar.update(task, completed=counter.bytes, refresh=True)
