"""What could mislead the reader of a comparison of labels, each with the option that helps."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

from hitmiss._errors import option
from hitmiss._render.spelling import some
from hitmiss._report.leaderboard import Design, Systems
from hitmiss._report.notes import FEW_ROWS, per_system
from hitmiss._stats.classes import label_rows
from hitmiss._tasks.labels.notes import LabelFacts, few_rows, label_notes

_ROW_METRICS = ("accuracy", "error_rate")


def comparison_notes(design: Design, field: Systems, parts: Mapping[Any, Systems]) -> Iterator[str]:
    """Give the notes that apply, those that most often mean a wrong verdict first."""
    systems = {
        name: LabelFacts(rows, field.scoring_of(name, design.scoring))
        for name, rows in field.systems.items()
    }
    by_class = any(name not in _ROW_METRICS for name in design.names)
    if by_class:
        yield from _different_classes(systems)
    yield from per_system({name: label_notes(each) for name, each in systems.items()})
    if by_class:
        yield from _few_rows(systems, parts)


def _different_classes(systems: Mapping[str, LabelFacts]) -> Iterator[str]:
    def classes(each: LabelFacts) -> set[Any]:
        occurs = (each.true_rows + each.predicted_rows)[: each.n_classes] > 0
        return set(compress(each.labels, (each.averaged & (occurs | each.keeps_absent)).tolist()))

    averaged = list(map(classes, systems.values()))
    odd = sorted(set.union(*averaged) - set.intersection(*averaged), key=str)
    if odd:
        yield (
            "The systems are averaged over different classes: only some have "
            f"{some(odd, len(odd), 'class', capital=False)}; {option('unknown', 'wrong')}, or "
            f"{option('labels')} with {option('zero_division', 0)}, gives them the same."
        )


def _few_rows(systems: Mapping[str, LabelFacts], parts: Mapping[Any, Systems]) -> Iterator[str]:
    risk = "so the tests' error rate is not assured"
    found = {name: list(few_rows(each, risk)) for name, each in systems.items()}
    yield from per_system(found)
    if any(found.values()):
        return
    thin = [value for value, part in parts.items() if _has_thin_class(part)]
    if thin:
        yield (
            f"In {some(thin, len(thin), 'slice', capital=False)} a class has under "
            f"{FEW_ROWS} rows, {risk} there; {option('label_map')} merges classes."
        )


def _has_thin_class(part: Systems) -> bool:
    true_rows = (label_rows(each.view)[0] for each in part.systems.values())
    return any(((rows > 0) & (rows < FEW_ROWS)).any() for rows in true_rows)
