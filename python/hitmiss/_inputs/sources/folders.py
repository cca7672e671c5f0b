"""Tells which of the files in a folder are data, and which columns their folders stand for."""

import functools
import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import Literal
from urllib.parse import unquote

from hitmiss._errors import InputError, Message, option
from hitmiss._inputs.sources.options import named_format
from hitmiss._inputs.sources.shard import shown

#: What writers, editors and systems leave beside data. These are skipped without a word.
_MARKERS = re.compile(
    r"_success|_temporary|_tmp\..*|_(common_|spark_)?metadata|_(committed|started)_.*|__macosx"
    r"|__pycache__|\.(ds_store|git\w*|keep|cache|ipynb_checkpoints|snapshots?)|\.(_|~lock\.).*"
    r"|~\$.*|thumbs\.db|desktop\.ini|\..*\.sw[op]",
    re.IGNORECASE | re.DOTALL,
)
#: The same goes for these files, but not for folders with such names.
_PAPERS = re.compile(
    r".*\.(crc|md5|sha\d*|md|rst)|(checksums?|(md5|sha\d*)sums?)(\.txt|\.asc|\.sig)?"
    r"|(readme|licen[cs]e(-mit|-apache|-bsd)?|copying(\.lesser)?|notice)(\.txt|\.html|\.pdf)?",
    re.IGNORECASE | re.DOTALL,
)
#: What Spark and pyarrow skip besides. It could be data, so it is not skipped in silence.
_HIDDEN = re.compile(r"\..*|_[^=]*|.*\._COPYING_", re.DOTALL)
_ICEBERG_VERSION = re.compile(r"(v\d+|\d+-[-\da-f]{36})(\.gz)?\.metadata\.json(\.gz)?")
_MISSING = "__HIVE_DEFAULT_PARTITION__"


class Search:
    """Looks through folders, and remembers what it left out that could be data."""

    def __init__(self, input_format: str | None) -> None:
        self._format = input_format
        self.left_out: dict[str, Message] = {}

    def folder(self, folder: str) -> list[str]:
        _refuse_inside_versioned(folder)
        return self._of_format(list(self._walk(folder)))

    def matches(self, pattern: str, root: str) -> list[str]:
        """The files that a glob matches, or its folders hold. Its wildcards are below `root`."""
        _refuse_inside_versioned(root)
        # A pattern such as `_*.csv` asks for names that are otherwise skipped.
        asked = [part for part in _below(pattern, root) if _skips(part, is_folder=False)]

        @functools.cache
        def keeps(path: str, is_folder: bool) -> bool:
            above, name = os.path.split(path)
            if len(path) <= len(root):
                return True
            if not keeps(above, True):
                return False
            is_asked = any(
                fnmatch(name, part) and _skips(part, False) == _skips(name, False) for part in asked
            )
            if not (is_asked or name in ("", os.curdir, os.pardir) or self._keeps(path, is_folder)):
                return False
            if is_folder:
                _refuse_versioned(path)
            return True

        matches = {path: os.path.isdir(path) for path in glob.glob(pattern, recursive=True)}
        kept = [path for path, is_folder in matches.items() if keeps(path, is_folder)]
        inside = [file for path in kept if matches[path] for file in self._walk(path)]
        return list({*(path for path in kept if not matches[path]), *self._of_format(inside)})

    def _walk(self, folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in above:
            return
        _refuse_versioned(folder)
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if self._keeps(entry.path, entry.is_dir())]
        for entry in entries:
            if entry.is_dir():
                yield from self._walk(entry.path, (*above, real))
            else:
                yield entry.path

    def _keeps(self, path: str, is_folder: bool) -> bool:
        skips = _skips(os.path.basename(path), is_folder)
        if skips == "stated":
            fault = f"{shown(path)} is named as hidden or unfinished"
            # Editors and tools keep their own files under a dot.
            if os.path.basename(path).startswith(".") and named_format(path) is None:
                self.left_out[path] = Message(f"{fault}, and was left out", kind="warning")
            else:
                self.left_out[path] = Message(
                    fault,
                    "if it is data, rename it or list it too. If not, move it, or give a pattern "
                    "that leaves it out, such as '[!_.]*.csv'",
                )
        return not skips

    def _of_format(self, paths: list[str]) -> list[str]:
        """Leaves out the files that are named as another format, if any is named as this one."""
        named = {path: named_format(path) for path in paths}
        if self._format is None or self._format not in named.values():
            return paths
        others = {path for path in paths if named[path] not in (self._format, None)}
        for path in others:
            self.left_out[path] = Message(
                f"{shown(path)} was left out, as it is not named as {self._format!r}",
                f"if it is data, leave out {option('input_format')}",
                "warning",
            )
        return [path for path in paths if path not in others]


def refuse_stale(files: Sequence[str]) -> None:
    """Refuse files, however they were named, among which some are deleted or doubled rows."""
    for folder in {os.path.dirname(file) for file in files if named_format(file) == "parquet"}:
        _refuse_inside_versioned(folder)
    arrows = [file for file in files if file.endswith(".arrow")]
    caches = [file for file in arrows if os.path.basename(file).startswith("cache-")]
    if 0 < len(caches) < len(arrows):
        raise InputError(
            f"{shown(caches[0])} is a cache of Hugging Face datasets, which repeats rows",
            "give only the data, as 'data-*.arrow' does, or only the cache",
        )


def partitions(path: str, root: str) -> dict[str, str]:
    """The columns that the folders between `root` and a file stand for, as Hive names them."""
    parts = (part.partition("=") for part in _below(path, root)[:-1])
    return {
        _unescaped(key): "" if value == _MISSING else _unescaped(value)
        for key, equals, value in parts
        if key and equals
    }


def _unescaped(text: str) -> str:
    # Bytes that are not UTF-8 stay apart, as escapes.
    return unquote(os.fsencode(text).decode(errors="backslashreplace"), errors="backslashreplace")


def _below(path: str, root: str) -> list[str]:
    return os.path.relpath(path, root or os.curdir).split(os.sep)


def _skips(name: str, is_folder: bool) -> Literal["quiet", "stated"] | None:
    if _MARKERS.fullmatch(name) or (not is_folder and _PAPERS.fullmatch(name)):
        return "quiet"
    return "stated" if _HIDDEN.fullmatch(name) else None


def _refuse_inside_versioned(folder: str) -> None:
    """A partition, or Iceberg's folder `data`, holds deleted files as its table does."""
    _refuse_versioned(folder or os.curdir)
    above, name = os.path.split(os.path.abspath(folder))
    if "=" in name or name == "data":
        _refuse_inside_versioned(above)


def _refuse_versioned(folder: str) -> None:
    metadata = os.path.join(folder, "metadata")
    if os.path.isdir(os.path.join(folder, "_delta_log")):
        kind = "a Delta"
    elif os.path.isdir(os.path.join(folder, ".hoodie")):
        kind = "a Hudi"
    elif os.path.isdir(metadata) and any(map(_ICEBERG_VERSION.fullmatch, os.listdir(metadata))):
        kind = "an Iceberg"
    else:
        return
    raise InputError(
        f"{shown(folder)} is {kind} table, which keeps the files of deleted rows",
        "load it with its own library, or export it as plain Parquet",
    )
