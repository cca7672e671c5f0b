"""Simulates test sets, prints the error rates of intervals and tests, and saves them as JSON."""

import argparse
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import hitmiss as hm
from bench import DATA, THREADS, coverage, markdown
from bench.calibration import grid, study
from bench.calibration.trials import Outcome, Trial

SIMULATIONS, RESAMPLES = 2000, 400
SIMULATIONS_PER_TASK = 100
# Methods that are shown only for comparison would take most of the time.
SIMULATIONS_WITH_PEERS = 400


def start_worker() -> None:
    hm.set_num_threads(1)
    # BCa warns on a perfect score, which some populations often give.
    warnings.simplefilter("ignore", hm.HitmissWarning)


def simulate(
    trial: Trial | grid.Cell, simulations: range, n_resamples: int, seed: int
) -> list[Outcome]:
    """A simulation is seeded by its trial and number, so that selecting trials changes none."""
    key = zlib.crc32(trial.name.encode())
    return [
        trial.run(np.random.default_rng([seed, key, n]), n_resamples, n < SIMULATIONS_WITH_PEERS)
        for n in simulations
    ]


def judged(
    pool: ProcessPoolExecutor, trial: Trial | grid.Cell, arguments: argparse.Namespace
) -> list[dict[str, str]]:
    numbers, how = range(arguments.simulations), (arguments.resamples, arguments.seed)
    tasks = [
        pool.submit(simulate, trial, numbers[start : start + SIMULATIONS_PER_TASK], *how)
        for start in numbers[::SIMULATIONS_PER_TASK]
    ]
    outcomes = [outcome for task in tasks for outcome in task.result()]
    names = dict.fromkeys(name for outcome in outcomes for name in outcome)
    rows = trial.judge(
        {name: np.array([o[name] for o in outcomes if name in o], float) for name in names}
    )
    return rows if isinstance(rows, list) else [rows]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.calibration", description=__doc__)
    parser.add_argument(
        "-k", default="", metavar="TEXT", help="only rows with this in their title, name or metric"
    )
    parser.add_argument(
        "--simulations", type=int, default=SIMULATIONS, metavar="N", help="for each row"
    )
    parser.add_argument(
        "--resamples", type=int, default=RESAMPLES, metavar="N", help="for each test set"
    )
    parser.add_argument("--seed", type=int, default=0, help="another one gives other test sets")
    parser.add_argument("--without-grid", action="store_true", help="which takes most of the time")
    arguments = parser.parse_args()
    if min(arguments.simulations, arguments.resamples) < 2:
        parser.error("--simulations and --resamples must be at least 2")
    tables = {
        title: [t for t in trials if arguments.k.lower() in f"{title} {t.name} {t.metric}".lower()]
        for title, trials in (study.tables() | {coverage.GRID: grid.cells(arguments.seed)}).items()
    }
    if arguments.without_grid:
        del tables[coverage.GRID]
    if not any(tables.values()):
        parser.error(f"no row has {arguments.k!r} in its title, name or metric")

    is_standard = (arguments.simulations, arguments.resamples) == (SIMULATIONS, RESAMPLES)
    with ProcessPoolExecutor(THREADS, initializer=start_worker) as pool:
        for title, trials in tables.items():
            if rows := [row for trial in trials for row in judged(pool, trial, arguments)]:
                print(f"\n### {title}\n\n{markdown.grid(rows)}", flush=True)
                if is_standard:
                    coverage.update(title, rows, is_whole=not arguments.k and DATA.is_dir())


if __name__ == "__main__":
    main()
