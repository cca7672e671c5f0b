"""The latest measurements, kept as JSON: one file for each vector back end."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench.rows import Figure, Race, Timing

FOLDER = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Measured:
    """The rows of one benchmark, and the machine and build that gave them."""

    setting: str
    rows: list[Race | Figure]


#: By topic, then by the benchmark's name in pytest.
Results = dict[str, dict[str, Measured]]


def load(backend: str, folder: Path = FOLDER) -> Results:
    path = folder / f"{backend}.json"
    topics = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {
        topic: {
            name: Measured(test["setting"], [_row(row) for row in test["rows"]])
            for name, test in tests.items()
        }
        for topic, tests in topics.items()
    }


def update(backend: str, new: Results, known: dict[str, list[str]], folder: Path = FOLDER) -> None:
    """Replaces what was measured again. ``known`` lists the benchmarks that a topic still has."""
    results = load(backend, folder)
    for topic, tests in new.items():
        latest = results.get(topic, {}) | tests
        results[topic] = {name: latest[name] for name in known[topic] if name in latest}
    topics = {
        topic: {name: asdict(test) for name, test in results[topic].items()}
        for topic in sorted(results)
    }
    text = json.dumps(topics, indent=1, ensure_ascii=False)
    folder.mkdir(exist_ok=True)
    (folder / f"{backend}.json").write_text(text + "\n", encoding="utf-8")


def _row(fields: dict[str, Any]) -> Race | Figure:
    if "rival" not in fields:
        return Figure(**fields)
    peers = {name: Timing(**timing) for name, timing in fields["peers"].items()}
    return Race(**fields | {"peers": peers})
