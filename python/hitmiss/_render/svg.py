"""A confusion matrix as inline SVG, whose size is bounded whatever the class count."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitmiss._render.elements import Block, Cells, Drawing, Heading, Sentence, Spot, of_confusion
from hitmiss._render.figures import amount
from hitmiss._render.spelling import harmless, named, shortened, width

# The matrix is drawn whole up to the first size, else cut to the second.
_MOST_LABELS = 80
_MOST_CONFUSED = 40
_MOST_NUMBERED = 15
_MOST_TOOLTIPS = 400
_WIDEST_LABEL = 30
_SMALLEST_FONT = 9
_SHADES = 20
_HIT, _MISS = "#1d5fa8", "#c2410c"


def heat_map_blocks(cells: Cells) -> list[Block]:
    labels, n_classes, truths, preds, amounts = cells
    if not len(amounts):
        return []
    key = "Rows are true, columns predicted. Hits are blue and misses orange, "
    key += "stronger for a larger share of the row."
    shown = np.arange(len(labels))
    if len(labels) > _MOST_LABELS:
        shown = _most_confused(truths, preds, amounts)
        key += f" Of {len(labels):,} labels, these are the {len(shown)} in the largest confusions."
    places = np.full(len(labels), -1)
    places[shown] = np.arange(len(shown))
    kept = (places[truths] >= 0) & (places[preds] >= 0)
    counts = np.zeros((len(shown), len(shown)), amounts.dtype)
    counts[places[truths[kept]], places[preds[kept]]] = amounts[kept]
    totals = np.bincount(truths.astype(np.intp), amounts, len(labels))[shown, None]
    shares = np.divide(counts, totals, out=np.zeros(counts.shape), where=totals > 0)
    # A label that is not a class has a column but no row.
    n_rows = np.count_nonzero(shown < n_classes)
    drawing = _drawing([labels[i] for i in shown.tolist()], counts[:n_rows], shares[:n_rows])
    return [Heading("Confusion matrix"), Sentence(key), drawing]


def _most_confused(
    truths: NDArray[Any], preds: NDArray[Any], amounts: NDArray[Any]
) -> NDArray[Any]:
    """The labels of the largest misses, and of the largest hits if those are too few."""
    order = np.lexsort((-amounts.astype(float), truths == preds))[: _MOST_CONFUSED**2]
    ends = np.column_stack((truths[order], preds[order])).ravel().tolist()
    return np.sort(list(dict.fromkeys(ends))[:_MOST_CONFUSED])


def _drawing(labels: list[Any], counts: NDArray[Any], shares: NDArray[np.float64]) -> Drawing:
    names = [harmless(named(label)) for label in labels]
    numbered = len(names) <= _MOST_NUMBERED
    if numbered:
        side = max(44, 12 + 7 * max(len(amount(n)) for n in counts.ravel().tolist()))
    else:
        side = min(28, max(11, 760 // len(names)))
    font = min(13, side - 1)
    short = [shortened(name, _WIDEST_LABEL) for name in names]
    longest = round(0.62 * font * max(map(width, short))) + 10
    level = longest <= side + 4
    top = 24 if level else longest
    across, down = side * len(names), side * len(counts)
    parts = [f'<rect width="{across}" height="{down}" fill="none" stroke="#8886"/>']
    parts += _squares(shares, side)
    for i, name in enumerate(map(escape, short)):
        middle = (i + 0.5) * side
        if i < len(counts):
            parts.append(f'<text x="-6" y="{middle}" text-anchor="end">{name}</text>')
        if level:
            parts.append(f'<text x="{middle}" y="-12" text-anchor="middle">{name}</text>')
        else:
            parts.append(f'<text transform="translate({middle} -6)rotate(-90)">{name}</text>')
    largest = set(np.argsort(-counts.astype(float), axis=None, kind="stable")[:_MOST_TOOLTIPS])
    spots = {}
    for row, column in np.argwhere(counts).tolist():
        x, y, share = column * side, row * side, shares[row, column]
        count = amount(counts[row, column].item())
        if numbered:
            ink = ' fill="#fff"' if share > 0.55 else ""
            place = f'x="{x + side / 2}" y="{y + side / 2}" text-anchor="middle"'
            parts.append(f"<text {place}{ink}>{count}</text>")
        tip = escape(f"{short[row]} \u2192 {short[column]}: {count} ({share:.1%})")
        place = f'x="{x}" y="{y}" width="{side}" height="{side}"'
        spots[of_confusion(labels[row], labels[column])] = Spot(place, tip)
        if row * len(names) + column in largest:
            parts.append(f'<rect {place} fill="#0000"><title>{tip}</title></rect>')
    wide = longest + across + 1
    size = f"{wide} {top + down + 1}"
    svg = (
        f'<svg role="img" aria-label="Confusion matrix" width="{wide}" '
        # On a narrow screen it shrinks while it can be read, and then scrolls.
        f'style="min-width:{wide * _SMALLEST_FONT // font}px" '
        f'viewBox="{-longest} {-top} {size}" font-size="{font}" fill="currentColor" '
        f'dominant-baseline="central">{"".join(parts)}</svg>'
    )
    return Drawing(svg, spots)


def _squares(shares: NDArray[np.float64], side: int) -> Iterator[str]:
    """One path for each shade, which takes far fewer bytes than an element for each cell."""
    # The root keeps a rare mistake visible beside a full diagonal.
    shades = np.ceil(np.sqrt(shares) * _SHADES).astype(int)
    diagonal = np.eye(len(shares), shares.shape[1], dtype=np.bool_)
    for colour, own in ((_HIT, shades * diagonal), (_MISS, shades * ~diagonal)):
        for shade in np.unique(own[own > 0]).tolist():
            corners = (np.argwhere(own == shade) * side).tolist()
            path = "".join(f"M{x} {y}h{side}v{side}h-{side}z" for y, x in corners)
            yield f'<path fill="{colour}" opacity="{shade / _SHADES}" d="{path}"/>'
