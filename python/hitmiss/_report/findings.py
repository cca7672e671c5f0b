"""Puts together the report of a search for slices."""

from __future__ import annotations

from collections.abc import Mapping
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


def findings_report(
    task: str, state: State, reading: Reading, census: Census, asked: Mapping[str, Any]
) -> Report:
    (n_rows, n_wrong, n_fixed), n_candidates, findings, detectable = census.search()
    columns, barren = census.columns()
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
        "columns": columns,
        **({"a": pair[0], "b": pair[1], "fixed": n_fixed, "broken": n_wrong} if pair else {}),
        "n_candidates": n_candidates,
        "detectable": detectable and {"n_rows": int(detectable[1]), "n_wrong": int(detectable[0])},
        "findings": records,
    }
    notes = [f"Columns searched: {', '.join(map(quoted, columns)) or 'none'}."]
    if barren:
        rows, names = counted(asked["min_rows"], "row"), ", ".join(map(quoted, barren))
        notes.append(f"No value fills {rows} of {names}. To search words, give {option('text')}.")
    if task == "values" and not pair:
        notes.append("Unless the values are right or wrong, a mistake is one of the worst fifth.")
    notes += [f"{own.marked}." for own in reading.notes]
    signature = signature_line("test:hypergeometric | correction:holm", asked, Rows(state), reading)
    facts = {"confidence": asked["confidence"], "has_intervals": True, "positive": None}
    facts |= {"size": counted(n_rows, "row"), "conditions": []}
    return finished(data, facts, notes, signature, reading, ())
