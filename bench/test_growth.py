"""Growth: how the time and memory of a comparison rise with its systems and slices."""

import numpy as np
import pytest

import hitmiss as hm
from bench import data
from bench.harness import peak_megabytes


def test_report_of_many_systems(table, scaled):
    def seconds(n_systems):
        truth, preds = data.systems(scaled(10_000), 20, n_systems)

        def report():
            return hm.Comparison(truth, preds).report().to_dict()

        assert len(report()["systems"]) == n_systems
        return table.seconds(report)

    few, many = seconds(5), seconds(50)
    table.figure("Default report of 50 systems, 10,000 rows, 20 classes", many, "s")
    table.figure("The same, against 5 systems", many / few, "×", under=10)


def test_report_of_many_slices(table, scaled):
    def seconds(n_slices):
        truth, preds = data.systems(200 * n_slices, 20, 2)
        slices = np.arange(len(truth)) // 200

        def report():
            return hm.Comparison(truth, preds, slices=slices).report().to_dict()

        assert len(report()["slices"]) == n_slices
        return table.seconds(report)

    few, many = seconds(scaled(100)), seconds(10 * scaled(100))
    table.figure("Default report of two systems in 1,000 slices of 200 rows", many, "s")
    table.figure("The same, against 100 slices", many / few, "×", under=12)


@pytest.mark.parametrize(
    ("n_systems", "n_rows", "n_classes", "n_groups"),
    [(200, 50_000, 1000, None), (50, 200_000, 20, 20_000)],
)
def test_memory(table, scaled, n_systems, n_rows, n_classes, n_groups):
    setup = f"""
        import numpy as np

        import hitmiss
        from bench import data

        truth, preds = data.systems({scaled(n_rows)}, {n_classes}, {n_systems})
        groups = {f"np.arange(len(truth)) // {n_rows // n_groups}" if n_groups else None}
    """
    work = """
        many = hitmiss.Comparison(truth, preds, groups=groups)
        found = many.test("0", "1", "accuracy").estimate
        assert np.isclose(found, np.mean(preds["0"] == truth) - np.mean(preds["1"] == truth))
    """
    _, peak = peak_megabytes(setup, work)
    shape = f"in {n_groups:,} groups" if n_groups else f"of {n_classes:,} classes"
    workload = f"Peak memory, {n_systems} systems, {n_rows:,} rows {shape}"
    table.figure(workload, peak, "MB", under=500)
