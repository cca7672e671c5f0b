"""Puts together the report of a search for slices."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hitmiss._inputs.options import Reading
from hitmiss._render.spelling import counted, quoted
from hitmiss._report.document import Document
from hitmiss._report.report import Report
from hitmiss._report.signature import signature_line
from hitmiss._stats.rows import Rows

if TYPE_CHECKING:
    from hitmiss._native import State


def findings_report(
    task: str, state: State, reading: Reading, found: Any, asked: Mapping[str, Any]
) -> Report:
    """`found` is what the census's search returns."""
    columns, (n_rows, n_wrong, n_fixed), n_candidates, findings = found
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
    searched = ", ".join(map(quoted, columns)) or "none"
    data = {
        "task": task,
        "n_rows": n_rows,
        "n_wrong": n_wrong,
        "columns": columns,
        **({"a": pair[0], "b": pair[1], "fixed": n_fixed, "broken": n_wrong} if pair else {}),
        "n_candidates": n_candidates,
        "findings": records,
        "notes": [f"Columns searched: {searched}.", *(f"{own.marked}." for own in reading.notes)],
        "signature": signature_line(
            "test:hypergeometric | correction:holm", asked, Rows(state), reading
        ),
        "warnings": [own.marked for own in reading.warnings],
        "gates": [],
    }
    facts = {"confidence": asked["confidence"], "has_intervals": True, "outcomes": []}
    facts |= {"size": counted(n_rows, "row"), "conditions": [], "positive": None}
    return Report(Document(data, facts))
