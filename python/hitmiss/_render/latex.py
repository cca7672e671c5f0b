"""Blocks as a piece of a LaTeX document, which needs no package but booktabs."""

import re
from collections.abc import Sequence

from hitmiss._render.blocks import Block, Bullets, Heading, Table
from hitmiss._render.figures import Spelled, Style
from hitmiss._render.spelling import fitted, harmless, width

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    # At the start of a row, these would be read as arguments of the line break before it.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        # The default text font has no straight double quote.
        '"': r"\texttt{\char34}",
    }
)
_LIGATURE = re.compile(r"([-,])(?=\1)")
# About how many characters of each size fit the line of an article.
_SIZES = {r"\small": 74, r"\footnotesize": 80, r"\scriptsize": 88}
_STAR = r"\rlap{$^{*}$}"


def render(blocks: Sequence[Block], style: Style) -> str:
    return "\n\n".join(_block(block, style) for block in blocks)


def render_float(table: Table, caption: str, remarks: Sequence[str], style: Style) -> str:
    """One table to put in a paper as it is, with the remarks as comments for its author."""
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(caption)}}}", r"\smallskip"]
    comments = (f"% {harmless(remark)}" for remark in remarks)
    return "\n".join([*comments, *lines, _tabular(table, style), r"\end{table}"])


def _escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1\\kern0pt", harmless(text).translate(_ESCAPES))


def _block(block: Block, style: Style) -> str:
    if isinstance(block, Table):
        return "\n".join([r"\begin{flushleft}", _tabular(block, style), r"\end{flushleft}"])
    if isinstance(block, Bullets):
        items = (rf"\item {_escaped(item)}" for item in block.items)
        return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
    if isinstance(block, Heading):
        return rf"\subsubsection*{{{_escaped(block.text)}}}"
    return rf"{{\raggedright\noindent {_escaped(block.text)}\par}}"


def _tabular(table: Table, style: Style) -> str:
    header = [Spelled(fitted(title)) for title in table.header]
    rows = [
        [style.spell(fitted(cell) if isinstance(cell, str) else cell) for cell in row]
        for row in table.rows
    ]
    # Where a line is too short for them, intervals go under their scores.
    stacked = _room([header, *rows], stacked=False) > min(_SIZES.values())
    room = _room([header, *rows], stacked=stacked)
    size = next((size for size, most in _SIZES.items() if room <= most), r"\tiny")
    columns = "".join("l" if left else "r" for left in table.textual)
    lines = [rf"{size}\setlength{{\tabcolsep}}{{5pt}}", rf"\begin{{tabular}}{{{columns}}}"]
    lines.append(r"\toprule")
    if header:
        lines += [_row([_cell(cell) for cell in header]), r"\midrule"]
    for row in rows:
        intervals = [rf"{{\scriptsize {_signed(c.interval)}}}" if c.interval else "" for c in row]
        if stacked and any(intervals):
            lines += [_row([_cell(cell) for cell in row]), _row(intervals)]
        else:
            pairs = zip(row, intervals, strict=True)
            lines.append(_row([_cell(cell) + (rf"\enspace{i}" if i else "") for cell, i in pairs]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _room(rows: Sequence[Sequence[Spelled]], *, stacked: bool) -> int:
    def room(cell: Spelled) -> int:
        parts = width(cell.text), len(cell.interval) * 4 // 5
        return max(parts) if stacked else sum(parts)

    return sum(2 + max(map(room, column)) for column in zip(*filter(None, rows), strict=True))


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _signed(number: str) -> str:
    return number.replace("-", "$-$")


def _cell(cell: Spelled) -> str:
    text = _signed(_escaped(cell.text)) if cell.interval else _escaped(cell.text)
    return (rf"\textbf{{{text}}}" if cell.bold else text) + _STAR * cell.starred
