"""What every subcommand shares: results on stdout, one-line messages on stderr, the exit status."""

import errno
import io
import json
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, NoReturn, TextIO

import click

import hitmiss as hm
from hitmiss._base.saving import draft_guard, replacing, write_atomically
from hitmiss._cli.exports import Export
from hitmiss._cli.internals import data, outcomes, written
from hitmiss._cli.signals import removed_if_killed
from hitmiss._cli.wording import with_flags
from hitmiss._errors import Message, marked
from hitmiss._inputs.sources.documents import Layout
from hitmiss._inputs.sources.paths import resolved_once
from hitmiss._render.spelling import harmless

_GATE_TRIPPED = 1
_BAD_INPUT = 2
_INCONCLUSIVE = 3
_INTERRUPTED = 130


class Group(click.Group):
    """Runs a subcommand so that no warning, bad input or unusable stream shows a traceback."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        _replace_closed_streams()
        _buffer_raw_streams()
        guard = draft_guard.set(removed_if_killed)
        try:
            # A glob is one table, so click must not expand it as it would on Windows.
            with resolved_once():
                return super().main(*arguments, windows_expand_args=False, **options)
        except OSError:
            # click could not write its message about bad usage.
            sys.exit(_BAD_INPUT)
        finally:
            draft_guard.reset(guard)
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError), _until_closed(stream):
                    stream.flush()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # --help and --version are written here.
        with self._explaining(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with self._explaining(ctx):
            return super().invoke(ctx)

    @contextmanager
    def _explaining(self, ctx: click.Context) -> Iterator[None]:
        """Left to click or Python, each failure would exit with 1, the status of a tripped gate."""

        def tell(kind: str, message: object) -> None:
            command = self.commands.get(ctx.invoked_subcommand or "", self)
            say(f"{kind}: {with_flags(marked(message), command)}")

        def fail(message: object) -> NoReturn:
            tell("error", message)
            ctx.exit(_BAD_INPUT)

        with warnings.catch_warnings():
            warnings.simplefilter("default", hm.HitmissWarning)
            warnings.showwarning = lambda message, *_, **__: tell("warning", message)
            try:
                yield
            except (hm.InputError, hm.HitmissWarning) as error:
                fail(error)
            except MemoryError as error:
                fail(str(error) or "there is not enough memory")
            except OSError as error:
                if _reader_has_gone(error):
                    ctx.exit()
                place = f"{error.filename!r}: " if error.filename else ""
                fail(place + os.strerror(error.errno) if error.errno else error)
            except KeyboardInterrupt:
                ctx.exit(_INTERRUPTED)


def _replace_closed_streams() -> None:
    """Fill the descriptor of each closed stream, or the next file to be opened would take it."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            # Write-only, so that reading a closed standard input is still an error.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115


def _buffer_raw_streams() -> None:
    """Under PYTHONUNBUFFERED a stream drops the rest of a short write, which a buffer retries."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is getattr(sys, f"__{name}__") and isinstance(stream.buffer, io.RawIOBase):
            coding = {"encoding": stream.encoding, "errors": stream.errors}
            # A buffering of 1 flushes each line.
            setattr(sys, name, open(stream.fileno(), "w", 1, closefd=False, **coding))  # noqa: SIM115


def say(message: str) -> None:
    """Write one line on standard error. If it cannot be written, the work goes on."""
    with suppress(OSError):
        _write(sys.stderr, harmless(message))


def say_columns(columns: Mapping[str, Any]) -> None:
    """Say which columns were read, since some may have been found unaided."""
    if columns:
        say("columns: " + ", ".join(f"{role} {name!r}" for role, name in columns.items()))


def say_layout(layout: Layout) -> None:
    """Say how the documents were found, since it may have been unaided."""
    if layout.width == 1 and not layout.has_header:
        say("columns: none, so each whole row is a document")
    else:
        say_columns({part: name for part, name in layout.columns if part != "keep"})


def say_notes(notes: Iterable[Message]) -> None:
    for note in notes:
        say(f"note: {with_flags(note.marked, click.get_current_context().command)}")


def enforce(report: hm.Report) -> None:
    """Say why each gate tripped, and exit with 1 if any did, or 3 if all of those could be luck."""
    failures = [outcome for outcome in outcomes(report) if not outcome.passed]
    for failure in failures:
        verdict = "inconclusive" if failure.inconclusive else "failed"
        for finding in failure.findings:
            say(f"{verdict}: {failure.gate}: {finding}")
    if failures:
        is_open = all(failure.inconclusive for failure in failures)
        click.get_current_context().exit(_INCONCLUSIVE if is_open else _GATE_TRIPPED)


def show(report: hm.Report, export: Export) -> None:
    """Write a report to a file or on standard output, with flags in its notes."""
    reword = partial(with_flags, command=click.get_current_context().command)
    if export.form == "json":
        # Escaped to ASCII, it is the same JSON whatever the encoding of the terminal or pipe.
        text = json.dumps(data(report, reword), indent=2, allow_nan=False)
    elif export.form == "csv":
        from hitmiss._report.tables import as_csv, columns

        table = next(iter(export.choices.tables or ()), None)
        text = as_csv(columns(data(report, reword, table), table))
    else:
        text = written(report, export, reword)
    if export.path is None:
        _write(sys.stdout, text)
        return
    try:
        write_atomically(export.path, f"{text}\n".encode(errors="backslashreplace"))
    except OSError as error:
        # The gates are still to be checked.
        if not _reader_has_gone(error):
            raise


def _write(stream: TextIO, text: str) -> None:
    with _until_closed(stream):
        print(text, file=stream, flush=True)


@contextmanager
def rows_stream(output: str | None) -> Iterator[BinaryIO]:
    """Where a command writes its rows: a file that is replaced once whole, or standard output."""
    if output is None:
        with _until_closed(sys.stdout):
            yield sys.stdout.buffer
    else:
        with replacing(output) as stream:
            yield stream


@contextmanager
def _until_closed(stream: TextIO) -> Iterator[None]:
    """Leave the block quietly once nobody reads `stream`."""
    try:
        yield
    except OSError as error:
        # Python flushes again on exit, and would complain of what is still in the buffer.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # Windows calls a write to a closed pipe an invalid argument.
        if not (_reader_has_gone(error) or (os.name == "nt" and error.errno == errno.EINVAL)):
            raise


def _reader_has_gone(error: OSError) -> bool:
    """Whether a reader of standard output, such as `head`, has seen enough: that is no failure."""
    return isinstance(error, BrokenPipeError) and error.filename in (None, "/dev/stdout")
