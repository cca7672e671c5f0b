"""Removes a half-written file when the command is told to end."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def removed_if_killed(draft: str) -> Iterator[None]:
    """Inside the block, a signal that would end the process removes `draft` and then does so."""

    def end(number: int, _: object) -> None:
        with suppress(OSError):
            os.unlink(draft)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may set a handler, and a signal that nohup ignores must stay ignored.
    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDINGS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for each in taken:
        signal.signal(each, end)
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
