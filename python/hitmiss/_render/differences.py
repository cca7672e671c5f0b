"""Differences and their intervals as inline SVG, with an axis for each metric.

Widths are percentages, so that a panel fits any screen and its text keeps its size.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape

from hitmiss._render.elements import Gap, Panel
from hitmiss._render.figures import Style
from hitmiss._render.spelling import harmless, named, shortened, width

_BETTER, _WORSE, _UNCLEAR = "#3b82d6", "#e0620d", "#888"
_WIDEST_PAIR = 36
_TOP, _ROW, _BELOW = 26, 42, 22
# The share of the width, in percent, that is kept free at each end for the ticks' labels.
_MARGIN = 7
_MOST_STEPS = 4


def panels(each: Sequence[Panel], style: Style) -> str:
    drawn = "".join(f"<div>{_svg(panel, style)}</div>" for panel in each)
    return f'<div class="panels">{drawn}</div>'


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the finite values, and zero."""
    spanned = [0.0, *filter(math.isfinite, values)]
    low, high = min(spanned), max(spanned)
    if high - low < 1e-12:
        return [-0.1, 0.0, 0.1]
    least = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next((power * times for times in (1, 2, 5) if power * times >= least), power * 10)
    return [step * i for i in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _place(value: float, ticks: Sequence[float]) -> str:
    """An open end of an interval runs to the edge."""
    share = (value - ticks[0]) / (ticks[-1] - ticks[0])
    return f"{min(max(_MARGIN + share * (100 - 2 * _MARGIN), 0), 100):.2f}%"


def _svg(panel: Panel, style: Style) -> str:
    ticks = _ticks([value for gap in panel.gaps for value in gap.difference])
    bottom, metric = _TOP + _ROW * len(panel.gaps), escape(harmless(panel.metric))
    remark = '<tspan font-weight="400" opacity=".72"> (lower is better)</tspan>'
    title = metric + remark * panel.lower_is_better
    parts = [f'<text y="10" font-size="14" font-weight="600">{title}</text>']
    for tick in ticks:
        x, text = _place(tick, ticks), f"{100 * tick:g}%" if style.percent else f"{tick:g}"
        weight = 'opacity=".72"' if tick else 'font-weight="700"'
        parts.append(f'<text x="{x}" y="{bottom + 12}" text-anchor="middle" {weight}>{text}</text>')
    for i, gap in enumerate(panel.gaps):
        parts += _row(gap, _TOP + _ROW * i, ticks, panel, style)
    return (
        f'<svg role="img" aria-label="Differences in {metric}" width="100%" '
        f'height="{bottom + _BELOW}" font-size="12" fill="currentColor" '
        f'dominant-baseline="central">{"".join(parts)}</svg>'
    )


def _row(gap: Gap, top: int, ticks: Sequence[float], panel: Panel, style: Style) -> Iterator[str]:
    (estimate, low, high), y = gap.difference, top + 29
    names = [harmless(named(name)) for name in (gap.a, gap.b) if name is not None]
    longest = max(_WIDEST_PAIR // 2, _WIDEST_PAIR - min(map(width, names))) if gap.b else 60
    # The isolates keep right-to-left names on their own sides of the minus.
    title = " \u2212 ".join(f"&#x2068;{escape(shortened(own, longest))}&#x2069;" for own in names)
    figure = "+" * (estimate > 0 and gap.b is not None) + style.spell(gap.difference).text
    yield f'<text y="{top + 9}">{title}</text>'
    yield f'<text x="100%" y="{top + 9}" text-anchor="end">{figure}</text>'
    yield f'<line x2="100%" y1="{y}" y2="{y}" stroke="#8884"/>'
    for tick in dict.fromkeys([*ticks, panel.reference]):
        x, reach = _place(tick, ticks), 11 if tick == panel.reference else 4
        ink = 'class="zero" stroke="currentColor" stroke-width="1.5"'
        ink = ink if tick == panel.reference else 'stroke="#8886"'
        yield f'<line x1="{x}" x2="{x}" y1="{y - reach}" y2="{y + reach}" {ink}/>'
    colour = _BETTER if (estimate < 0) == panel.lower_is_better else _WORSE
    colour, fill = (colour, colour) if gap.significant else (_UNCLEAR, "var(--paper)")
    if not math.isnan(low):
        ends = f'x1="{_place(low, ticks)}" x2="{_place(high, ticks)}" y1="{y}" y2="{y}"'
        yield f'<line class="interval" {ends} stroke="{colour}" stroke-width="3"/>'
    if not math.isnan(estimate):
        ink = f'stroke="{colour}" stroke-width="2" style="fill:{fill}"'
        yield f'<circle cx="{_place(estimate, ticks)}" cy="{y}" r="4.5" {ink}/>'
