"""All that the commands take from the library's objects beyond the public interface.

Each is something that only a command needs, and so does not earn a public name.
"""

from collections.abc import Callable, Sequence
from typing import Any

import hitmiss as hm
from hitmiss._cli.exports import Export
from hitmiss._inputs.options import Reading
from hitmiss._inputs.sources.progress import passes_line
from hitmiss._report.gates import Outcome
from hitmiss._report.options import Gates
from hitmiss._tasks.compared import Compared
from hitmiss._tasks.counted import Counted
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.task import Task


def reading(tally: Counted) -> Reading:
    """The columns that ``from_files`` read, and what it had to say."""
    return tally._reading


def task_of(tally: Counted) -> Task:
    return tally._task


def data(
    report: hm.Report, reword: Callable[[str], str], table: str | None = None
) -> dict[str, Any]:
    """What ``to_dict`` gives, with the notes and warnings reworded."""
    return report._data(reword, table)


def written(report: hm.Report, export: Export, reword: Callable[[str], str]) -> str:
    """A report whose notes are reworded before the format escapes them."""
    return report._written(export.form, export.digits, export.percent, reword, export.choices)


def gated_report(source: Evaluation | Compared, gates: Gates, **options: Any) -> hm.Report:
    """What ``report`` gives, with the outcome of each gate."""
    source._gates = gates
    return source.report(**options)


def view_of(tally: Counted) -> Any:
    return tally._view


def add_examples(report: hm.Report, examples: list[dict[str, Any]]) -> None:
    report._add_examples(examples)


def outcomes(report: hm.Report) -> Sequence[Outcome]:
    return [Outcome(*fields) for fields in report._document.facts["outcomes"]]


def name_classes(naive_bayes: Any, names: Sequence[Any]) -> None:
    """Name the classes 0, 1 and so on of a model."""
    fit = naive_bayes._fit
    naive_bayes._fit = naive_bayes._holding(fit.learned.renamed(names), fit.forms)


def fit_in_view(logistic: Any, docs: Any, y: Any, sample_weight: Any, show: bool) -> None:
    """What ``fit`` does, with its pass and the time elapsed on standard error if `show` is set."""
    with passes_line(show) as passes:
        logistic._train(docs, y, sample_weight, passes)


def log_prob_and_tokens(unigram: Any, documents: list[str]) -> tuple[list[float], int, int]:
    """The rows to write, how many tokens they have, and how many of those are unknown."""
    scores, n_tokens = unigram._score_all(documents)
    return scores.ravel().tolist(), n_tokens, unigram._count_unknown(documents)[0]


def add_pictures(report: hm.Report, tally: Any, files: tuple[Any, Any], count: int) -> None:
    """Draw the worst images in the page."""
    from hitmiss._tasks.labels.images import pictures

    facts = report._document.facts
    worst = facts["groups"]()
    names = [own["group"] for own in worst if own.get("system") == worst[0].get("system")][:count]
    facts["pictures"] = pictures(tally._state, tally._reading, files, names, facts["positive"])
