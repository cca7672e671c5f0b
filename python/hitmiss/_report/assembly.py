"""Puts a report's figures and notes together in its document."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from hitmiss._errors import Message
from hitmiss._inputs.options import Reading
from hitmiss._render.spelling import counted
from hitmiss._report import verdict
from hitmiss._report.conditions import conditions
from hitmiss._report.document import Document
from hitmiss._report.gates import Outcome, drop_gate, level_gates, margin_gate
from hitmiss._report.groups import group_records, groups_of_systems, left_out_notes, mean_notes
from hitmiss._report.leaderboard import (
    Design,
    Standings,
    Systems,
    best_first,
    methods_of,
    stand,
    tested_dict,
    with_resamples,
    without_undefined,
)
from hitmiss._report.notes import (
    comparison_caveats,
    per_system,
    skipped,
    too_few_resamples,
    unit_notes,
)
from hitmiss._report.options import Options
from hitmiss._report.ranks import rank_notes, with_ranks
from hitmiss._report.report import Report
from hitmiss._report.signature import signature_line
from hitmiss._report.summaries import Sections, Summary, score_dicts, scored_slice, summarise
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import metric_name
from hitmiss._stats.slices import NamedSlice, column_and_value


class Reported(Protocol):
    """What a report asks of its task. `Task` documents each member."""

    name: str

    def sections(self, rows: Rows, scoring: Any, summary: Summary) -> Sections: ...
    def dependence(self, rows: Rows) -> Message | None: ...
    def comparison_notes(
        self, design: Design, field: Systems, parts: Mapping[Any, Systems]
    ) -> Iterable[str]: ...


def system_report(task: Reported, rows: Rows, reading: Reading, options: Options) -> Report:
    dependence = task.dependence(rows) if options.intervals else None
    summary = summarise(rows, replace(options, intervals=False) if dependence else options)
    own = task.sections(rows, options.scoring, summary)
    notes = [*own.notes, *unit_notes(rows, dependence, options.intervals), *skipped(rows)]
    functions = [metric_name(metric) for metric in options.metrics if callable(metric)]
    named = [name for name in summary.leading if name not in functions]
    notes += [*mean_notes(rows, options.scoring, named), *own.last_notes, *_sentences(reading)]
    method, plan = ("auto", summary.plan.stated(bool(functions))) if summary.plan else ("none", {})
    fields = {**plan, **options.scoring.given}
    signature = signature_line(f"intervals:{method}", fields, rows, reading)
    judged = ({None: rows.n_rows}, {None: summary.scores})
    outcomes = list(level_gates(options.gates, summary.scales, *judged))
    slices = [
        _slice_keys(part.value, part.n_rows, reading) | {"scores": score_dicts(part.scores)}
        for part in summary.slices
    ]
    data = {**_heading(task, rows), **own.data, "scores": score_dicts(summary.scores)}
    data |= {"slices": slices, "slice_verdict": summary.slice_verdict}
    facts: dict[str, Any] = {
        **_shared_facts(task, rows, reading, options, [part.value for part in summary.slices]),
        "has_intervals": summary.plan is not None,
        "lower_is_better": sorted(summary.scales.lower_is_better),
        "positive": options.scoring.positive(rows.view),
        "opening": [_size(rows, reading) + own.size],
        "requested": options.names,
        "leading": list(summary.leading),
    }
    if rows.view.n_groups is not None:
        over = options.scoring.given.get("mean_over")
        if reading.are_masks:
            named = [name for name in named if name in options.names]
            noun = "group" if "groups" in reading.columns else "image"
            facts["group_nouns"], facts["unit"] = (noun, "pixels"), "pixels"
            if over is None:
                means = options.scoring.changed(mean_over="groups")
                scores = scored_slice(rows.view, named, means, summary.plan)
                data["group_means"] = score_dicts(scores)
                notes += left_out_notes(rows, means, named)
        facts["groups"] = partial(group_records, rows, named, options.scoring)
        if (over == "groups" or reading.are_masks) and "groups" not in data:
            data["groups"] = facts["groups"]()
    return finished(data, {**own.facts, **facts}, notes, signature, reading, outcomes)


def comparison_report(
    task: Reported, field: Systems, parts: Mapping[Any, Systems], reading: Reading, design: Design
) -> Report:
    tested = field.systems.values() if design.unpaired or field.shared is None else [field.shared]
    if dependence := next(filter(None, map(task.dependence, tested)), None):
        design = replace(design, intervals=False, is_testable=False)
    design, gates, baseline = with_resamples(design, field, parts), design.gates, design.baseline
    whole, slices = stand(design, field, parts)
    whole = with_ranks(design, field, whole)
    entrants = field._replace(systems=design.entrants(field))
    sizes = {name: rows.n_rows for name, rows in entrants.systems.items()}
    judged = {name: scores for name, scores in whole.systems.items() if name != baseline}
    outcomes = list(level_gates(gates, design.scales, sizes, judged))
    outcomes += [drop_gate(*gate, design, field, parts) for gate in gates.max_drop.items()]
    outcomes += [margin_gate(*gate, design, field) for gate in gates.non_inferior.items()]
    slices = {
        value: without_undefined(design, parts[value], part) for value, part in slices.items()
    }
    is_averaged = design.scoring.given.get("mean_over") == "groups"
    named = [metric for metric in design.metrics if is_averaged and isinstance(metric, str)]
    left_out = {
        name: left_out_notes(rows, field.scoring_of(name, design.scoring), named)
        for name, rows in field.systems.items()
    }
    notes = [
        *task.comparison_notes(design, field, parts),
        *mean_notes(field.counted, design.scoring, ()),
        *per_system(left_out),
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
    fields: dict[str, Any] = {"alternative": design.alternative, "baseline": baseline}
    fields |= {**design.plan.stated(is_drawn), **design.scoring.given}
    signature = signature_line(method, fields, field.counted, reading)
    data = {
        **_heading(task, field.counted),
        "scores": score_dicts(next(iter(whole.systems.values()))),
        **whole.to_dict(),
        "changes": list(map(tested_dict, whole.changes)),
        "slices": [
            _slice_keys(v, own.n_rows, reading) | own.to_dict() for v, own in slices.items()
        ],
    }
    facts = _shared_facts(task, entrants.counted, reading, design, list(slices))
    unit = "pixel" if reading.are_masks else "row"
    facts |= _comparison_facts(design, entrants, whole, slices, unit)
    if field.counted.view.n_groups is not None and not any(map(callable, design.metrics)):
        facts["groups"] = partial(groups_of_systems, field.systems, design.names, design.scoring)
    return finished(data, facts, notes, signature, reading, outcomes)


def _shared_facts(
    task: Reported, rows: Rows, reading: Reading, options: Options, slices: Sequence[Any]
) -> dict[str, Any]:
    return {
        "confidence": options.plan.confidence,
        "size": _size(rows, reading),
        "conditions": list(conditions(task.name, rows, options.scoring, reading, options.plan)),
        "named_slices": any(isinstance(value, NamedSlice) for value in slices),
    }


def _comparison_facts(
    design: Design, field: Systems, whole: Standings, slices: Mapping[Any, Standings], unit: str
) -> dict[str, Any]:
    sizes = {name: rows.n_rows for name, rows in field.systems.items()}
    is_uneven = field.shared is None or set(sizes.values()) != {whole.n_rows}
    parts, first = list(slices.values()), field.systems[whole.tests[0].a]
    return {
        **({"size": "their own test sets"} if field.shared is None else {}),
        "has_intervals": design.intervals,
        "lower_is_better": sorted(design.scales.lower_is_better),
        "positive": design.scoring.positive(next(iter(field.systems.values())).view),
        "opening": [
            *(verdict.verdict(design, whole, metric) for metric in design.names),
            *verdict.slice_falls(design, slices),
            *verdict.what_changed(design, field, whole, unit),
            *verdict.what_is_open(design, whole),
        ],
        "metrics": list(design.names),
        "baseline": design.baseline,
        "corrected": design.corrected,
        "mean_over": design.scoring.given.get("mean_over"),
        "marks": {metric: _marks(design, whole, metric) for metric in design.names},
        "sizes": sizes if is_uneven else {},
        "what_is_right": f"{unit}s {design.scoring.what_is_right(first.view)}",
        "has_clear_change": any(verdict.stands_out(design, own) for own in whole.changes),
        "legend": verdict.legend(design, [whole], parts),
        # A paper's tables stand alone, so that of the slices has a legend of its own.
        "legends": [verdict.legend(design, family, []) for family in ([whole], parts)],
    }


def _marks(design: Design, whole: Standings, metric: str) -> dict[str, list[bool]]:
    """Whether each system is the best, and whether it differs from the best or the baseline."""
    best = best_first(design, whole.systems, metric, whole.leads)[0]
    reference = best if design.baseline is None else design.baseline
    apart = {
        test.b if test.a == reference else test.a
        for test in whole.tests_in(metric)
        if test.significant and reference in (test.a, test.b)
    }
    top = whole.systems[best][metric].estimate
    return {
        name: [own[metric].estimate == top, name in apart] for name, own in whole.systems.items()
    }


def _size(rows: Rows, reading: Reading) -> str:
    unit = "pixel" if reading.are_masks else "weighted row" if rows.view.weighted else "row"
    noun = "image" if reading.are_masks and "groups" not in reading.columns else "group"
    text, n_groups = counted(rows.n_rows, unit), rows.view.n_groups
    return text if n_groups is None else f"{text} in {counted(n_groups, noun)}"


def finished(
    data: dict[str, Any],
    facts: dict[str, Any],
    notes: list[str],
    signature: str,
    reading: Reading,
    outcomes: Sequence[Outcome],
) -> Report:
    """Add the keys that the JSON of every report ends with."""
    warnings, gates = [own.marked for own in reading.warnings], [own.to_dict() for own in outcomes]
    data |= {"notes": notes, "signature": signature, "warnings": warnings, "gates": gates}
    return Report(Document(data, facts | {"outcomes": list(map(list, outcomes))}))


def _sentences(reading: Reading) -> list[str]:
    return [f"{note.marked}." for note in reading.notes]


def _heading(task: Reported, rows: Rows) -> dict[str, Any]:
    """The keys that the JSON of every report starts with."""
    sizes = {"n_rows": rows.n_rows, "n_skipped": rows.n_skipped, "n_groups": rows.view.n_groups}
    return {"task": task.name, **sizes}


def _slice_keys(key: Any, n_rows: int, reading: Reading) -> dict[str, Any]:
    column, value = column_and_value(key, reading.columns.get("slices"))
    return {"column": column, "slice": value, "n_rows": n_rows}
