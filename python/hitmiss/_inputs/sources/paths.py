"""Finds the files that paths, globs and folders stand for."""

import errno
import functools
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from hitmiss._errors import InputError, Message, option, warn_of
from hitmiss._inputs.options import Dialect
from hitmiss._inputs.sources.folders import Search, partitions, refuse_stale
from hitmiss._inputs.sources.options import check_format
from hitmiss._inputs.sources.shard import Shard, shown

#: The folder below which partitions count, unless a single file was named, and the files.
_Found = tuple[str | None, list[str] | list[None]]


def find_shards(paths: Any, input_format: str | None = None) -> list[Shard]:
    """The shards of one table. A list keeps its order; a glob or folder is sorted naturally."""
    return _find(paths, input_format)[0]


def filled_shards(paths: Any, input_format: str | None) -> list[Shard]:
    """The shards of one table that are not empty. It fails if a file of data may be left out."""
    if isinstance(paths, Shard):
        return [paths]
    shards, left_out = _find(paths, input_format)
    for doubt in (message for message in left_out if message.kind != "warning"):
        raise InputError(doubt)
    refuse_stale([shard.path for shard in shards if shard.path])
    filled = [shard for shard in shards if shard.size != 0]
    empty = [f"{s.name} is empty, and was left out" for s in shards if filled and s.size == 0]
    warn_of([*left_out, *empty])
    return filled or shards


def refuse_streams(tables: Iterable[Any], reader: str) -> None:
    for paths in (own for own in tables if not isinstance(own, Shard | None)):
        for shard in (shard for shard in find_shards(paths) if shard.size is None):
            raise InputError(f"{reader} reads {shard.name} twice", "save it to a file first")


def _find(paths: Any, input_format: str | None) -> tuple[list[Shard], list[Message]]:
    check_format(input_format)
    if hasattr(paths, "columns"):
        remedy = "write it to a file first, or give its columns to the task's class"
        raise InputError(f"paths must name files, but is a {type(paths).__name__}", remedy)
    is_list = isinstance(paths, Iterable) and not isinstance(paths, str | bytes | Mapping)
    entries = [_text(entry) for entry in (paths if is_list else [paths])]
    if not entries:
        raise InputError("the list of paths is empty", "give at least one file")
    if not isinstance(paths, list | tuple):
        # A set, or what Path.glob yields, is in no order that anyone meant.
        entries.sort(key=_natural)
    searches = [_SEARCH.get()(entry, input_format) for entry in entries]
    files = _with_partitions([found for found, _ in searches])
    doubts = {path: doubt for _, left_out in searches for path, doubt in left_out.items()}
    shards: dict[object, Shard] = {}
    resolve = functools.cache(os.path.realpath)
    for path, columns in files:
        identity, size = (None, None) if path is None else _inspect(path, resolve)
        shard = Shard(path, size, input_format, columns)
        if (first := shards.setdefault(identity, shard)) is not shard:
            also = "" if first.name == shard.name else f" (also as {first.name})"
            raise InputError(
                f"{shard.name} is listed twice{also}, so its rows would count twice", "list it once"
            )
    listed = {os.path.abspath(entry) for entry in entries}
    listed |= {os.path.abspath(path) for path, _ in files if path and doubts}
    left_out = [path for path in doubts if os.path.abspath(path) not in listed]
    return list(shards.values()), [doubts[path] for path in sorted(left_out, key=_natural)]


def _with_partitions(found: list[_Found]) -> list[tuple[str | None, list[tuple[str, str]]]]:
    """Each file with its partition columns. One that only other files have is missing."""
    # A shell expands a glob into files, whose first wildcard was where their folders part.
    singles = [os.path.abspath(file) for root, (file, *_) in found if root is None and file]
    common = os.path.dirname(os.path.commonprefix(singles))
    files = [
        (file, partitions(file, common if root is None else root) if file and "=" in file else {})
        for root, files in found
        for file in files
    ]
    keys = dict.fromkeys(key for _, own in files for key in own)
    return [(file, [(key, own.get(key, "")) for key in keys]) for file, own in files]


def _text(entry: Any) -> str:
    if not isinstance(entry, str | bytes | os.PathLike):
        raise InputError(
            f"paths must be a file, a glob, a folder or a list of them, not {type(entry).__name__}"
        )
    path = os.fsdecode(entry)
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a path", "give the name of a file")
    return path


def _inspect(path: str, resolve: Callable[[str], str]) -> tuple[object, int | None]:
    """What tells the file from others, and its size unless it is a stream."""
    status = os.stat(path)
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    # Not the inode: caches link shards of equal content to one file.
    folder, name = os.path.split(path)
    return os.path.normcase(os.path.join(resolve(folder), name)), size


def _search(entry: str, input_format: str | None) -> tuple[_Found, Mapping[str, Message]]:
    """What one entry stands for, and why each other file that it met was left out."""
    search = Search(input_format)
    return _expand(entry, search), search.left_out


_SEARCH: ContextVar[Callable[[str, str | None], tuple[_Found, Mapping[str, Message]]]]
_SEARCH = ContextVar("search", default=_search)


@contextmanager
def resolved_once() -> Iterator[None]:
    """Within this, a folder or glob is searched once, so that each step sees the same files."""
    token = _SEARCH.set(functools.cache(_SEARCH.get()))
    try:
        yield
    finally:
        _SEARCH.reset(token)


def _expand(entry: str, search: Search) -> _Found:
    if entry == "-":
        return None, [None]
    if not os.path.lexists(entry):
        entry = os.path.expanduser(entry)
    if os.path.isdir(entry):
        root, found = os.path.dirname(os.path.abspath(entry)), search.folder(entry)
        problem = "the folder holds no data files"
    elif os.path.lexists(entry):
        return None, [entry]
    elif re.match(r"\w\w+://", entry):
        raise InputError(f"{shown(entry)} is not a local file", "download it, or pipe it to '-'")
    elif wildcard := re.search(r"[*?[]", entry):
        root = os.path.dirname(entry[: wildcard.start()])
        found = search.matches(entry, root)
        problem = "no file has this name or matches this pattern"
    else:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), entry)
    if not found:
        if search.left_out:
            raise InputError(next(iter(search.left_out.values())).at(f"{shown(entry)}: {problem}"))
        raise InputError(f"{shown(entry)}: {problem}", "check the path")
    return root, sorted(found, key=_natural)


def _natural(path: str) -> tuple[list[str | int], str]:
    """A key by which part-2 comes before part-10."""
    pieces = re.split(r"([0-9]{1,255})", path)
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], path


def check_applied(dialect: Dialect, shards: Sequence[Shard]) -> None:
    """Refuse an option that is for a format which none of the files has."""
    for keyword, kind in (("sheet", "xlsx"), ("records", "json")):
        if getattr(dialect, keyword) is not None and not any(s.may_hold(kind) for s in shards):
            raise InputError(f"{option(keyword)} is for .{kind} files", "leave it out")
