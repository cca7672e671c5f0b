"""Times a seeded sample of the grid, and prints it with the worst cell first."""

import argparse
import json
import math
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import hitmiss as hm
from bench import markdown, memory, results
from bench.grid.cells import SIZES, Workload, all_cells
from bench.grid.tables import rows_of


def seconds(run: Callable[[], float]) -> tuple[float, float]:
    """The answer, and the best time of as many calls as a tenth of a second allows."""
    start = time.perf_counter()
    answer, first = run(), time.perf_counter() - start
    repeats = min(int(0.1 / first), 20) + (first < 0.5)
    return answer, min([first, *timeit.repeat(run, number=1, repeat=repeats)])


def measure(workload: Workload) -> dict[str, Any]:
    before = memory.restart_peak() if sys.platform == "linux" else None
    answer, ours = seconds(workload.ours)
    peak = None if before is None else memory.peak() - before
    wanted, plain = seconds(workload.plain)
    # A comparison's report may rank by another metric, and then does not hold this one.
    if not (math.isclose(answer, wanted, rel_tol=1e-6) or math.isnan(answer)):
        raise SystemExit(f"{workload.title}: hitmiss gives {answer}, and numpy {wanted}")
    cell = workload.cell
    sizes = {"size": cell.size, "input_mb": round(workload.megabytes, 1), "peak_mb": peak}
    return {"workload": workload.title, "call": cell.call, "ours": ours, "plain": plain, **sizes}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.grid", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=300, help="stop after about so long")
    parser.add_argument("--size", type=int, choices=SIZES, help="only the cells of this size")
    parser.add_argument("-k", default="", help="only the cells that have all these words")
    parser.add_argument("--save", action="store_true", help="keep the results for the manual")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    cells = [
        cell
        for cell in all_cells()
        if arguments.size in (None, cell.size)
        and set(arguments.k.split()) <= set(" ".join([cell.task.name, *cell[1:4]]).split())
    ]
    rng, end, found = np.random.default_rng(arguments.seed), time.time() + arguments.seconds, []
    with tempfile.TemporaryDirectory() as folder:
        for index in rng.permutation(len(cells)):
            if time.time() < end:
                found.append(measure(Workload(cells[index], rng, Path(folder))))
    print(markdown.grid(rows_of(found)))
    if arguments.save:
        build = hm.build_info()
        saved = {"seed": arguments.seed, "simd": build["simd"], "of": len(cells), "cells": found}
        (results.FOLDER / "grid.json").write_text(json.dumps(saved, indent=0) + "\n")


if __name__ == "__main__":
    main()
