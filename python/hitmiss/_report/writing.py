"""Draws a report's document in each format."""

import math
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from hitmiss._render import html, latex, markdown, text
from hitmiss._render.elements import Bullets, PageBlock, Sentence, Title
from hitmiss._render.figures import Style
from hitmiss._render.metric_names import plain_sentence
from hitmiss._report.captioned import Editor, checked_names, chosen_tables
from hitmiss._report.choices import Choices
from hitmiss._report.document import Document, Medium, score
from hitmiss._report.gates import gate_line

#: The files of `sections`, in the order in which they are shown.
_OF_ONE_SYSTEM = "opening scores groups figures classes errors matrix top_confusions slices closing"
_OF_A_COMPARISON = "opening chart systems tests changes groups slices legend closing"
_OF_A_SEARCH = "findings closing"


def written(
    document: Document, form: str, style: Style, reword: Callable[[str], str], choices: Choices
) -> str:
    """Write it as "text", "markdown", "latex", "html" or "notebook". `reword` spells each note."""
    if form == "latex" or choices.tables is not None or choices.names is not None:
        return _for_a_paper(document, form, style, reword, choices)
    title = document.data["title"] if form != "text" or document.facts["prints_title"] else None
    medium: Medium = "text" if form == "text" else "markdown" if form == "markdown" else "page"
    blocks: list[Any] = [Title(title)] if title else []
    blocks += (_reworded(block, reword) for block in laid_out(document, medium))
    if medium != "page":
        return (text.render if form == "text" else markdown.render)(blocks, style)
    if not document.facts.get("layouts"):
        # The signature stays as it is, and so do the findings, whose columns are the user's words.
        last = len(blocks) - 1 if "findings" not in document.data else 0
        blocks[:last] = [
            Sentence(plain_sentence(own.text, style.digits)) if type(own) is Sentence else own
            for own in blocks[:last]
        ]
    render = html.render if form == "html" else html.fragment
    return render(blocks, style, document.data.get("examples", ()))


def page_style(document: Document) -> Style:
    """Two digits of the leading score's interval. A search shows shares of rows."""
    if "layouts" in document.facts:
        return Style()
    if "findings" in (data := document.data):
        return Style(1, percent=True)
    leading = [*document.facts.get("leading", ()), *data["scores"]][0]
    _, low, high = score(data["scores"][leading])
    digits = 1 - math.floor(math.log10(high - low)) if 0 < high - low < math.inf else 3
    return Style(min(max(digits, 2), 6))


def laid_out(document: Document, medium: Medium) -> Iterator[PageBlock]:
    """The fact "layouts" holds finished blocks for each medium, if the report came with those."""
    if layouts := document.facts.get("layouts"):
        yield from layouts[medium]
        return
    names = _OF_A_COMPARISON if "systems" in document.data else _OF_ONE_SYSTEM
    for name in (_OF_A_SEARCH if "findings" in document.data else names).split():
        yield from _section(name).blocks(document, medium)


def _section(name: str) -> Any:
    return import_module(f"hitmiss._report.sections.{name}")


def _reworded(block: PageBlock, reword: Callable[[str], str]) -> PageBlock:
    if isinstance(block, Sentence):
        return Sentence(reword(block.text))
    return Bullets([*map(reword, block.items)]) if isinstance(block, Bullets) else block


def _for_a_paper(
    document: Document, form: str, style: Style, reword: Callable[[str], str], choices: Choices
) -> str:
    tables: Any = choices.tables
    if tables is not None:
        several = isinstance(tables, Iterable) and not isinstance(tables, str)
        tables = list(tables) if several else [tables]
        document = document.with_tables(tables)
    data = document.to_json()
    names = chosen_tables(data, tables, every=form == "markdown")
    paper = Editor(document, data, checked_names(data, choices.names), style.intervals)
    shown = [each for name in names for each in _section(name).captioned(paper) if each.table.rows]
    gates = [gate_line(**outcome) for outcome in data["gates"]]
    if form == "latex":
        remarks = [data["title"], *gates, *map(reword, data["notes"]), data["signature"]]
        remarks = list(filter(None, remarks))
        return latex.render(shown, remarks, style, choices.caption, choices.label)
    blocks: list[Any] = [Title(data["title"])] if data["title"] else []
    blocks += [Bullets(gates)] if gates else []
    for each in shown:
        blocks += [Sentence(f"{each.title} {each.details}".rstrip()), each.table]
    closing = _section("closing").blocks(document, "markdown")
    blocks += (_reworded(block, reword) for block in closing)
    return markdown.render(blocks, style)
