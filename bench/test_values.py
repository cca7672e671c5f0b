"""Values: means, intervals and replicates of per-row numbers."""

import numpy as np
import pytest

import hitmiss as hm
from bench.harness import Peer, peak_megabytes


@pytest.mark.parametrize("kind", ["float64", "bool"])
def test_mean_and_interval(table, scaled, kind):
    rng, n = np.random.default_rng(0), scaled(100_000_000)
    x = rng.normal(size=n) if kind == "float64" else rng.random(n) < 0.7

    def agrees(ours, theirs):
        found = (ours.estimate, (ours.high - ours.low) / 3.92 * n**0.5)
        return np.allclose(found, theirs, rtol=0.01)

    table.race(
        f"Mean and interval of 100 million {kind}",
        lambda: hm.Values(x).interval("mean"),
        [Peer("numpy", lambda: (x.mean(), x.std()), agrees)],
        target=4,
    )


def test_replicates(table, scaled):
    rng = np.random.default_rng(0)
    x = rng.normal(size=scaled(500_000))

    def indexing():
        return np.array([x[rng.integers(len(x), size=len(x))].mean() for _ in range(200)])

    table.race(
        "1,000 replicates of the mean of 500,000 distinct values",
        lambda: hm.Values(x).bootstrap("mean", n_resamples=1000),
        [Peer("numpy", indexing, lambda a, b: np.isclose(a.std(), b.std(), rtol=0.25), share=0.2)],
        target=8,
    )


def test_memory_of_a_file(table, scaled, tmp_path):
    path, n = tmp_path / "values.csv", scaled(200) * 100_000
    with path.open("w") as file:
        file.write("value\n")
        for block in np.array_split(np.random.default_rng(0).random(n), scaled(200)):
            file.write("\n".join(map(str, block.tolist())) + "\n")
    work = f"assert hitmiss.Values.from_files({str(path)!r}).n_rows == {n}"
    _, peak = peak_megabytes("import hitmiss", work)
    table.figure("Peak memory, 20 million distinct values from a CSV file", peak, "MB", under=250)
