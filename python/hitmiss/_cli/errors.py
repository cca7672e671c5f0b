"""`hitmiss errors`."""

from typing import Any, BinaryIO

import click

from hitmiss._cli import inputs, options, tasks
from hitmiss._cli.console import rows_stream, say, say_columns, say_notes
from hitmiss._cli.repeats import Command
from hitmiss._cli.systems import name_systems, split_name
from hitmiss._render.spelling import counted, harmless
from hitmiss._tasks.listing import CHANGES, Search, lister
from hitmiss._tasks.registry import take_task


@click.command(cls=Command, short_help="List the wrong rows, or those on which two systems differ.")
@options.paths_argument("[NAME=]PATH...")
@options.true_option
@options.preds_option("Column of predictions. With one PATH, give it twice for two systems.")
@click.option("--confusion", metavar="TRUE=PRED", help="Only the rows behind this cell.")
@click.option(
    "--only",
    type=click.Choice(CHANGES),
    help="Only the rows that the first system alone, the second alone, or neither got right.",
)
@options.keep_option
@click.option(
    "--limit",
    type=int,
    metavar="N",
    help="At most N rows: of probabilities and values the worst, and otherwise the first.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["csv", "jsonl"]),
    help="How to write the rows (default: by the suffix of -o, else csv).",
)
@options.output_option("Write the rows to this file.")
@options.reading_options
@options.pos_label_option
@options.counting_options
def errors(
    paths: tuple[str, ...],
    confusion: str | None,
    only: str | None,
    keep: tuple[str, ...],
    limit: int | None,
    output_format: str | None,
    output: str | None,
    **flags: Any,
) -> None:
    """List one system's mistakes, or the rows on which two systems differ.

    Paths and columns are given as to `hitmiss compare`. A change is that of the first system
    against the second.

    \b
    Examples:
      hitmiss errors preds.jsonl --confusion cat=dog --keep text
      hitmiss errors new.csv old.csv --only broken --keep text -o broken.csv
      hitmiss errors results.csv --pred new --pred old --keep '*' --format jsonl
      hitmiss errors preds.csv --task probabilities --limit 50
    """
    counting, scoring = options.split_keywords(flags)
    counting |= scoring
    sources = listed_sources(paths, output, counting)
    form = output_format or ("jsonl" if str(output).endswith((".jsonl", ".ndjson")) else "csv")
    counting["progress"] = options.shows_progress(prints_rows=output is None)
    run = lister(sources, Search.checked(confusion, only, keep, limit), form == "jsonl", counting)
    with rows_stream(output) as stream:
        with options.strictness():
            n_rows, reading = run(lambda lines: _write(stream, lines))
        say_columns(reading.columns)
        say_notes(reading.notes)
        if confusion is not None and not n_rows:
            say("note: no row is behind that cell; `hitmiss report` shows how labels are spelled")
    if output is not None:
        say(f"saved {counted(n_rows, 'row')} to {output!r}")


def listed_sources(paths: tuple[str, ...], output: str | None, counting: dict[str, Any]) -> Any:
    """One system's path, or those of two by their names."""
    given = [split_name(argument) for argument in paths]
    inputs.guard_output(output, [path for _, path in given], counting)
    inputs.refuse_saved([path for _, path in given])
    tasks.refuse_other_flags(take_task(dict(counting)))
    if isinstance(counting.get("pred"), list) and len(given) > 1:
        raise click.UsageError("give two paths or two --pred, not both")
    return name_systems(given) if len(given) > 1 or given[0][0] else given[0][1]


def _write(stream: BinaryIO, lines: bytes) -> None:
    if lines and stream.isatty():
        lines = "\n".join(map(harmless, lines.decode().split("\n"))).encode()
    stream.write(lines)
    stream.flush()
