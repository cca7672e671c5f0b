"""All that the commands take from the library's objects beyond the public interface.

Each is something that only a command needs, and so does not earn a public name.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import hitmiss as hm


def columns_read(tally: hm.ConfusionMatrix | hm.Comparison) -> Mapping[str, str]:
    """The column that ``from_files`` read for each option."""
    return tally._columns


def written(
    report: hm.Report, form: str, digits: int | None, percent: bool, reword: Callable[[str], str]
) -> str:
    """A report whose notes are reworded before the format escapes them."""
    return report._written(form, digits, percent, reword)


def unpaired_report(systems: Mapping[str, hm.ConfusionMatrix], **options: Any) -> hm.Report:
    """What ``Comparison.report`` gives, for systems that share no rows."""
    from hitmiss._report.build import comparison_report

    return comparison_report(systems, **options)


def name_classes(naive_bayes: Any, names: Sequence[Any]) -> None:
    """Name the classes 0, 1 and so on of a model."""
    fit = naive_bayes._fit
    naive_bayes._fit = naive_bayes._holding(fit.learned.renamed(names), fit.forms)


def likeliest(classifier: Any, documents: list[str]) -> tuple[list[int], list[float]]:
    """The position of each document's likeliest class, and its probability."""
    found: tuple[list[int], list[float]] = classifier._likeliest(documents)
    return found


def log_prob_and_tokens(unigram: Any, documents: list[str]) -> tuple[list[float], int]:
    """One pass gives both the rows to write and what a running perplexity needs."""
    scores, n_tokens = unigram._score_all(documents)
    return scores.ravel().tolist(), n_tokens
