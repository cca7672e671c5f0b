"""Reads Inspect's logs through its own reader, since its makers do not promise the format."""

import json
import math
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hitmiss._base.extras import require
from hitmiss._errors import InputError
from hitmiss._inputs.columns import Column, as_column
from hitmiss._inputs.sources.table import PEEKED, Batch, Table, as_text

_GRADES, _WORDS = ("C", "P", "I", "N"), ("yes", "no", "true", "false")
_TRANSCRIPT = {"messages", "events", "store", "attachments"}


class InspectLog(Table):
    """A row for each sample and epoch."""

    format = "inspect"

    def __init__(self, name: str, path: str, mapped: Collection[Any]) -> None:
        """The `mapped` grades are left as text, and so is any that Inspect has no number for."""
        log = require("inspect_ai.log", "inspect").read_eval_log(
            Path(path).absolute(),
            format="eval" if zipfile.is_zipfile(path) else "json",
            exclude_fields=_TRANSCRIPT,
        )
        if not log.samples:
            raise InputError("the log holds no samples", "run the evaluation with samples logged")
        to_float = require("inspect_ai.scorer", "inspect").value_to_float()

        def grade(value: Any) -> Any:
            if not isinstance(value, str):
                return math.nan if value is None else to_float(value)
            is_known = value in _GRADES or value.lower() in _WORDS
            return to_float(value) if is_known and value not in mapped else value

        scores, metadata = [], []
        for sample in log.samples:
            given = _leaves({key: score.value for key, score in (sample.scores or {}).items()})
            # Inspect too takes a None among a scorer's values for unscored.
            is_valid = getattr(sample, "invalidation", None) is None
            scores.append({key: grade(value if is_valid else None) for key, value in given})
            metadata.append(dict(_leaves(sample.metadata or {}, "metadata.", lists_as_text=True)))
        self.name = name
        self.task: str = log.eval.task
        self.status: str = log.status
        self.reducers: list[str] = log.eval.config.epochs_reducer or ["mean"]
        self.scorers = _keys(scores)
        self.has_epochs = len({sample.epoch for sample in log.samples}) > 1
        described = _keys(metadata)
        self.columns = ["id", "epoch", *self.scorers, *described]
        self._values: list[list[Any]] = [
            [sample.id for sample in log.samples],
            [sample.epoch for sample in log.samples],
            *([row.get(key, math.nan) for row in scores] for key in self.scorers),
            *([row.get(key) for row in metadata] for key in described),
        ]

    def peek(self, column: int) -> list[str]:
        return as_text(self._values[column][:PEEKED])

    def batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        yield Batch(len(self._values[0]), 1.0, partial(self._decoded, wanted))

    def _decoded(self, wanted: Sequence[int]) -> list[Column]:
        return [as_column(self._values[c], f"column {self.columns[c]!r}") for c in wanted]


def _leaves(
    values: Mapping[Any, Any], above: str = "", *, lists_as_text: bool = False
) -> Iterator[tuple[str, Any]]:
    """Each single value with its dotted path."""
    for key, value in values.items():
        if isinstance(value, list):
            value = json.dumps(value) if lists_as_text else dict(enumerate(value))
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{above}{key}.", lists_as_text=lists_as_text)
        else:
            yield f"{above}{key}", value


def _keys(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))
