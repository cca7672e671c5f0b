"""The notes that any task's report may have, each with the option that helps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitmiss._errors import Message, option
from hitmiss._native import View
from hitmiss._render.spelling import MOST_NAMED, counted, quoted, some
from hitmiss._report.leaderboard import Design, Systems
from hitmiss._stats.rows import Rows

_MOST_SYSTEM_NOTES = 6
#: A class with fewer true rows or entities than this has no steady score.
FEW_ROWS = 5
#: Spelling is checked label by label, so only for this many.
MOST_SPELLINGS = 10_000


def some_of(labels: Sequence[Any], chosen: NDArray[np.bool_], noun: str, verbs: str) -> str:
    """Name the chosen labels and add a verb, given as `is/are`."""
    found = np.flatnonzero(chosen)
    first = [labels[i] for i in found[:MOST_NAMED]]
    return f"{some(first, len(found), noun)} {verbs.split('/')[len(found) > 1]}"


def lookalikes(labels: Sequence[Any]) -> Iterator[str]:
    if not any(isinstance(label, str) for label in labels):
        return
    for difference, example, pairs in View.lookalikes(labels):
        a, b = (quoted(labels[position]) for position in example)
        more = f" (and {counted(pairs - 1, 'more pair')})" if pairs > 1 else ""
        remedy = option("fold_case", True) if difference == "case" else option("label_map")
        yield f"Labels {a} and {b}{more} differ in {difference}; {remedy} merges them."


def per_system(found: Mapping[str, Iterable[str]]) -> Iterator[str]:
    """Give each note once, and name the systems that it is about unless that is all of them."""
    owners: dict[str, list[str]] = {}
    for name, own in found.items():
        for note in own:
            owners.setdefault(note, []).append(name)
    yield from (note for note, names in owners.items() if len(names) == len(found))
    particular = [(note, names) for note, names in owners.items() if len(names) < len(found)]
    for note, names in particular[:_MOST_SYSTEM_NOTES]:
        yield f"{some(names, len(names), 'system')}: {note}"
    if left := len(particular[_MOST_SYSTEM_NOTES:]):
        yield f"The systems' own reports have {counted(left, 'more note')}."


def unit_notes(rows: Rows, dependence: Message | None, has_intervals: bool) -> Iterator[str]:
    """Why there are no intervals, or why they span the whole range."""
    if dependence is not None:
        yield f"There are no intervals or tests, since {dependence.marked}."
    elif has_intervals and (rows.view.n_groups or rows.n_rows) == 1:
        unit = "row" if rows.view.n_groups is None else "group"
        yield f"One {unit} does not show how {unit}s vary, so each interval is the whole range."


def too_few_resamples(design: Design, n_systems: int, n_slices: int) -> Iterator[str]:
    drawn, needed = design.plan.n_resamples, design.resamples_needed(n_systems, n_slices)
    if drawn < needed:
        yield (
            f"With {counted(drawn, 'resample')}, even a large difference may not come out "
            f"significant; {option('n_resamples', needed)} is enough."
        )


def _skipping_rules(rows: Rows) -> str:
    rules = rows.state.rules()
    causes = [option("ignore_true")] if "ignore_true" in rules else []
    causes += [option("missing", rules["missing"])] if "missing" in rules else []
    return " or ".join(causes)


def skipped(rows: Rows) -> Iterator[str]:
    if rows.n_skipped:
        verb = "was" if rows.n_skipped == 1 else "were"
        yield f"{counted(rows.n_skipped, 'row')} {verb} skipped by {_skipping_rules(rows)}."


def comparison_caveats(design: Design, field: Systems) -> Iterator[str]:
    """The notes that end the report of a comparison."""
    systems = field.systems
    if any(r.n_skipped and r.state.rules().get("missing") == "drop" for r in systems.values()):
        causes = _skipping_rules(next(iter(systems.values())))
        lost = ", ".join(f"{rows.n_skipped:,} for {quoted(name)}" for name, rows in systems.items())
        shared = "" if design.unpaired else " A test uses the rows that both its systems predicted,"
        if shared and len(systems) == 2 and not design.runs:
            shared += " and so do the scores."
        elif shared:
            shared += " and the ranking follows those differences, not each system's own score."
        yield f"Rows lost to {causes}: {lost}.{shared}"
    else:
        yield from per_system({name: skipped(rows) for name, rows in systems.items()})
    if design.unpaired and field.shared is not None:
        yield (
            "The systems share their rows, so a paired test can usually detect smaller "
            f"differences; leave out {option('unpaired', True)}."
        )
    if not design.runs:
        yield (
            "A test covers the choice of test rows, not the luck of a training run; "
            f"to cover that too, train with several seeds and give {option('runs')}."
        )
    elif lone := [name for name, runs in design.runs.items() if len(runs) == 1]:
        yield f"{some(lone, len(lone), 'system')}: one run does not show the luck of training."
