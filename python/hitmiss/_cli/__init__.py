"""The `hitmiss` command: one file per subcommand."""

import click

import hitmiss as hm
from hitmiss._cli.compare import compare
from hitmiss._cli.console import Group
from hitmiss._cli.count import count
from hitmiss._cli.report import report

__all__ = ["main"]


@click.group(
    "hitmiss",
    cls=Group,
    commands=[report, compare, count],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(hm.__version__, message="hitmiss %(version)s")
def main() -> None:
    """Score a classifier's predictions, or compare several classifiers.

    \b
    Examples:
      hitmiss report results.csv
      hitmiss report predictions.txt --true-file answers.txt
      hitmiss compare new.jsonl old.jsonl
      hitmiss count shards/ -o tally.hm
    """
