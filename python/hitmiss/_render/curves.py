"""Curves in the unit square as plain data, and as inline SVG."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitmiss._render.elements import Block, Drawing, Heading
from hitmiss._render.spelling import harmless, shortened, with_level

#: Each kind of curve's title, and what runs across and up.
AXES = {
    "roc": ("ROC", "False positive rate", "Recall"),
    "pr": ("Precision and recall", "Recall", "Precision"),
    "reliability": ("Reliability", "Predicted probability", "Observed share"),
}
COLOURS = (
    *("#2f7ed8", "#e0620d", "#1a9e6c", "#c2479b", "#8a63d2"),
    *("#b8960c", "#17a5b8", "#d63a3a", "#8c6d4f", "#808080"),
)
_WIDEST_NAME = 20
_SIDE, _LEFT, _TOP, _BELOW, _KEY_ROW = 280, 48, 28, 46, 17


class Line(NamedTuple):
    #: Empty if it is the only one.
    name: str
    #: The score that sums it up, in words.
    summary: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    def key(self, name: str) -> str:
        return f"{name}: {self.summary}" if name else self.summary


class Chart(NamedTuple):
    kind: str
    lines: Sequence[Line]
    #: Follows the title.
    remark: str = ""
    #: The x and y of a chosen threshold.
    mark: tuple[float, float] | None = None

    @property
    def title(self) -> str:
        return AXES[self.kind][0] + self.remark

    @property
    def has_diagonal(self) -> bool:
        """Whether the diagonal means something: chance, or perfect calibration."""
        return self.kind != "pr"

    @property
    def band_opacity(self) -> float:
        return 0.2 if len(self.lines) <= 3 else 0.08

    def points(self, line: Line) -> NDArray[np.float64]:
        """Rows of x, y, low and high to join with straight lines."""
        points = np.column_stack((line.x, line.y, line.low, line.high))
        points = points[np.isfinite(points[:, :2]).all(axis=1)]
        points[:, 2:] = np.where(np.isnan(points[:, 2:]), points[:, 1:2], points[:, 2:])
        if self.kind == "pr" and len(points):
            # Each precision holds back to the recall before it, as in average precision.
            points = np.repeat(points if points[0, 0] <= points[-1, 0] else points[::-1], 2, axis=0)
            points[:, 0] = np.append(0, points[:-1, 0])
        return points


def chart_blocks(charts: Sequence[Chart], confidence: float | None) -> list[Block]:
    """The charts side by side, with bands if there is a level."""
    drawn = "".join(_svg(chart, confidence is not None) for chart in charts)
    title = Heading(with_level("Curves", confidence))
    return [title, Drawing(f"<div>{drawn}</div>")] if charts else []


def _svg(chart: Chart, banded: bool) -> str:
    parts = list(_frame(chart))
    for i, line in enumerate(chart.lines):
        colour, points = COLOURS[i % len(COLOURS)], chart.points(line)
        if banded:
            outline = _path(np.concatenate((points[:, [0, 2]], points[::-1, [0, 3]])))
            fill = f'fill="{colour}" opacity="{chart.band_opacity}"'
            parts.append(f'<polygon points="{outline}" {fill}/>')
        ink = f'fill="none" stroke="{colour}" stroke-width="1.6" stroke-linejoin="round"'
        parts.append(f'<polyline points="{_path(points[:, :2])}" {ink}/>')
        if chart.kind == "reliability":
            places = _placed(points[:, :2])
            parts += (f'<circle cx="{x:g}" cy="{y:g}" r="2.5" fill="{colour}"/>' for x, y in places)
        key_y = _SIDE + _BELOW + _KEY_ROW * i + 6
        key = escape(line.key(shortened(harmless(line.name), _WIDEST_NAME)))
        parts.append(f'<path d="M0 {key_y}h14" {ink}/><text x="20" y="{key_y}">{key}</text>')
    for x, y in _placed(np.array([chart.mark])) if chart.mark else ():
        parts.append(
            f'<circle cx="{x:g}" cy="{y:g}" r="5" fill="none" stroke="currentColor" '
            f'stroke-width="2"/><text x="{x + (9 if x < _SIDE / 2 else -9):g}" y="{y + 14:g}" '
            f'text-anchor="{"start" if x < _SIDE / 2 else "end"}">chosen threshold</text>'
        )
    across, down = _LEFT + _SIDE + 22, _TOP + _SIDE + _BELOW + _KEY_ROW * len(chart.lines) + 4
    return (
        f'<svg role="img" aria-label="{chart.title}" width="{across}" style="vertical-align:top" '
        f'viewBox="{-_LEFT} {-_TOP} {across} {down}" font-size="12" fill="currentColor" '
        f'dominant-baseline="central">{"".join(parts)}</svg>'
    )


def _frame(chart: Chart) -> Iterator[str]:
    _, across, up = AXES[chart.kind]
    middle, centred = _SIDE // 2, 'text-anchor="middle"'
    for step in range(6):
        at, tick = _SIDE * step // 5, f"{step / 5:g}"
        yield f'<path d="M{at} 0v{_SIDE}M0 {at}h{_SIDE}" stroke="#888" opacity=".25"/>'
        yield f'<text x="{at}" y="{_SIDE + 12}" {centred}>{tick}</text>'
        yield f'<text x="-6" y="{_SIDE - at}" text-anchor="end">{tick}</text>'
    if chart.has_diagonal:
        yield f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#888" stroke-dasharray="4"/>'
    yield f'<text x="{middle}" y="-15" {centred} font-weight="600">{chart.title}</text>'
    yield f'<text x="{middle}" y="{_SIDE + 30}" {centred}>{across}</text>'
    yield f'<text transform="translate(-38 {middle})rotate(-90)" {centred}>{up}</text>'


def _placed(points: NDArray[np.float64]) -> list[list[float]]:
    places: list[list[float]] = (np.abs(points - (0, 1)) * _SIDE).round(1).tolist()
    return places


def _path(points: NDArray[np.float64]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in _placed(points))
