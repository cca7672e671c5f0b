"""What could mislead the reader of a comparison, each with the option that helps."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

from hitmiss._errors import option
from hitmiss._report import notes
from hitmiss._report.spelling import counted, quoted
from hitmiss._report.standings import Design, Field
from hitmiss._report.summary import Summary, summarise

_MOST_SYSTEM_NOTES = 6
_ROW_METRICS = ("accuracy", "error_rate")


def comparison_notes(design: Design, field: Field, parts: Mapping[Any, Field]) -> list[str]:
    """Return the notes that apply, those that most often mean a wrong verdict first."""
    summaries = {
        name: summarise(cm, [], field.options_of(name, design.options))
        for name, cm in field.matrices.items()
    }
    return [
        *_different_classes(design, summaries),
        *_per_system({name: notes.label_notes(each) for name, each in summaries.items()}),
        *_few_rows(design, summaries, parts),
        *_too_few_resamples(design, len(summaries), len(parts)),
        *notes.ungrouped_grid(next(iter(summaries.values()))),
        *_skipped(design, summaries),
        *_needlessly_unpaired(design, field),
        "A test covers the choice of test rows, not the luck of a training run; "
        "to see that, compare runs with different training seeds.",
    ]


def _per_system(found: Mapping[str, list[str]]) -> Iterator[str]:
    """Give each note once, and name the systems that it is about unless that is all of them."""
    owners: dict[str, list[str]] = {}
    for name, own in found.items():
        for note in own:
            owners.setdefault(note, []).append(name)
    yield from (note for note, names in owners.items() if len(names) == len(found))
    particular = [(note, names) for note, names in owners.items() if len(names) < len(found)]
    for note, names in particular[:_MOST_SYSTEM_NOTES]:
        yield f"{notes.some(names, len(names), 'system')}: {note}"
    if left := len(particular[_MOST_SYSTEM_NOTES:]):
        yield f"The systems' own reports have {counted(left, 'more note')}."


def _by_class(design: Design) -> bool:
    return any(name not in _ROW_METRICS for name in design.names)


def _different_classes(design: Design, summaries: Mapping[str, Summary]) -> Iterator[str]:
    averaged = [set(compress(each.labels, each.averaged.tolist())) for each in summaries.values()]
    odd = sorted(set.union(*averaged) - set.intersection(*averaged), key=str)
    if odd and _by_class(design):
        yield (
            "The systems are averaged over different classes: only some have "
            f"{notes.some(odd, len(odd), 'class', capital=False)}; {option('labels')} or "
            f"{option('unknown', 'wrong')} gives them the same."
        )


def _few_rows(
    design: Design, summaries: Mapping[str, Summary], parts: Mapping[Any, Field]
) -> Iterator[str]:
    if not _by_class(design):
        return
    risk = "so the tests' error rate is not assured"
    found = {name: list(notes.few_rows(each, risk)) for name, each in summaries.items()}
    yield from _per_system(found)
    if any(found.values()):
        return
    thin = [value for value, part in parts.items() if _has_thin_class(part)]
    if thin:
        yield (
            f"In {notes.some(thin, len(thin), 'slice', capital=False)} a class has under "
            f"{notes.FEW_ROWS} rows, {risk} there; {option('label_map')} merges classes."
        )


def _has_thin_class(part: Field) -> bool:
    true_rows = (cm._class_rows()[0] for cm in part.matrices.values())
    return any(((rows > 0) & (rows < notes.FEW_ROWS)).any() for rows in true_rows)


def _too_few_resamples(design: Design, n_systems: int, n_slices: int) -> Iterator[str]:
    drawn, needed = design.plan["n_resamples"], design.resamples_needed(n_systems, n_slices)
    if drawn < needed:
        yield (
            f"With {counted(drawn, 'resample')}, even a large difference may not come out "
            f"significant; {option('n_resamples', needed)} is enough."
        )


def _skipped(design: Design, summaries: Mapping[str, Summary]) -> Iterator[str]:
    if not any(
        each.rules.get("missing") == "drop" and each.n_skipped for each in summaries.values()
    ):
        yield from _per_system({name: list(notes.skipped(s)) for name, s in summaries.items()})
        return
    causes = notes.skipping_rules(next(iter(summaries.values())))
    lost = ", ".join(f"{each.n_skipped:,} for {quoted(name)}" for name, each in summaries.items())
    shared = "" if design.unpaired else " A test uses the rows that both its systems predicted."
    yield f"Rows lost to {causes}: {lost}.{shared}"


def _needlessly_unpaired(design: Design, field: Field) -> Iterator[str]:
    if design.unpaired and field.shared is not None:
        yield (
            "The systems share their rows, so a paired test can usually detect smaller "
            f"differences; leave out {option('unpaired', True)}."
        )
