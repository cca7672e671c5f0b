"""Puts a report's figures, notes and layout together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from hitmiss._errors import Message
from hitmiss._inputs.options import Reading
from hitmiss._render.blocks import Sentence
from hitmiss._render.formats import Layouts
from hitmiss._report.comparison_layout import comparison_blocks, legends
from hitmiss._report.gates import drop_gate, gate_blocks, level_gates, margin_gate
from hitmiss._report.layout import IN_PRINT, closing, rows_in_groups, slice_blocks
from hitmiss._report.notes import comparison_caveats, skipped, too_few_resamples, unit_notes
from hitmiss._report.options import Options
from hitmiss._report.page import comparison_page, system_page
from hitmiss._report.paper import comparison_paper, system_paper
from hitmiss._report.ranks import rank_notes, with_ranks
from hitmiss._report.report import Report
from hitmiss._report.signature import signature_line
from hitmiss._report.standings import (
    Design,
    Field,
    Standings,
    methods_of,
    stand,
    with_resamples,
    without_undefined,
)
from hitmiss._report.summaries import Sections, Summary, score_dicts, summarise
from hitmiss._stats.rows import Rows
from hitmiss._stats.slices import column_and_value


class Reported(Protocol):
    """What a report asks of its task. `Task` documents each member."""

    name: str

    def sections(self, rows: Rows, scoring: Any, summary: Summary) -> Sections: ...
    def dependence(self, rows: Rows) -> Message | None: ...
    def comparison_notes(
        self, design: Design, field: Field, parts: Mapping[Any, Field]
    ) -> Iterable[str]: ...


def system_report(task: Reported, rows: Rows, reading: Reading, options: Options) -> Report:
    dependence = task.dependence(rows) if options.intervals else None
    summary = summarise(rows, replace(options, intervals=False) if dependence else options)
    own = task.sections(rows, options.scoring, summary)
    notes = [*own.notes, *unit_notes(rows, dependence, options.intervals), *skipped(rows)]
    notes += [*own.last_notes, *_sentences(reading)]
    is_drawn = any(map(callable, options.metrics))
    method, plan = ("auto", summary.plan.stated(is_drawn)) if summary.plan else ("none", {})
    fields = {**plan, **options.scoring.given}
    signature = signature_line(f"intervals:{method}", fields, rows, reading)
    judged = ({None: rows.n_rows}, {None: summary.scores})
    outcomes = list(level_gates(options.gates, summary.scales, *judged))

    top = [*gate_blocks(outcomes), Sentence(rows_in_groups(rows) + own.size)]
    bottom = closing(notes, signature)
    blocks = [*top, *own.blocks, *slice_blocks(summary, IN_PRINT), *bottom]
    page = partial(system_page, top, own.page or partial(list, own.blocks), summary, bottom)
    content = partial(_system_dict, _heading(task, rows), own, summary, reading)
    layouts, confidence = Layouts(blocks, blocks, page), options.plan.confidence
    paper = system_paper(task.name, rows, reading, options, summary.leading)
    return Report(layouts, content, notes, signature, confidence, reading.warnings, outcomes, paper)


def comparison_report(
    task: Reported, field: Field, parts: Mapping[Any, Field], reading: Reading, design: Design
) -> Report:
    tested = field.systems.values() if design.unpaired or field.shared is None else [field.shared]
    if dependence := next(filter(None, map(task.dependence, tested)), None):
        design = replace(design, intervals=False, is_testable=False)
    design, gates, baseline = with_resamples(design, field, parts), design.gates, design.baseline
    whole, slices = stand(design, field, parts)
    whole, entrants = (
        with_ranks(design, field, whole),
        field._replace(systems=design.entrants(field)),
    )
    sizes = {name: rows.n_rows for name, rows in entrants.systems.items()}
    judged = {name: scores for name, scores in whole.systems.items() if name != baseline}
    outcomes = list(level_gates(gates, design.scales, sizes, judged))
    outcomes += [drop_gate(*gate, design, field, parts) for gate in gates.max_drop.items()]
    outcomes += [margin_gate(*gate, design, field) for gate in gates.non_inferior.items()]
    slices = {
        value: without_undefined(design, parts[value], part) for value, part in slices.items()
    }
    notes = [
        *task.comparison_notes(design, field, parts),
        *rank_notes(design, whole),
        *too_few_resamples(design, len(field.systems), len(parts)),
        *unit_notes(field.counted, dependence, True),
        *comparison_caveats(design, field),
        *_sentences(reading),
    ]
    methods = methods_of([whole, *slices.values()])
    test = f"test:{'unpaired' if design.unpaired else 'paired'} {', '.join(methods) or 'none'}"
    is_drawn = any(own.startswith(("bootstrap", "permutation")) for own in methods)
    is_drawn |= any(map(callable, design.metrics)) or bool(design.runs and design.reads_replicates)
    method = f"{test} | correction:{'holm' if design.corrected else 'none'}"
    fields = {
        "alternative": design.alternative,
        "baseline": baseline,
        **design.plan.stated(is_drawn),
    }
    signature = signature_line(method, {**fields, **design.scoring.given}, field.counted, reading)

    arrange = partial(comparison_blocks, design, entrants, whole, slices, notes, signature)
    layouts = Layouts(
        [*gate_blocks(outcomes), *arrange()],
        [*gate_blocks(outcomes), *(document := arrange(as_paper=True))],
        partial(comparison_page, design, whole, gate_blocks(outcomes), document),
    )
    content = partial(_comparison_dict, _heading(task, field.counted), whole, slices, reading)
    confidence = design.plan.confidence
    stars = legends(design, whole, slices)
    paper = comparison_paper(task.name, entrants, reading, design, whole, stars)
    return Report(layouts, content, notes, signature, confidence, reading.warnings, outcomes, paper)


def _sentences(reading: Reading) -> list[str]:
    return [f"{note.marked}." for note in reading.notes]


def _heading(task: Reported, rows: Rows) -> dict[str, Any]:
    """The keys that the JSON of every report starts with."""
    sizes = {"n_rows": rows.n_rows, "n_skipped": rows.n_skipped, "n_groups": rows.view.n_groups}
    return {"task": task.name, **sizes}


def _slice_keys(key: Any, n_rows: int, reading: Reading) -> dict[str, Any]:
    column, value = column_and_value(key, reading.columns.get("slices"))
    return {"column": column, "slice": value, "n_rows": n_rows}


def _system_dict(
    heading: Mapping[str, Any], own: Sections, summary: Summary, reading: Reading
) -> dict[str, Any]:
    slices = [
        _slice_keys(part.value, part.n_rows, reading) | {"scores": score_dicts(part.scores)}
        for part in summary.slices
    ]
    scores = {"scores": score_dicts(summary.scores), "slices": slices}
    return {**heading, **own.content(), **scores, "slice_verdict": summary.slice_verdict}


def _page() -> None:
    """Pickles of the first release name this and `_comparison_dict`, and call neither."""


def _comparison_dict(
    heading: Mapping[str, Any], whole: Standings, slices: Mapping[Any, Standings], reading: Reading
) -> dict[str, Any]:
    listed = [_slice_keys(v, part.n_rows, reading) | part.to_dict() for v, part in slices.items()]
    best = score_dicts(next(iter(whole.systems.values())))
    changes = [change.to_dict() for change in whole.changes]
    return {**heading, "scores": best, **whole.to_dict(), "changes": changes, "slices": listed}
