"""Finds the files that paths, globs and folders stand for."""

import errno
import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hitmiss._errors import InputError, warn_of
from hitmiss._sources.options import SUFFIXES, check_format
from hitmiss._sources.shard import Shard, shown

_NOT_DATA = (
    r"(?is)\..*|_success|_temporary|_(common_)?metadata|_(committed|started)_.*|__macosx|~\$.*"
    r"|thumbs\.db|desktop\.ini|.*\.(crc|md5|sha\d*|md|rst)"
    r"|(readme|licen[cs]e|copying|notice|checksums?|(md5|sha\d*)sums?)([.-].*)?"
)


def find_shards(paths: Any, input_format: str | None = None) -> list[Shard]:
    """The shards of one table. A list keeps its order; a glob or folder is sorted naturally."""
    check_format(input_format)
    is_list = isinstance(paths, Iterable) and not isinstance(paths, str | bytes | Mapping)
    entries = [_text(entry) for entry in (paths if is_list else [paths])]
    if not entries:
        raise InputError("the list of paths is empty; give at least one file")
    if not isinstance(paths, list | tuple):
        # A set, or what Path.glob yields, is in no order that anyone meant.
        entries.sort(key=_natural)
    shards: dict[object, Shard] = {}
    for path in (path for entry in entries for path in _expand(entry, input_format)):
        identity, size = (None, None) if path is None else _inspect(path)
        shard = Shard(path, size, input_format)
        if (first := shards.setdefault(identity, shard)) is not shard:
            also = "" if first.name == shard.name else f" (also as {first.name})"
            raise InputError(
                f"{shard.name} is listed twice{also}, so its rows would count twice; list it once"
            )
    return list(shards.values())


def filled_shards(paths: Any, input_format: str | None) -> list[Shard]:
    """The shards of one table. A writer with no rows to write may leave an empty one."""
    shards = find_shards(paths, input_format)
    filled = [shard for shard in shards if shard.size != 0]
    if filled:
        warn_of([f"{s.name} is empty, and was left out" for s in shards if s.size == 0])
    return filled or shards


def _text(entry: Any) -> str:
    if not isinstance(entry, str | bytes | os.PathLike):
        raise InputError(
            f"paths must be a file, a glob, a folder or a list of them, not {type(entry).__name__}"
        )
    path = os.fsdecode(entry)
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a path; give the name of a file")
    return path


def _inspect(path: str) -> tuple[object, int | None]:
    """What tells the file from others, and its size unless it is a stream."""
    status = os.stat(path)
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    # Not the inode: caches link shards of equal content to one file.
    folder, name = os.path.split(path)
    return os.path.normcase(os.path.join(os.path.realpath(folder), name)), size


def _expand(entry: str, input_format: str | None) -> list[str] | list[None]:
    if entry == "-":
        return [None]
    if not os.path.lexists(entry):
        entry = os.path.expanduser(entry)
    if os.path.isdir(entry):
        found = _of_format(list(_walk(entry)), input_format)
        problem = "the folder holds no data files"
    elif os.path.lexists(entry):
        return [entry]
    elif re.match(r"\w\w+://", entry):
        raise InputError(f"{shown(entry)} is not a local file; download it, or pipe it to '-'")
    elif any(mark in entry for mark in "*?["):
        found = _matches(entry, input_format)
        problem = "no file has this name or matches this pattern"
    else:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), entry)
    if not found:
        raise InputError(f"{shown(entry)}: {problem}; check the path")
    return sorted(found, key=_natural)


def _matches(pattern: str, input_format: str | None) -> list[str]:
    matches = glob.glob(pattern, recursive=True)
    # A pattern that matches nothing but such names was meant to.
    matches = [path for path in matches if _is_data(os.path.basename(path))] or matches
    inside = [file for path in matches if os.path.isdir(path) for file in _walk(path)]
    files = [path for path in matches if not os.path.isdir(path)]
    return list({*files, *_of_format(inside, input_format)})


def _walk(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if _is_data(entry.name)]
    for entry in entries:
        if entry.is_dir():
            yield from _walk(entry.path, (*above, real))
        else:
            yield entry.path


def _is_data(name: str) -> bool:
    return re.fullmatch(_NOT_DATA, name) is None


def _of_format(paths: list[str], input_format: str | None) -> list[str]:
    """Leaves out the files that are named as another format, if any is named as this one."""
    named = {path: _named_format(path) for path in paths}
    if input_format is None or input_format not in named.values():
        return paths
    return [path for path in paths if named[path] in (input_format, None)]


def _named_format(path: str) -> str | None:
    name = path.lower().removesuffix(".gz").removesuffix(".zst")
    return next((kind for kind, suffixes in SUFFIXES.items() if name.endswith(suffixes)), None)


def _natural(path: str) -> tuple[list[str | int], str]:
    """A key by which part-2 comes before part-10."""
    pieces = re.split(r"([0-9]{1,255})", path)
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], path
