"""Writes a report's captioned tables as LaTeX or Markdown."""

from __future__ import annotations

from hitmiss._render import latex, markdown
from hitmiss._render.blocks import Block, Bullets, Sentence, Title
from hitmiss._render.figures import Style
from hitmiss._report.choices import Choices
from hitmiss._report.exhibits import Paper, checked_names, chosen_tables, exhibits
from hitmiss._report.gates import gate_line
from hitmiss._report.layout import closing
from hitmiss._report.tables import Record


def document(paper: Paper, data: Record, form: str, style: Style, choices: Choices) -> str:
    tables = chosen_tables(data, choices.tables, every=form == "markdown")
    shown = exhibits(paper, data, tables, checked_names(data, choices.names), style.intervals)
    gates = [gate_line(**outcome) for outcome in data["gates"]]
    if form == "latex":
        remarks = filter(None, [data["title"], *gates, *data["notes"], data["signature"]])
        return latex.render(shown, list(remarks), style, choices.caption, choices.label)
    blocks: list[Block] = [Title(data["title"])] if data["title"] else []
    blocks += [Bullets(gates)] if gates else []
    for each in shown:
        blocks += [Sentence(f"{each.title} {each.details}".rstrip()), each.table]
    return markdown.render([*blocks, *closing(data["notes"], data["signature"])], style)
