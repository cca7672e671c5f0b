"""Checks a report's options, and puts its figures, notes and layout together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from hitmiss._counted import Counted, Reading
from hitmiss._errors import InputError, Message, option
from hitmiss._metric_names import metric_list
from hitmiss._options import check_choice, given_options
from hitmiss._report.comparison_layout import captioned_table, comparison_blocks
from hitmiss._report.comparison_notes import comparison_notes
from hitmiss._report.formats import Layouts
from hitmiss._report.gates import Gates, drop_gate, gate_blocks, level_gates
from hitmiss._report.heat_map import heat_map_blocks
from hitmiss._report.layout import matrix_blocks, page_blocks
from hitmiss._report.notes import matrix_notes
from hitmiss._report.plan import affordable_resamples, checked_plan, replicate_cost
from hitmiss._report.report import Report
from hitmiss._report.signature import signature_line
from hitmiss._report.standings import (
    Design,
    Field,
    Standings,
    stand,
    with_resamples,
    without_undefined,
)
from hitmiss._report.summary import Summary, reported_metrics, summarise

if TYPE_CHECKING:
    from hitmiss._comparison import Comparison
    from hitmiss._matrix import ConfusionMatrix
    from hitmiss._report.blocks import Block

_NO_GATES = Gates()


def matrix_report(
    cm: ConfusionMatrix,
    *,
    metrics: Any,
    gates: Gates = _NO_GATES,
    intervals: bool = True,
    confidence: float = 0.95,
    seed: int = 0,
    n_resamples: int | None = None,
    stratify: bool = False,
    **score_options: Any,
) -> Report:
    """Report on one matrix, with the arguments of `ConfusionMatrix.report`."""
    plan = checked_plan(confidence, n_resamples, stratify, seed)
    options = given_options(score_options)
    requested = [] if metrics is None else metric_list(metrics)
    parts = cm.by_slice() if cm._sliced else {}
    if n_resamples is None and any(map(callable, requested)):
        views = [each._view for each in (cm, *parts.values())]
        cost = replicate_cost(views, reported_metrics(cm, requested, options))
        plan["n_resamples"] = affordable_resamples(cost)
    summary = summarise(cm, requested, options, plan if intervals else None, parts)
    notes = [*matrix_notes(summary), *_sentences(cm._reading.notes)]
    if intervals:
        signature = signature_line("intervals:auto", cm, {**plan, **options})
    else:
        signature = signature_line("intervals:none", cm, options)
    outcomes = list(level_gates(gates, {None: cm.n_rows}, {None: summary.scores}))
    first = gate_blocks(outcomes)
    blocks = [*first, *matrix_blocks(summary, notes, signature)]
    layouts = Layouts(
        blocks, blocks, partial(_page, first, summary, cm._snapshot(), notes, signature)
    )
    return Report(
        layouts,
        partial(summary.to_dict, notes, signature),
        plan["confidence"],
        cm._reading.warnings,
        outcomes,
    )


def _sentences(notes: Iterable[Message]) -> list[str]:
    return [f"{note.marked}." for note in notes]


def _page(
    first: list[Block], summary: Summary, cm: ConfusionMatrix, notes: list[str], signature: str
) -> list[Block]:
    return [*first, *page_blocks(summary, heat_map_blocks(cm._view), notes, signature)]


def comparison_report(
    source: Comparison | Mapping[str, ConfusionMatrix],
    *,
    metrics: Any = ("f1_macro", "accuracy"),
    gates: Gates = _NO_GATES,
    baseline: str | None = None,
    correction: str | None = "holm",
    method: str = "bootstrap",
    alternative: str = "two-sided",
    intervals: bool = True,
    confidence: float = 0.95,
    n_resamples: int | None = None,
    stratify: bool = False,
    seed: int = 0,
    unpaired: bool = False,
    **score_options: Any,
) -> Report:
    """Report on a comparison, or on matrices of different test sets, which are never paired."""
    field = Field.of(source)
    if len(field.matrices) < 2:
        raise InputError(f"a comparison needs two systems or more, and has {len(field.matrices)}")
    if baseline is not None:
        check_choice(option("baseline"), baseline, list(field.matrices))
    check_choice(option("correction"), correction, ("holm", "none", None))
    design = Design(
        metrics=metric_list(metrics),
        options=given_options(score_options),
        baseline=baseline,
        method=method,
        alternative=alternative,
        corrected=correction == "holm",
        unpaired=bool(unpaired) or field.shared is None,
        intervals=bool(intervals),
        plan=checked_plan(confidence, n_resamples, stratify, seed),
        chooses_resamples=n_resamples is None,
    )
    if not design.metrics:
        raise InputError("metrics= is empty", "name at least one, such as 'f1_macro'")
    parts = field.by_slice()
    design = with_resamples(design, field, parts)
    whole, slices = stand(design, field, parts)
    rows = {name: cm.n_rows for name, cm in field.matrices.items()}
    judged = {name: scores for name, scores in whole.systems.items() if name != baseline}
    outcomes = list(level_gates(gates, rows, judged))
    outcomes += [drop_gate(*gate, design, field, parts) for gate in gates.max_drop.items()]
    slices = {
        value: without_undefined(design, parts[value], part) for value, part in slices.items()
    }
    reading = Reading()
    for each in [source] if isinstance(source, Counted) else source.values():
        reading = reading.beside(each._reading)
    notes = [*comparison_notes(design, field, parts), *_sentences(reading.notes)]
    counted = field.counted
    test = f"test:{'unpaired' if design.unpaired else 'paired'} {method}"
    signature = signature_line(
        f"{test} | correction:{correction or 'none'}",
        counted,
        {"alternative": alternative, "baseline": baseline, **design.plan, **design.options},
    )
    sizes = {"n_rows": whole.n_rows, "n_skipped": counted.n_skipped, "n_groups": counted._n_groups}

    arrange = partial(comparison_blocks, design, field, whole, slices, notes, signature)
    layouts = Layouts(
        [*gate_blocks(outcomes), *arrange()],
        [*gate_blocks(outcomes), *arrange(as_paper=True)],
        paper=captioned_table(design, field, whole),
    )

    content = partial(_comparison_dict, sizes, whole, slices, notes, signature)
    return Report(layouts, content, design.plan["confidence"], reading.warnings, outcomes)


def _comparison_dict(
    sizes: Mapping[str, int | None],
    whole: Standings,
    slices: Mapping[Any, Standings],
    notes: list[str],
    signature: str,
) -> dict[str, Any]:
    listed = [{"slice": v, "n_rows": part.n_rows} | part.to_dict() for v, part in slices.items()]
    rest = {"slices": listed, "notes": list(notes), "signature": signature}
    return {**sizes, **whole.to_dict(), **rest}
