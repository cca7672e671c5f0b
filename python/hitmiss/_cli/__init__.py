"""The `hitmiss` command: one file per subcommand."""

import click

import hitmiss as hm
from hitmiss._cli.compare import compare
from hitmiss._cli.console import Group
from hitmiss._cli.count import count
from hitmiss._cli.errors import errors
from hitmiss._cli.predict import predict
from hitmiss._cli.report import report
from hitmiss._cli.slices import slices
from hitmiss._cli.train import train

__all__ = ["main"]


@click.group(
    "hitmiss",
    cls=Group,
    commands=[report, compare, errors, slices, count, train, predict],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(hm.__version__, message="hitmiss %(version)s")
def main() -> None:
    """Score a classifier's predictions, compare several classifiers, or train a baseline.

    \b
    Examples:
      hitmiss report results.csv
      hitmiss report predictions.txt --true-file answers.txt
      hitmiss compare new.jsonl old.jsonl
      hitmiss errors new.jsonl old.jsonl --only broken --keep text
      hitmiss count shards/ -o tally.hm
      hitmiss train train.csv -o model.hm
      hitmiss predict model.hm test.csv | hitmiss report -
    """
