"""Captioned tables as floats of a LaTeX document, which needs no package but booktabs."""

import re
from collections.abc import Iterator, Sequence

from hitmiss._errors import InputError, option
from hitmiss._render.figures import CaptionedTable, Style
from hitmiss._render.spelling import harmless
from hitmiss._render.typesetting import COLUMN, Box, Column, Panel, floats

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
        "\u2019": "'",
        "\u201c": r"\textquotedblleft{}",
        "\u201d": r"\textquotedblright{}",
    }
)
_LIGATURE = re.compile(r"([-,])(?=\1)")
_LONG_WORD = re.compile(r"(\S{20,})")
_STAR = r"\rlap{$^{*}$}"
# The line of a one-column article is 345 points.
_SHORTEST_LINE = 340
# Each smaller size, and how wide the size before it is beside 9 points.
_SMALLER = {8: 1.0, 7: 0.92, 6: 0.87}


def render(
    captioned_tables: Sequence[CaptionedTable],
    remarks: Sequence[str],
    style: Style,
    caption: str | None,
    label: str | None,
) -> str:
    """The remarks are for the author, and become comments. `caption` is LaTeX already."""
    check_caption(caption)
    check_label(label)
    parts = ["\n".join(f"% {harmless(remark)}" for remark in remarks)]
    for i, captioned_table in enumerate(captioned_tables):
        title = _sentence(captioned_table.title)
        if caption is not None:
            title = caption if len(captioned_tables) == 1 else f"{caption} {title}"
        own = f"{label}-{captioned_table.name}" if label and i else label
        for n, panels in enumerate(floats(captioned_table.table, style)):
            details = "Continued." if n else _sentence(captioned_table.details)
            parts.append(_float(panels, f"{title} {details}".strip(), None if n else own))
    return "\n\n".join(parts)


def check_caption(caption: str | None) -> None:
    """Refuse what would swallow or close the braces around the caption."""
    if caption is None:
        return
    name = option("caption")
    if not isinstance(caption, str):
        raise InputError(f"{name} is {caption!r}", "give text")
    bare = re.sub(r"(?s)\\.", "", caption)
    if "%" in bare:
        raise InputError(f"{name} is LaTeX, where % starts a comment", r"write \% for the sign")
    while (inner := re.sub(r"\{[^{}]*\}", "", bare)) != bare:
        bare = inner
    if "{" in bare or "}" in bare:
        raise InputError(f"{name} is LaTeX, and its braces do not pair", r"write \{ or \} for one")


def check_label(label: str | None) -> None:
    if label is not None and not (isinstance(label, str) and re.fullmatch(r"[\w:./+ -]+", label)):
        remedy = "give letters, digits and any of _:./+-, as in 'tab:results'"
        raise InputError(f"{option('label')} is {label!r}", remedy)


def _escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1\\kern0pt", harmless(text).translate(_ESCAPES))


def _sentence(text: str) -> str:
    """TeX cannot hyphenate a name such as a path, so a long word may break anywhere."""
    pieces = _LONG_WORD.split(harmless(text))
    for i in range(1, len(pieces), 2):
        chunks = re.findall(".{1,8}", pieces[i])
        pieces[i] = r"\hspace{0pt}".join(map(_escaped, chunks))
    pieces[::2] = map(_escaped, pieces[::2])
    text = "".join(pieces).replace("{*} marks p ", "$^{*}$ marks $p$ ")
    return text.replace(r"Holm\textquotesingle{}s", "Holm's")


def _float(panels: Sequence[Panel], caption: str, label: str | None) -> str:
    width = max(panel.width for panel in panels)
    kind = "table" if width <= COLUMN else "table*"
    lines = [rf"\begin{{{kind}}}", r"\centering", rf"\caption{{{caption}}}"]
    lines += [rf"\label{{{label}}}"] if label else []
    # The sizes that \small and the like stand for vary with the document, and so would the width.
    lines.append(r"\smallskip\fontsize{9}{11}\selectfont")
    lines += [
        rf"\ifdim\linewidth<{width * share:.0f}pt \fontsize{{{size}}}{{{size + 2}}}\selectfont\fi"
        for size, share in _SMALLER.items()
        if width * share > _SHORTEST_LINE
    ]
    lines.append(r"\setlength{\tabcolsep}{0.45em}")
    body = "\n\\par\\medskip\n".join("\n".join(_tabular(panel)) for panel in panels)
    return "\n".join([*lines, body, rf"\end{{{kind}}}"])


def _tabular(panel: Panel) -> Iterator[str]:
    columns = panel.columns
    yield rf"\begin{{tabular}}{{{''.join(map(_side, columns))}}}"
    yield r"\toprule"
    yield _row([_lines(column.title, column, "b") for column in columns])
    yield r"\midrule"
    for row in panel.rows:
        yield _row([_cell(*pair, panel.stacked) for pair in zip(row, columns, strict=True)])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _side(column: Column) -> str:
    return "l" if column.textual else "r"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _lines(box: Box, column: Column, anchor: str) -> str:
    return _stack(list(map(_escaped, box.lines)), column, anchor)


def _stack(lines: Sequence[str], column: Column, anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    body = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{_side(column)}@{{}}}}{body}\end{{tabular}}"


def _signed(number: str) -> str:
    return re.sub(r"(?<!e)-", "$-$", number)


def _cell(box: Box, column: Column, stacked: bool) -> str:
    if column.textual:
        return _lines(box, column, "t")
    text = _signed(_escaped(box.lines[0]))
    text = (rf"\textbf{{{text}}}" if box.bold else text) + _STAR * box.starred
    if not box.interval:
        return text
    interval = f"{{{_signed(box.interval)}}}"
    return _stack([text, interval], column, "t") if stacked else rf"{text}\kern0.7em{interval}"
