"""Turns the paths on a command line into tallies: files are counted, saved tallies are added."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, TypeAlias, cast

import click

import hitmiss as hm
from hitmiss._cli.console import say, say_columns, say_notes
from hitmiss._cli.internals import reading, task_of
from hitmiss._cli.options import shows_progress, strictness
from hitmiss._cli.tasks import refuse_other_flags
from hitmiss._cli.wording import flag
from hitmiss._errors import placed
from hitmiss._inputs.sources.paths import find_shards
from hitmiss._native import MAGIC
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.registry import class_for, take_task

Tally: TypeAlias = Evaluation | hm.Comparison

STANDARD_INPUT = "-"


def files_in(path: str) -> list[str]:
    """The regular files that a path stands for. A pipe is none: looking at it would consume it."""
    return [shard.path for shard in find_shards(path) if shard.path and shard.size is not None]


def saved_in(path: str) -> list[str]:
    """The saved tallies that a path stands for."""
    files = files_in(path)
    saved = [file for file in files if _is_saved(file)]
    if 0 < len(saved) < len(files):
        raise hm.InputError(
            f"{path!r} holds both rows and a saved tally, {saved[0]!r}, which may count the same "
            "rows; give a pattern that matches one kind"
        )
    return saved


def refuse_saved(paths: Sequence[str]) -> None:
    for file in (file for path in paths for file in saved_in(path)):
        raise hm.InputError(
            f"{file!r} is a saved tally, which keeps no rows", "give the rows' files"
        )


def load_tally(file: str) -> Tally:
    saved = hm.load(file)
    if not isinstance(saved, Tally):
        raise hm.InputError(
            f"{file!r} is a trained model; score the predictions that `hitmiss predict` writes"
        )
    return saved


def _is_saved(file: str) -> bool:
    with open(file, "rb", buffering=0) as stream:
        start = stream.tell()
        found = stream.read(len(MAGIC)) == MAGIC
        # On macOS, /dev/stdin shares its position with the descriptor that it stands for.
        stream.seek(start)
    return found


def guard_output(
    output: str | None, paths: Sequence[str], counting: Mapping[str, Any], flag: str = "-o"
) -> None:
    """Before any work, refuse an output that is also an input or that has no folder to go in."""
    paths = [*paths, counting["true_file"]] if "true_file" in counting else paths
    if paths.count(STANDARD_INPUT) > 1:
        raise click.UsageError("standard input can be read only once; give - for one path")
    if output is not None and not os.path.isdir(os.path.dirname(output) or os.curdir):
        raise hm.InputError(f"the folder of {output!r} does not exist; create it, or change {flag}")
    written = _identity(output or sys.stdout)
    if written is None:
        return
    for path in paths:
        sources = [sys.stdin] if path == STANDARD_INPUT else files_in(path)
        if written in map(_identity, sources):
            place = "standard output" if output is None else f"the output {output!r}"
            raise hm.InputError(f"{place} is also read as {path!r}; write somewhere else")


def _identity(file: str | IO[Any]) -> tuple[int, int] | None:
    """What all the names of one regular file share."""
    with suppress(OSError):
        status = os.stat(file if isinstance(file, str) else file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def count_and_tell(paths: Any, counting: Mapping[str, Any], *, several: bool) -> Any:
    """Count rows with a progress bar on a terminal, and say which columns were read."""
    options: dict[str, Any] = dict(counting, progress=shows_progress())
    refuse_other_flags(task := take_task(options))
    with strictness():
        if several:
            counted: Tally = hm.Comparison.from_files(paths, task=task.name, **options)
        else:
            counted = class_for(task).from_files(paths, **options)
    say_columns(reading(counted).columns)
    say_notes(reading(counted).notes)
    return counted


def add_up(paths: Sequence[str], counting: Mapping[str, Any]) -> Tally:
    """One tally of all these shards: a comparison if there are several columns of predictions."""
    saved = {path: saved_in(path) for path in paths}
    unread = [path for path in paths if not saved[path]]
    files = [file for path in paths for file in saved[path]]
    total: Tally | None = None
    if unread:
        several = isinstance(counting.get("pred"), list)
        total = count_and_tell(unread, counting, several=several)
    elif flags := [flag(key, off=own is False) for key, own in counting.items() if key != "task"]:
        raise hm.InputError(
            f"{files[0]!r} is a saved tally, whose rows are already counted, so {', '.join(flags)} "
            "cannot apply; give such flags to `hitmiss count`"
        )
    if files:
        # This refuses a tally that is listed twice.
        find_shards(files)
    for file in files:
        total = load_tally(file) if total is None else _plus(total, file)
    if unread and files:
        say(f"saved tallies added: {len(files):,}")
    assert total is not None
    task = task_of(total)
    if counting.get("task", task.name) != task.name:
        raise hm.InputError(f"{files[0]!r} was counted with --task {task.name}", "leave out --task")
    refuse_other_flags(task)
    return total


def _plus(total: Tally, file: str) -> Tally:
    part = load_tally(file)
    if task_of(part) is not task_of(total):
        raise hm.InputError(
            f"{file!r} cannot be added to the other paths: it has --task {task_of(part).name}",
            "count them all with the same --task",
        )
    if type(part) is not type(total):
        raise hm.InputError(
            f"{file!r} cannot be added to the other paths: one system's tally and a comparison "
            "do not add up; count them all with the same --pred"
        )
    try:
        return cast(Tally, total + cast(Any, part))
    except hm.InputError as error:
        raise placed(error, f"{file!r} cannot be added to the other paths") from None
