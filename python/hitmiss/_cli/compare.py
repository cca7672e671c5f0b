"""`hitmiss compare`."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

import hitmiss as hm
from hitmiss._cli import examples, exports, gates, inputs, options, plot, tasks
from hitmiss._cli.console import enforce, show
from hitmiss._cli.internals import gated_report
from hitmiss._cli.repeats import Command
from hitmiss._cli.systems import name_runs, name_systems, split_name
from hitmiss._cli.wording import flag
from hitmiss._tasks.compared import Compared, SeparateSets
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.probabilities.task import CURVES
from hitmiss._tasks.registry import DEFAULT, task_named


@click.command(cls=Command, short_help="Test whether one system's predictions beat another's.")
@options.paths_argument("[NAME=]PATH...")
@options.true_option
@options.preds_option("Column of predictions. With one PATH, give it once for each system.")
@options.reading_options
@options.output_options
@plot.option("Draw the systems' scores")
@click.option(
    "--curve",
    type=click.Choice(CURVES),
    help="With --task probabilities, --plot draws this curve for each system instead.",
)
@options.metric_option(
    "A metric to compare on (default: the task's main ones); the first ranks. Repeatable."
)
@click.option("--sort-by", metavar="METRIC", help="Rank the systems by this metric instead.")
@click.option(
    "--runs",
    is_flag=True,
    help="Each PATH is a recipe, and each of its files is a training run, not a shard.",
)
@click.option("--baseline", metavar="NAME", help="Test each system against this one only.")
@click.option(
    "--method",
    type=click.Choice(tasks.TEST_METHODS),
    help="The test (default auto, which the report names); mcnemar is for accuracy alone.",
)
@click.option(
    "--alternative",
    type=click.Choice(["two-sided", "greater", "less"]),
    help="With greater, ask only whether a system scores higher than a later one or the baseline.",
)
@click.option(
    "--correction",
    type=click.Choice(["holm", "none"]),
    help="How p-values allow for the number of tests (default holm).",
)
@click.option("--unpaired", is_flag=True, help="The systems were scored on different rows.")
@examples.flags
@options.scoring_options
@options.resampling_options
@gates.max_drop_option
@gates.non_inferior_option
@gates.level_options("a system but the baseline")
@options.counting_options
def compare(
    paths: tuple[str, ...],
    metrics: tuple[str, ...],
    picture: str | None,
    curve: str | None,
    runs: bool,
    **flags: Any,
) -> None:
    """Compare systems: one for each PATH, or one for each --pred of a single PATH.

    A PATH is a file, a folder, a quoted glob, a saved tally, or - for standard input. Without
    NAME=, a system is named by the shortest part of its path that tells it apart.

    \b
    Examples:
      hitmiss compare runs/*/test.jsonl
      hitmiss compare new=a.txt old=b.txt --true-file answers.txt
      hitmiss compare --runs new='runs/new/*.csv' old='runs/old/*.csv'
      hitmiss compare 2024.csv 2025.csv --unpaired
      hitmiss compare results.csv --true label --pred new --pred old
      hitmiss compare results.csv --pred new --pred old --groups document --slices language
      hitmiss compare results.csv --pred new --pred old --baseline old --max-drop f1_macro=0.01
    """
    # Refuses a wrong flag before the rows are counted.
    export = exports.Export.take(flags)
    limits = gates.take_gates(flags)
    given = [split_name(argument) for argument in paths]
    files = [path for _, path in given]
    wanted = examples.Examples.take(flags, files)
    counting, reporting = options.split_keywords(flags)
    inputs.guard_output(export.path, files, counting)
    plot.guard(picture, export.path, files, counting)
    if curve and (picture is None or flags["unpaired"]):
        raise click.UsageError("--curve draws paired systems; add --plot FILE, without --unpaired")
    if runs:
        given, reporting["runs"] = name_runs(given)
    systems = _count(given, counting, flags["unpaired"])
    result = gated_report(systems, limits, metrics=metrics or None, **reporting)
    if wanted.n_rows:
        one_table = isinstance(counting.get("pred"), list)
        sources = [path for _, path in given] if one_table else name_systems(given)
        wanted.add_to_comparison(result, systems, sources, counting)
    draw = plot.of_curves(systems, {"curve": curve}, reporting) if curve else result.plot
    plot.save(picture, draw)
    show(result, export)
    enforce(result)


def _count(
    given: Sequence[tuple[str | None, str]], counting: Mapping[str, Any], unpaired: bool
) -> Compared:
    """A comparison if the systems share their rows, else each system's own tally."""
    paths = [path for _, path in given]
    saved = [files[0] for files in map(inputs.saved_in, paths) if files]
    columns = isinstance(counting.get("pred"), list)
    if columns and len(paths) - len(saved) > 1:
        raise click.UsageError(
            "give several paths or several --pred, not both; "
            "if the files are shards, give their folder or a glob in quotes"
        )
    if columns or (saved and isinstance(inputs.load_tally(saved[0]), hm.Comparison)):
        if any(name for name, _ in given):
            raise click.UsageError("these systems are named after their columns; leave out NAME=")
        total = inputs.add_up(paths, counting)
        if not isinstance(total, hm.Comparison):
            raise hm.InputError(f"{saved[0]!r} is a saved comparison; give it without other files")
        return total
    if len(paths) < 2:
        pred = flag(task_named(counting.get("task", DEFAULT.name)).pred_keyword)
        fault = f"name two systems or more: a path for each, or {pred} A {pred} B"
        is_pattern = "*" in str(counting.get("pred"))
        raise click.UsageError(fault + "; a pattern stands for one system's columns" * is_pattern)
    sources = name_systems(given)
    if unpaired:
        own = _own_options(list(sources), counting)
        return SeparateSets({name: _one_system(path, own[name]) for name, path in sources.items()})
    if saved:
        raise hm.InputError(
            f"{saved[0]!r} is one system's tally, whose rows cannot be paired with another's; "
            "add --unpaired, or save the systems together with `hitmiss count --pred A --pred B`"
        )
    paired: hm.Comparison = inputs.count_and_tell(sources, counting, several=True)
    return paired


def _own_options(names: Sequence[str], counting: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The options of each system, where these are counted apart."""
    thresholds = counting.get("threshold")
    if not isinstance(thresholds, dict):
        return dict.fromkeys(names, counting)
    if thresholds.keys() != set(names):
        if counting.get("task") == "multilabel":
            # Its thresholds are named after labels.
            return dict.fromkeys(names, counting)
        given, wanted = (", ".join(map(repr, each)) for each in (thresholds, names))
        raise click.UsageError(f"--threshold names {given}; give one for each of {wanted}")
    return {name: {**counting, "threshold": thresholds[name]} for name in names}


def _one_system(path: str, counting: Mapping[str, Any]) -> Evaluation:
    tally = inputs.add_up([path], counting)
    if isinstance(tally, hm.Comparison):
        raise hm.InputError(f"{path!r} is a saved comparison; give it without other systems")
    return tally
