"""Replaces a file only once its new content is whole."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import BinaryIO

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")

draft_guard: ContextVar[Callable[[str], AbstractContextManager[object]]] = ContextVar(
    "draft_guard", default=nullcontext
)
"""Entered with a draft's path for as long as it may exist. Only the command sets one."""


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` if the block ends without an error."""
    name = os.fsdecode(path)
    try:
        old = os.stat(name)
    except FileNotFoundError:
        if not os.path.basename(name):
            raise
        old = None
    if old is not None:
        if not stat.S_ISREG(old.st_mode) or name.startswith(_DESCRIPTORS):
            # A pipe or a device cannot be replaced, nor a file that the shell holds open for us.
            with _blaming(name), open(name, "ab") as stream:
                yield stream
            return
        # Renaming asks only the folder's permission, and would replace a read-only file.
        os.close(os.open(name, os.O_WRONLY))
    target = os.path.realpath(name)
    draft = os.path.join(os.path.dirname(target), f".hitmiss-{os.urandom(8).hex()}.tmp")
    with draft_guard.get()(draft), _blaming(name, draft):
        try:
            with open(draft, "xb") as stream:
                if old is not None:
                    _inherit(draft, old)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, target)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise


@contextmanager
def _blaming(name: str, draft: str | None = None) -> Iterator[None]:
    """Put the user's name for the file in an error that names its draft, or no file."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (draft, None):
            raise OSError(error.errno, error.strerror, name) from None
        raise


def _inherit(draft: str, old: os.stat_result) -> None:
    """Give the draft the old file's permissions, and its group and owner where that is allowed."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    os.chmod(draft, stat.S_IMODE(old.st_mode))


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
