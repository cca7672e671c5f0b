"""Seeded workloads."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Column = NDArray[Any]


def predictions(
    n_rows: int, n_classes: int, dtype: DTypeLike = np.int64, seed: int = 0
) -> tuple[Column, Column]:
    """A uniform truth, and a prediction that copies it 85% of the time and is otherwise uniform."""
    rng = np.random.default_rng(seed)
    truth, pred = rng.integers(n_classes, size=(2, n_rows), dtype=np.dtype(dtype))
    np.copyto(pred, truth, where=rng.random(n_rows, np.float32) < 0.85)
    return truth, pred


def masks(n_rows: int, n_classes: int) -> tuple[Column, Column]:
    """Pixels in runs of 200, and a prediction that is the truth shifted by 7."""
    runs = np.random.default_rng(0).integers(n_classes, size=n_rows // 200 + 1, dtype=np.uint8)
    truth = np.repeat(runs, 200)[:n_rows]
    return truth, np.roll(truth, 7)


def label_names(n_classes: int) -> list[str]:
    """Names of 6 to 24 bytes, on both sides of what Arrow and the look-up tables keep inline."""
    stems = ["card", "refund", "transfer", "top_up_failed", "pending_cash_withdraw"]
    return [f"{stems[code % len(stems)]}_{code}" for code in range(n_classes)]


def systems(n_rows: int, n_classes: int, n_systems: int) -> tuple[Column, dict[str, Column]]:
    """A uniform truth, and numbered systems that each copy it 85% of the time."""
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_rows)
    return truth, {
        str(system): np.where(
            rng.random(n_rows) < 0.85, truth, rng.integers(n_classes, size=n_rows)
        )
        for system in range(n_systems)
    }
