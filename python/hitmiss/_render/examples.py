"""The rows behind a report's figures, as HTML that can be read without a script."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from hitmiss._render.elements import Topic, better_in, of_class, of_confusion, of_finding
from hitmiss._render.spelling import counted, described, harmless, quoted

#: An entry of the JSON's `examples`.
Example = Mapping[str, Any]

_DIALOG = (
    '<dialog><div><header><h2></h2><span class="chip"><button type="button">Close</button></span>'
    "</header><div></div></div></dialog>"
)


def topic_of(example: Example) -> Topic:
    match example:
        case {"kind": "confusion", "true": true, "pred": pred}:
            return of_confusion(true, pred)
        case {"kind": "class", "label": label}:
            return of_class(label)
        case {"kind": "finding", "conditions": conditions}:
            return of_finding(conditions)
        case {"change": "fixed", "a": a, "b": b} | {"change": "broken", "a": b, "b": a}:
            return better_in(a, b)
    return example["kind"], example.get("a"), example.get("b")


def shortcuts(examples: Sequence[Example]) -> str:
    """Buttons for the rows that changed, and a hint that the figures can be opened too."""
    changes = [(i, each) for i, each in enumerate(examples) if each["kind"] == "change"]
    several_pairs = len({(each["a"], each["b"]) for _, each in changes}) > 1
    chips = "".join(
        f'<span class="chip" data-examples="{i}">{each["n_rows"]:,} '
        f"{escape(_subject(each) if several_pairs else each['change'])}</span>"
        for i, each in changes
    )
    hint = '<small class="hint">Select a mistake or anything underlined to see its rows.</small>'
    return f'<div class="needs-script" hidden>{chips}{hint}</div>' if examples else ""


def section(examples: Sequence[Example]) -> str:
    """Every list, folded. The script hides those that a figure opens."""
    if not examples:
        return ""
    opening = "<details open>" if len(examples) == 1 else "<details>"
    lists = "\n".join(
        f"{opening}<summary>{escape(_caption(each))}</summary>{_table(each['rows'])}</details>"
        for each in examples
    )
    return f'<section class="examples"><h2>Examples</h2>\n{lists}</section>\n{_DIALOG}'


def _caption(example: Example) -> str:
    subject, n_shown, n_rows = _subject(example), len(example["rows"]), example["n_rows"]
    share = f"{n_shown:,} of " * (n_shown < n_rows) + counted(n_rows, "row")
    return f"{subject[0].upper()}{subject[1:]}: {share}"


def _subject(example: Example) -> str:
    match example["kind"]:
        case "confusion":
            return f"true {quoted(example['true'])}, predicted {quoted(example['pred'])}"
        case "class":
            return f"class {quoted(example['label'])}"
        case "finding":
            return f"mistakes where {described(example['conditions'])}"
        case "change":
            return f"{example['change']} by {quoted(example['a'])}, against {quoted(example['b'])}"
    return "mistakes"


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = {name: escape(harmless(name)) for row in rows for name in row}
    head = "".join(f"<th>{title}</th>" for title in columns.values())
    lines = (
        "".join(
            f'<td data-column="{title}" dir="auto">{_text(row.get(name))}</td>'
            for name, title in columns.items()
        )
        for row in rows
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    table = f'<table class="rows"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return f'<div class="scroll">{table}</div>'


def _text(value: Any) -> str:
    """Unlike a label, a row's text keeps its line breaks."""
    if isinstance(value, list | tuple):
        items = (f"({_text(v)})" if isinstance(v, list | tuple) else _text(v) for v in value)
        return ", ".join(items)
    lines = ("" if value is None else str(value)).replace("\r\n", "\n").split("\n")
    return escape("\n".join(map(harmless, lines)))
