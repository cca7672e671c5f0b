"""What every subcommand shares: results on stdout, one-line messages on stderr, the exit status."""

import io
import json
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn, TextIO

import click

import hitmiss as hm
from hitmiss._cli.internals import written
from hitmiss._cli.wording import with_flags
from hitmiss._saving import write_atomically

FORMATS = ("text", "json", "markdown", "latex", "html")

_GATE_TRIPPED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130
_SUFFIXES = {"md": "markdown", "tex": "latex", "htm": "html"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Group(click.Group):
    """Runs a subcommand so that neither a warning nor bad input shows a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        def tell(kind: str, message: object) -> None:
            command = self.commands.get(ctx.invoked_subcommand or "", self)
            say(f"{kind}: {with_flags(str(message), command)}")

        def fail(message: object) -> NoReturn:
            tell("error", message)
            ctx.exit(_BAD_INPUT)

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings():
            warnings.simplefilter("default", hm.HitmissWarning)
            warnings.showwarning = lambda message, *_, **__: tell("warning", message)
            try:
                return super().invoke(ctx)
            except hm.InputError as error:
                fail(error)
            except OSError as error:
                place = f"{error.filename!r}: " if error.filename else ""
                fail(place + os.strerror(error.errno) if error.errno else error)
            except KeyboardInterrupt:
                # Left to click, this would exit with 1, the status of a failed check.
                ctx.exit(_INTERRUPTED)


def say(message: str) -> None:
    """Write one line on standard error."""
    _write(sys.stderr, _CONTROL.sub(lambda match: repr(match[0])[1:-1], message))


def say_columns(columns: Mapping[str, Any]) -> None:
    """Say which columns were read, since some may have been found unaided."""
    if columns:
        say("columns: " + ", ".join(f"{role} {name!r}" for role, name in columns.items()))


def enforce(failures: Sequence[str]) -> None:
    """Say why each gate tripped, and exit with 1 if any did."""
    for failure in failures:
        say(f"failed: {failure}")
    if failures:
        click.get_current_context().exit(_GATE_TRIPPED)


def show(
    report: hm.Report,
    output_format: str | None,
    output: str | None,
    digits: int | None,
    percent: bool,
) -> None:
    """Write a report to a file or on standard output, with flags in its notes."""
    suffix = os.path.splitext(output or "")[1].removeprefix(".").lower()
    form = output_format or _SUFFIXES.get(suffix, suffix)
    reword = partial(with_flags, command=click.get_current_context().command)
    if form == "json":
        content = report.to_dict()
        content["notes"] = list(map(reword, content["notes"]))
        # Escaped to ASCII, it is the same JSON whatever the encoding of the terminal or pipe.
        text = json.dumps(content, indent=2, allow_nan=False)
    else:
        text = written(report, form if form in FORMATS else "text", digits, percent, reword)
    if output is None:
        _write(sys.stdout, text)
    else:
        write_atomically(output, f"{text}\n".encode(errors="backslashreplace"))


def _write(stream: TextIO, text: str) -> None:
    with until_closed(stream):
        print(text, file=stream, flush=True)


@contextmanager
def until_closed(stream: TextIO) -> Iterator[None]:
    """Leave the block quietly once nobody reads `stream`."""
    try:
        yield
    except OSError as error:
        # Python flushes again on exit, and would complain of what is still in the buffer.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader such as `head` that has seen enough is not a failure.
        if not isinstance(error, BrokenPipeError):
            raise
