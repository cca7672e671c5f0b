"""One cell of the grid: its rows, hitmiss's way to an answer, and the plain way."""

import itertools
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from PIL import Image

import hitmiss as hm
from bench.grid.tasks import TASKS, Task

MODIFIERS = ("plain", "weights", "groups", "slices", "two systems", "five systems")
CALLS = ("score", "interval", "test", "report", "mean_over", "find_slices")
INTERFACES = ("arrays", "updates", "CSV", "Parquet", "command", "hitmiss.metrics", "PNG")
SIZES = (1_000, 100_000, 10_000_000)
_FILES = ("CSV", "Parquet", "command")
_COLUMNS = {"weights": "sample_weight", "groups": "groups", "slices": "slices"}
_BATCH = 512
_IMAGES, _IMAGE_HEIGHT = 10, 8


class Cell(NamedTuple):
    task: Task
    modifier: str
    call: str
    interface: str
    #: The values in the truth, before a seed varies that.
    size: int
    has_many_classes: bool

    @property
    def systems(self) -> int:
        return {"two systems": 2, "five systems": 5}.get(self.modifier, 1)

    @property
    def exists(self) -> bool:
        task, modifier, call, interface, size, has_many_classes = self
        is_simple = modifier in ("plain", "weights") and call == "score" and task.function
        return not (
            (call == "test" and self.systems == 1)
            or (has_many_classes and len(set(task.classes)) == 1)
            or (interface in _FILES and task.is_wide)
            or (interface == "command" and call != "report")
            or (interface == "updates" and size > SIZES[1])
            or (interface == "hitmiss.metrics" and not is_simple)
            or (call == "mean_over" and modifier not in ("groups", "slices"))
            or (call == "find_slices" and (modifier != "slices" or interface not in _FILES))
            or (interface == "PNG" and (task.name != "labels" or modifier in _COLUMNS))
        )


def all_cells() -> Iterator[Cell]:
    each = itertools.product(TASKS, MODIFIERS, CALLS, INTERFACES, SIZES, (False, True))
    return (cell for cell in itertools.starmap(Cell, each) if cell.exists)


class Workload:
    """`ours` and `plain` both give the first system's score on all the rows.

    A search or a mean has no such score, so `ours` is then NaN.
    """

    def __init__(self, cell: Cell, rng: np.random.Generator, folder: Path) -> None:
        self.cell, self.task = cell, cell.task
        classes = round(cell.task.classes[cell.has_many_classes] * rng.uniform(0.8, 1.25))
        rows = round(cell.size * rng.uniform(0.7, 1.3) / (classes if cell.task.is_wide else 1))
        rows = max(rows, 20 * classes * cell.task.is_wide)
        rows -= rows % (_IMAGES * _IMAGE_HEIGHT) * (cell.interface == "PNG")
        self.truth, self.preds = cell.task.draw(rng, rows, classes, cell.systems)
        self.extra = {
            "weights": rng.uniform(0.5, 2, rows),
            "groups": rng.integers(max(rows // rng.integers(4, 40), 20), size=rows),
            "slices": rng.integers(rng.integers(3, 12), size=rows),
        }.get(cell.modifier)
        is_spans = cell.task.name == "spans"
        self.options = {"tags": ["O", *(f"B-{own}" for own in range(classes))]} if is_spans else {}
        self.names = [f"s{system}" for system in range(cell.systems)]
        arrays = [own for own in (self.truth, *self.preds, self.extra) if own is not None]
        self.megabytes = sum(own.nbytes for own in arrays) / 1e6
        shape = " × ".join(f"{length:,}" for length in self.preds[0].shape)
        of_labels = f" of {classes} classes" * (cell.task.name == "labels")
        self.title = f"{cell.task.name}, {shape} {self.preds[0].dtype}{of_labels}; " + "; ".join(
            cell[1:4]
        )
        self.path = folder / ("rows.parquet" if cell.interface == "Parquet" else "rows.csv")
        if cell.interface in _FILES:
            columns = {"truth": self.truth, **dict(zip(self.names, self.preds, strict=True))}
            frame = pl.DataFrame(
                {k: v for k, v in {**columns, "extra": self.extra}.items() if v is not None}
            )
            (frame.write_parquet if cell.interface == "Parquet" else frame.write_csv)(self.path)

        if cell.interface == "PNG":
            for name, side in zip(["truth", *self.names], [self.truth, *self.preds], strict=True):
                (folder / name).mkdir(exist_ok=True)
                pixels = side.astype(np.uint8 if classes <= 256 else np.uint16)
                for at, image in enumerate(pixels.reshape(_IMAGES, _IMAGE_HEIGHT, -1)):
                    Image.fromarray(image).save(folder / name / f"{at}.png", compress_level=1)

    def ours(self) -> float:
        metric, call = self.task.metric, self.cell.call
        if self.cell.interface == "hitmiss.metrics" and self.task.function:
            return self.task.function(self.truth, self.preds[0], sample_weight=self.extra)
        if self.cell.interface == "command":
            return self._first_score(
                json.loads(subprocess.check_output(self._command(), stderr=subprocess.DEVNULL))
            )
        if call == "find_slices":
            truth = {} if self.truth is None else {"true": "truth"}
            hm.find_slices(self.path, task=self.task.name, pred="s0", **truth)
            return np.nan
        counted = self._counted()
        if call == "mean_over":
            counted.score(metric, mean_over=self.cell.modifier)
            return np.nan
        if call == "report":
            report = counted.report()
            str(report)
            return self._first_score(report.to_dict())
        if call == "test":
            counted.test("s0", "s1", metric)
        systems = [counted[name] for name in self.names] if self.cell.systems > 1 else [counted]
        parts = [*systems, *(counted.by_slice().values() if self.cell.modifier == "slices" else ())]
        if call == "test":
            parts = parts[:1]
        found = [
            own.interval(metric).estimate if call == "interval" else own.score(metric)
            for own in parts
        ]
        return float(found[0])

    def plain(self) -> float:
        """Only the bare scores, of each system and each slice, whatever the call is."""
        truth, preds, extra = self.truth, self.preds, self.extra
        if self.cell.interface == "command":
            subprocess.run([sys.executable, "-c", "import numpy, polars"], check=True)
        if self.cell.interface in _FILES:
            frame = (pl.read_parquet if self.cell.interface == "Parquet" else pl.read_csv)(
                self.path
            )
            column = lambda name: frame[name].to_numpy() if name in frame else None  # noqa: E731
            truth, preds, extra = column("truth"), list(map(column, self.names)), column("extra")
        elif self.cell.interface == "PNG":
            truth, *preds = (
                np.ravel(
                    [Image.open(self.path.parent / name / f"{at}.png") for at in range(_IMAGES)]
                )
                for name in ["truth", *self.names]
            )
        elif self.cell.interface == "updates":
            kept = [
                [None if own is None else own.copy() for own in batch] for batch in self._batches()
            ]
            truth, *preds, extra = (
                None if own[0] is None else np.concatenate(own) for own in zip(*kept, strict=True)
            )
        if self.cell.modifier == "slices":
            for value in np.flatnonzero(np.bincount(extra)):
                rows = extra == value
                self.task.plain(None if truth is None else truth[rows], preds[0][rows], None)
        weights = extra if self.cell.modifier == "weights" else None
        return [self.task.plain(truth, pred, weights) for pred in preds][0]  # noqa: RUF015

    def _batches(self) -> Iterator[list[Any]]:
        for start in range(0, len(self.preds[0]), _BATCH):
            columns = (self.truth, *self.preds, self.extra)
            yield [None if own is None else own[start : start + _BATCH] for own in columns]

    def _counted(self) -> Any:
        several, keyword = self.cell.systems > 1, _COLUMNS.get(self.cell.modifier)
        kind = hm.Comparison if several else self.task.kind
        options = self.options | ({"task": self.task.name} if several else {})
        if self.cell.interface in _FILES:
            options |= {} if self.truth is None else {"true": "truth"}
            options |= {keyword: "extra"} if keyword else {}
            return kind.from_files(self.path, pred=self.names if several else "s0", **options)
        if self.cell.interface == "PNG":
            paths = {name: self.path.parent / name for name in self.names}
            return kind.from_files(
                paths if several else paths["s0"], true_file=self.path.parent / "truth"
            )
        is_whole = self.cell.interface == "arrays"
        counted = kind(**options)
        for truth, *preds, extra in (
            [[self.truth, *self.preds, self.extra]] if is_whole else self._batches()
        ):
            pred = dict(zip(self.names, preds, strict=True)) if several else preds[0]
            rows = [pred] if truth is None and not several else [truth, pred]
            counted.update(*rows, **({keyword: extra} if keyword else {}))
        return counted

    def _command(self) -> list[str]:
        flags = [f"--pred={name}" for name in self.names] + ["--true=truth"] * (
            self.truth is not None
        )
        if keyword := _COLUMNS.get(self.cell.modifier):
            flags.append(f"--{keyword.replace('_', '-')}=extra")
        verb = "compare" if self.cell.systems > 1 else "report"
        return [
            sys.executable,
            "-m",
            "hitmiss",
            verb,
            str(self.path),
            "--format=json",
            f"--task={self.task.name}",
            *flags,
        ]

    def _first_score(self, data: dict[str, Any]) -> float:
        first = next((own for own in data.get("systems", ()) if own["name"] == "s0"), data)
        return float(first["scores"].get(self.task.metric, {"estimate": np.nan})["estimate"])
