"""Finds the files of each image: its truth, and each system's prediction."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from hitmiss._errors import InputError, Message, option
from hitmiss._inputs.masks.formats import SUFFIX, holds_grid
from hitmiss._inputs.sources.paths import find_shards
from hitmiss._inputs.sources.shard import Shard, shown

_WILDCARD = re.compile(r"(\*\*/|\*+|\?|\[!?[^]]+\])")


class Image(NamedTuple):
    name: str
    truth: Shard
    #: None where a system has no prediction.
    preds: list[Shard | None]

    @property
    def partitions(self) -> dict[str, str]:
        shards = filter(None, [*self.preds, self.truth])
        return {key: value for shard in shards for key, value in shard.partitions}


def are_masks(tables: Sequence[Sequence[Shard]], may_be_arrays: bool) -> bool:
    """Whether the files of these systems and of the truth are named or shaped as masks."""
    suffixes = {found[0].lower() for own in tables for s in own if (found := SUFFIX.search(s.name))}
    if suffixes != {".npy"}:
        return bool(suffixes)
    # One file with two axes is more often a table.
    return may_be_arrays and all(holds_grid(own[0], 2 + (len(own) == 1)) for own in tables)


def pair(sources: Sequence[Any], true_file: Any, missing: str) -> tuple[list[Image], list[Message]]:
    """The images, and notes on the files that were left out."""
    notes: list[Message] = []
    entries = [entries_of(paths) for paths in (true_file, *sources)]
    truth, *systems = (_by_name(own, notes) for own in entries)
    if all(len(own) == 1 and os.path.isfile(own[0]) for own in entries):
        systems = [dict(zip(truth, own.values(), strict=True)) for own in systems]
    for own in systems:
        if not own.keys() & truth.keys():
            raise InputError(
                f"no prediction pairs with a true mask: their names are such as "
                f"{next(iter(own))!r} and {next(iter(truth))!r}",
                "give patterns whose last * matches what they share, such as 'out/*_pred.png'",
            )
        spare = [shard for name, shard in own.items() if name not in truth]
        if spare and missing != "drop":
            remedy = f"add it, or leave such files out with {option('missing', 'drop')}"
            raise InputError(f"{spare[0].name} has no true mask", remedy)
        lacking = [shard for name, shard in truth.items() if name not in own]
        if lacking and missing == "error":
            raise InputError(
                f"{lacking[0].name} has no prediction",
                f"add it, or give {option('missing', 'drop')} or {option('missing', 'wrong')}",
            )
        outcome = "left out" if missing == "drop" else "counted as wrong"
        if unpaired := spare + lacking:
            said = f"Unpaired masks were {outcome}: {len(unpaired):,}, such as {unpaired[0].name}"
            notes.append(Message(said, kind="note"))
    images = [Image(name, at, [own.get(name) for own in systems]) for name, at in truth.items()]
    return images, notes


def entries_of(paths: Any) -> list[str]:
    listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return [os.path.expanduser(os.fsdecode(entry)) for entry in listed]


def _by_name(entries: Sequence[str], notes: list[Message]) -> dict[str, Shard]:
    roots = [entry for entry in entries if not os.path.isfile(entry)]
    found: dict[str, Shard] = {}
    shards = find_shards(entries)
    if others := [shard for shard in shards if not SUFFIX.search(shard.name)]:
        if len(others) == len(shards):
            remedy = "give PNG, .npy, TIFF, GIF, BMP or NIfTI files on both sides"
            raise InputError(f"{others[0].name} is not named as a mask", remedy)
        said = f"Files that are no masks were left out: {len(others):,}, such as {others[0].name}"
        notes.append(Message(said, kind="note"))
    for shard in (shard for shard in shards if SUFFIX.search(shard.name)):
        name = shown(SUFFIX.sub("", _name(shard.path or "", roots)).replace(os.sep, "/"))
        if (first := found.setdefault(name, shard)) is not shard:
            raise InputError(
                f"{first.name} and {shard.name} would both be the image {name!r}",
                "give the folder that holds both, or a pattern that matches one",
            )
    return found


def _name(path: str, roots: Sequence[str]) -> str:
    """The path below the folder that was given, or what a pattern's last * matched."""
    for root in roots:
        if os.path.isdir(root):
            if path.startswith(os.path.join(root, "")):
                return os.path.relpath(path, root)
        elif found := re.fullmatch(_expression(root), path.replace(os.sep, "/")):
            *stars, below = found.groups("")
            return "".join(stars[-1:]) + below or os.path.basename(path)
    return os.path.basename(path)


def _expression(pattern: str) -> str:
    """A group for each *, and one for the path below a folder that the pattern matches."""
    meanings = {"**/": "(?:.*/)?", "?": "[^/]"}
    pieces = [
        meanings.get(piece, "([^/]*)" if piece[0] == "*" else "[^/]")
        if at % 2
        else re.escape(piece)
        for at, piece in enumerate(_WILDCARD.split(pattern.replace(os.sep, "/").rstrip("/")))
    ]
    return "".join(pieces) + "(/.*)?"
