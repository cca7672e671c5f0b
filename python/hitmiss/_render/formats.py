"""A report in each format: which layout goes to which renderer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hitmiss._render import html, markdown, text
from hitmiss._render.blocks import Block, Bullets, PageBlock, Title
from hitmiss._render.examples import Example
from hitmiss._render.figures import Style


class Layouts(NamedTuple):
    """A report's arrangements."""

    printed: Sequence[Block]
    document: Sequence[Block]
    # For a browser, if that shows more. Called on demand, as it may read every cell.
    page: Callable[[], Sequence[PageBlock]] | None = None
    title: str | None = None
    # A title that was taken from the files is left out of the printed text.
    prints_title: bool = False
    # None unless they were asked for.
    examples: Sequence[Example] | None = None


def _in_browser(layouts: Layouts, form: str, style: Style, reword: Callable[[str], str]) -> str:
    blocks: list[PageBlock] = [Title(layouts.title)] if layouts.title else []
    for block in layouts.page() if layouts.page else layouts.document:
        blocks.append(Bullets([*map(reword, block.items)]) if isinstance(block, Bullets) else block)
    render = html.render if form == "html" else html.fragment
    return render(blocks, style, layouts.examples or ())


def written(layouts: Layouts, form: str, style: Style, reword: Callable[[str], str] = str) -> str:
    """Write a report in one of the forms below, with each note put through `reword`."""
    if form in ("html", "notebook"):
        return _in_browser(layouts, form, style, reword)
    layout = layouts.printed if form == "text" else layouts.document
    if layouts.title and (form != "text" or layouts.prints_title):
        layout = [Title(layouts.title), *layout]
    blocks = [
        Bullets([*map(reword, block.items)]) if isinstance(block, Bullets) else block
        for block in layout
    ]
    renderers = {
        "text": text.render,
        "markdown": markdown.render,
    }
    return renderers[form](blocks, style)
