"""A topic's rows as Markdown."""

from collections.abc import Collection, Sequence

from bench.results import Measured
from bench.rows import Figure, Race, Timing

SCALED_UP = "†"


def section(topic: str, tests: Collection[Measured]) -> str:
    parts = [f"## {topic.capitalize()}", *dict.fromkeys(test.setting for test in tests)]
    rows = [row for test in tests for row in test.rows]
    if races := [row for row in rows if isinstance(row, Race)]:
        parts.append(grid([_race_cells(race) for race in races]))
    if any(timing.scaled_up for race in races for timing in race.peers.values()):
        parts.append(f"{SCALED_UP} Timed on part of the workload and scaled up.")
    if figures := [row for row in rows if isinstance(row, Figure)]:
        parts.append(grid([_figure_cells(figure) for figure in figures]))
    return "\n\n".join(parts) + "\n"


def against_rival(race: Race) -> str:
    scaled_up = SCALED_UP * race.peers[race.rival].scaled_up
    return f"{_duration(race.seconds)}, {number(race.ratio)}× {race.rival}{scaled_up}"


def _race_cells(race: Race) -> dict[str, str]:
    return {
        "Workload": race.workload,
        "hitmiss": _duration(race.seconds),
        **({"Read only": _duration(race.read_only)} if race.read_only else {}),
        **{name: _timing(timing) for name, timing in race.peers.items()},
        "Ratio": f"{number(race.ratio)}× {race.rival}",
        "Target": f"{race.target:g}×" if race.target else "",
        "Met": race.verdict,
    }


def _figure_cells(figure: Figure) -> dict[str, str]:
    bounds = {"at least": figure.at_least, "under": figure.under}
    targets = [f"{side} {number(n)} {figure.unit}" for side, n in bounds.items() if n is not None]
    return {
        "Workload": figure.workload,
        "hitmiss": f"{number(figure.value)} {figure.unit}",
        **{name: f"{number(n)} {figure.unit}" for name, n in figure.peers.items()},
        "Target": ", ".join(targets),
        "Met": figure.verdict,
    }


def grid(rows: Sequence[dict[str, str]]) -> str:
    """A table with every column that any row has, and the judgement last."""
    names = dict.fromkeys(name for row in rows for name in row)
    header = sorted(names, key=lambda name: name in ("Ratio", "Target", "Met"))
    lines = [header, ["---"] * len(header), *([row.get(n, "") for n in header] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _timing(timing: Timing) -> str:
    return _duration(timing.seconds) + SCALED_UP * timing.scaled_up


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{number(seconds)} s"
    return f"{number(seconds * 1e3)} ms" if seconds >= 1e-3 else f"{number(seconds * 1e6)} µs"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
