"""Flags that subcommands share. Each has the name of the keyword that it sets."""

import math
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click
from click.core import ParameterSource

from hitmiss import HitmissWarning
from hitmiss._cli import exports, tasks
from hitmiss._cli.wording import flag
from hitmiss._inputs.sources.options import FORMATS
from hitmiss._render.figures import MOST_DIGITS
from hitmiss._tasks.registry import take_task, task_named

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_REPORT_KEYWORDS = (
    *tasks.SCORING,
    *tasks.REPORTING,
    *("intervals", "confidence", "n_resamples", "stratify", "seed", "title"),
    *("sort_by", "baseline", "correction", "method", "alternative", "unpaired"),
)


def split_keywords(flags: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Sort the flags that were given into keywords for counting and keywords for the report."""
    source = click.get_current_context().get_parameter_source
    counting = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if source(name) is not ParameterSource.DEFAULT
    }
    if counting.keys() & tasks.PREDS:
        task = take_task(counting)
        counting["task"] = task.name
        if (pred := task.take_pred(counting.get("pred"), counting)) is not None:
            counting["pred"] = pred
    for name in ("pred", "slices"):
        if isinstance(columns := counting.get(name), list) and len(columns) == 1:
            counting[name] = columns[0]
    for name in ("id", "confidence_in"):
        if counting.pop(f"no_{name}", False):
            if name in counting:
                raise click.UsageError(
                    f"{flag(name, off=True)} says there is none; leave out {flag(name)}"
                )
            counting[name] = False
    scoring = {name: counting.pop(name) for name in _REPORT_KEYWORDS if name in counting}
    if "task" in counting:
        # One column of scores cannot be counted without knowing its class.
        needed = task_named(counting["task"]).keywords
        counting |= {name: value for name, value in scoring.items() if name in needed}
    return counting, scoring


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _conditions(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> Any:
    wanted: dict[str, list[str]] = {}
    for text in typed:
        name, equals, value = text.partition("=")
        if not name or not equals:
            raise click.BadParameter(f"{text!r} is not COL=VALUE, such as split=test")
        wanted.setdefault(name, []).append(value)
    return wanted or None


def _output(_: click.Context, __: click.Parameter, typed: str | None) -> str | None:
    return None if typed == "-" else typed


def _remember(ctx: click.Context, parameter: click.Parameter, wanted: bool | None) -> None:
    ctx.meta[f"hitmiss.{parameter.name}"] = wanted


@contextmanager
def strictness() -> Iterator[None]:
    """With --strict, a warning inside the block is an error."""
    with warnings.catch_warnings():
        if click.get_current_context().meta["hitmiss.strict"]:
            warnings.simplefilter("error", HitmissWarning)
        yield


def shows_progress(*, prints_rows: bool = False) -> bool:
    """What --progress says. Without it, only a terminal gets a bar."""
    wanted: bool | None = click.get_current_context().meta["hitmiss.progress"]
    # Rows on the terminal would tear the bar.
    would_tear = prints_rows and sys.stdout.isatty()
    return sys.stderr.isatty() and not would_tear if wanted is None else wanted


def paths_argument(metavar: str) -> Decorator:
    return click.argument("paths", nargs=-1, required=True, metavar=metavar)


def preds_option(text: str) -> Decorator:
    return column("--pred", text, multiple=True)


def column(name: str, text: str, *, multiple: bool = False) -> Decorator:
    return click.option(name, multiple=multiple, metavar="COL", help=text)


true_option = column("--true", "Column of true labels: a name, a.path in JSON, or a position.")
text_option = column("--text", "Column of documents: a name, a.path in JSON, or a position.")
keep_option = column("--keep", "Copy this column too; '*' for all. Repeatable.", multiple=True)

format_options = together(
    click.option(
        "--input-format",
        type=click.Choice(FORMATS),
        help="What the files hold (default: found from each).",
    ),
    click.option(
        "--delimiter",
        metavar="TEXT",
        help="What separates the cells, such as ';' or tab (default: found from the content).",
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--skip-rows", type=int, metavar="N", help="Lines to skip above the table."),
    click.option("--encoding", metavar="NAME", help="Such as cp1252 (default UTF-8 or UTF-16)."),
    click.option(
        "--escape",
        metavar="SIGN",
        help="What stands before a quote in a quoted cell, such as '\\'.",
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, if several hold data."),
    click.option("--records", metavar="PATH", help="Where in a JSON document the rows are."),
    click.option(
        "--where",
        multiple=True,
        metavar="COL=VALUE",
        callback=_conditions,
        help="Keep the rows with this value. Repeat it for other values, or for more columns.",
    ),
    click.option(
        "--strict",
        is_flag=True,
        expose_value=False,
        callback=_remember,
        help="Make any warning about the input an error.",
    ),
    click.option(
        "--progress/--no-progress",
        default=None,
        expose_value=False,
        callback=_remember,
        help="Show a progress bar during a long read (default: on a terminal).",
    ),
)

reading_options = together(
    click.option("--true-file", metavar="PATH", help="Read the truth from here."),
    column("--id", "Column, or COL,COL, that pairs the rows of files."),
    click.option("--no-id", is_flag=True, help="Pair the rows of files by position."),
    column("--true-id", "That column in --true-file, if it differs."),
    column("--sentence", "Column that names each token's sentence."),
    column("--confidence-in", "Column of the labels whose confidence a score is."),
    click.option("--no-confidence-in", is_flag=True, help="The score is the positive class's."),
    format_options,
)

counting_options = together(
    column("--sample-weight", "Column of row weights."),
    column("--frequency", "Column of how many rows each stands for."),
    column("--groups", "Column that names each row's independent unit."),
    column("--slices", "Column to break the scores down by. Repeatable.", multiple=True),
    *tasks.click_options(tasks.COUNTING),
)

scoring_options = together(*tasks.click_options(tasks.SCORING))
pos_label_option = together(*tasks.click_options({"pos_label": tasks.SCORING["pos_label"]}))
reporting_options = together(*tasks.click_options(tasks.REPORTING))
plotting_options = together(*tasks.click_options(tasks.PLOTTING))

resampling_options = together(
    click.option(
        "--intervals/--no-intervals",
        default=True,
        help="Give each score a confidence interval (the default).",
    ),
    click.option(
        "--confidence", type=float, metavar="X", help="The intervals' level (default 0.95)."
    ),
    click.option(
        "--n-resamples",
        type=int,
        metavar="N",
        help="Replicates to draw (default 10,000, or fewer if that would take long).",
    ),
    click.option("--stratify", is_flag=True, help="Resample within each true class."),
    click.option("--seed", type=int, metavar="N", help="Fixes the resampling (default 0)."),
)


def metric_option(text: str) -> Decorator:
    return click.option("--metric", "metrics", multiple=True, metavar="NAME", help=text)


def output_option(text: str) -> Decorator:
    path = click.Path(dir_okay=False, readable=False, allow_dash=True)
    return click.option("-o", "--output", type=path, callback=_output, help=text)


def save_option(what: str) -> Decorator:
    def refuse_pipe(_: click.Context, __: click.Parameter, typed: str) -> str:
        if typed == "-":
            raise click.UsageError(
                f"a saved {what} is read only from a file; give -o a file's name"
            )
        return typed

    path, text = click.Path(dir_okay=False, readable=False), f"Where to save the {what}."
    return click.option("-o", "--output", required=True, type=path, callback=refuse_pipe, help=text)


output_options = together(
    click.option(
        "--format",
        "output_format",
        type=click.Choice(exports.FORMATS),
        help="How to write the report (default: by the suffix of -o, else text).",
    ),
    output_option("Write the report to this file."),
    click.option("--title", metavar="TEXT", help="The report's title (default: its files)."),
    click.option(
        "--digits",
        type=click.IntRange(0, MOST_DIGITS),
        metavar="N",
        help="Decimals of the scores in tables (default 4, or 2 with --percent). JSON keeps all.",
    ),
    click.option("--percent", is_flag=True, help="Write the scores in tables as percentages."),
    *exports.OPTIONS,
)
