"""Puts together the report of a search for slices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from hitmiss._errors import option
from hitmiss._inputs.options import Reading
from hitmiss._render.spelling import counted, quoted
from hitmiss._report.assembly import finished
from hitmiss._report.report import Report
from hitmiss._report.signature import signature_line
from hitmiss._stats.rows import Rows

if TYPE_CHECKING:
    from hitmiss._native import Census, State


FOR_A_LOSS = f"If the values are losses, give {option('lower_is_better', True)}."


def findings_report(
    task: str, state: State, reading: Reading, census: Census, asked: Mapping[str, Any]
) -> Report:
    (n_rows, n_wrong, n_fixed), n_candidates, findings, detectable = census.search()
    pair = list(state.systems) if len(state.systems) == 2 else None
    records = [
        {
            "conditions": [
                dict(zip(("column", "op", "value"), own, strict=True)) for own in conditions
            ],
            "n_rows": rows,
            "n_wrong": wrong,
            "estimate": wrong / rows,
            "low": low,
            "high": high,
            "rest": (n_wrong - wrong) / (n_rows - rows),
            "p_value": p,
            "p_adjusted": adjusted,
            **({"fixed": fixed, "broken": wrong} if pair else {}),
        }
        for conditions, (rows, wrong, fixed), (low, high), p, adjusted in findings
    ]
    data = {
        "task": task,
        "n_rows": n_rows,
        "n_wrong": n_wrong,
        "columns": census.scope()[0][0],
        **({"a": pair[0], "b": pair[1], "fixed": n_fixed, "broken": n_wrong} if pair else {}),
        "n_candidates": n_candidates,
        "detectable": detectable and {"n_rows": int(detectable[1]), "n_wrong": int(detectable[0])},
        "findings": records,
    }
    notes = list(_notes(task, state, reading, census, n_rows, asked["min_rows"]))
    notes += [f"{own.marked}." for own in reading.notes]
    signature = signature_line("test:hypergeometric | correction:holm", asked, Rows(state), reading)
    facts = {"confidence": asked["confidence"], "has_intervals": True, "positive": None}
    facts |= {"size": counted(n_rows, "row"), "conditions": []}
    return finished(data, facts, notes, signature, reading, ())


def _notes(
    task: str, state: State, reading: Reading, census: Census, n_rows: int, least: int
) -> Iterator[str]:
    columns, cut, n_skipped = census.scope()
    searched, barren, passed_over = (", ".join(map(quoted, own)) for own in columns)
    yield f"Columns searched: {searched or 'none'}."
    if n_rows <= least:
        yield f"A slice needs {counted(least, 'row')} and a rest; lower {option('min_rows')}."
    elif barren:
        yield (
            f"Many values of {barren} are no plain numbers and fill under {counted(least, 'row')}, "
            f"so they were not searched; give {option('text')} for a text, and write amounts and "
            "dates as plain numbers."
        )
    if passed_over:
        yield f"Taken for ids or outputs, unless named with {option('columns')}: {passed_over}."
    if task == "values" and len(state.systems) != 2:
        # The core measures a value from 1 down, or from 0 up.
        if state.rules().get("lower_is_better"):
            yield f"A mistake is a value over {cut:.4g}."
        else:
            yield f"A mistake is a value under {1 - cut:.4g}."
            yield FOR_A_LOSS
    if "groups" in reading.columns:
        yield "With groups, a finding needs 10 groups inside it and 10 outside."
    if n_skipped:
        yield f"{counted(n_skipped, 'row')} with an ignored or missing value took no part."
