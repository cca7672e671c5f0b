"""Writes made-up masks of discs into `masks`: the truth, and two systems' predictions."""

from pathlib import Path

import numpy as np

SIDE = 96
#: How many pixels each is off by, as a standard deviation.
ERRORS = {"truth": 0.0, "new": 1.5, "old": 3.0}


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    rows, columns = np.indices((SIDE, SIDE))
    for image in range(24):
        disc = rng.uniform([30, 30, 5], [66, 66, 28])
        for name, error in ERRORS.items():
            row, column, radius = rng.normal(disc, error)
            (folder / name).mkdir(parents=True, exist_ok=True)
            inside = np.hypot(rows - row, columns - column) <= radius
            np.save(folder / name / f"disc_{image}.npy", inside.astype(np.uint8))


if __name__ == "__main__":
    main(Path("masks"))
