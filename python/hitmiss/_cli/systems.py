"""Names the systems of `hitmiss compare` after their paths."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import click

from hitmiss._inputs.sources.paths import filled_shards

_EXTENSIONS = re.compile(r"(?<=.)(\.[a-z][a-z0-9]*)??(\.gz|\.zst)?$", re.IGNORECASE)
_OUTER_WILDCARDS = re.compile(r"^[*?]+[-_.]*|[-_.]*[*?]+$")


def split_name(argument: str) -> tuple[str | None, str]:
    """Read `[NAME=]PATH`. A path that exists is never split, for folders are named like lr=0.1."""
    name, _, path = argument.partition("=")
    has_folder = bool(os.path.dirname(name))
    if not name or not path or _exists(argument) or (has_folder and not _exists(path)):
        return None, argument
    return name, path


def _exists(path: str) -> bool:
    path = os.path.expanduser(path)
    return os.path.exists(path) or any(glob.iglob(path, recursive=True))


def name_systems(given: Sequence[tuple[str | None, str]]) -> dict[str, str]:
    """Each system's name and path. A name not given is the shortest part that no other path has."""
    unnamed = [path for name, path in given if name is None]
    short = {
        path: _shortest(path, [other for other in unnamed if other != path]) for path in unnamed
    }
    uses = Counter(name or short[path] for name, path in given)
    systems: dict[str, str] = {}
    for name, path in given:
        name = name or (short[path] if uses[short[path]] == 1 else path)
        if name in systems:
            raise click.UsageError(f"two systems are named {name!r}; name each, as in NAME=PATH")
        systems[name] = path
    return systems


def name_runs(
    given: Sequence[tuple[str | None, str]],
) -> tuple[list[tuple[str | None, str]], dict[str, list[str]]]:
    """Each file as a named system, and the names of each recipe's runs."""
    files: list[tuple[str | None, str]] = []
    recipes: dict[str, list[str]] = {}
    for recipe, pattern in name_systems(given).items():
        paths = [shard.path for shard in filled_shards(pattern, None)]
        if None in paths:
            raise click.UsageError("--runs needs a file for each run; standard input is none")
        runs = name_systems([(None, str(path)) for path in paths])
        recipes[recipe] = [f"{recipe}/{run}" for run in runs]
        files += zip(recipes[recipe], runs.values(), strict=True)
    return files, recipes


def _shortest(path: str, others: Sequence[str]) -> str:
    own = _parts(path)
    taken = {run for other in others for run in _runs(_parts(other))}
    return next((run for run in _runs(own) if run not in taken), "/".join(own) or path)


def _parts(path: str) -> list[str]:
    """The folders and the file's name, without its extension or wildcards."""
    if path == "-":
        return ["stdin"]
    pure = PurePath(path)
    parts = [part for part in pure.parts if part not in (pure.anchor, os.pardir)]
    if parts and not os.path.isdir(path):
        parts[-1] = _EXTENSIONS.sub("", parts[-1], count=1)
    return [bare for part in parts if (bare := _OUTER_WILDCARDS.sub("", part))]


def _runs(parts: Sequence[str]) -> Iterator[str]:
    """Every stretch of neighbouring parts: the shortest first, and of those the last."""
    for length in range(1, len(parts) + 1):
        for start in reversed(range(len(parts) - length + 1)):
            yield "/".join(parts[start : start + length])
