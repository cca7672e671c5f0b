"""A report in each format: which layout goes to which renderer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from hitmiss._render import html, markdown, text
from hitmiss._render.blocks import Block, Bullets, PageBlock, Sentence, Title
from hitmiss._render.examples import Example
from hitmiss._render.figures import Style

_Block = TypeVar("_Block", bound=PageBlock)


class Layouts(NamedTuple):
    """A report's arrangements."""

    printed: Sequence[Block]
    document: Sequence[Block]
    # For a browser. Called on demand, as it may read every cell.
    page: Callable[[], Sequence[PageBlock]]
    title: str | None = None
    # A title that was taken from the files is left out of the printed text.
    prints_title: bool = False
    # None unless they were asked for.
    examples: Sequence[Example] | None = None


def _reworded(block: _Block, reword: Callable[[str], str]) -> _Block | Bullets | Sentence:
    if isinstance(block, Sentence):
        return block._replace(text=reword(block.text))
    return Bullets([*map(reword, block.items)]) if isinstance(block, Bullets) else block


def written(layouts: Layouts, form: str, style: Style, reword: Callable[[str], str]) -> str:
    """Write a report as "text", "markdown", "html" or "notebook". `reword` spells each note."""
    is_titled = form != "text" or layouts.prints_title
    title = [Title(layouts.title)] if layouts.title and is_titled else []

    def arranged(layout: Sequence[_Block]) -> list[Any]:
        blocks = (_reworded(block, reword) for block in layout)
        return [*title, *blocks]

    if form == "text":
        return text.render(arranged(layouts.printed), style)
    if form == "markdown":
        return markdown.render(arranged(layouts.document), style)
    render = html.render if form == "html" else html.fragment
    return render(arranged(layouts.page()), style, layouts.examples or ())
