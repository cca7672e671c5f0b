"""The plot of a comparison on several metrics."""

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

import hitmiss as hm

METRICS = ["accuracy", "error_rate", "f1_macro", "mcc"]
TRUE = [0, 1, 1, 0] * 10
REPORT = hm.Comparison(TRUE, {"old": [0, 1, 0, 0] * 10, "new": TRUE}).report(metrics=METRICS)


def test_each_metric_has_a_panel_and_an_axis_of_its_own():
    plt.switch_backend("agg")
    first = REPORT.plot()
    panels, systems = first.figure.axes, REPORT.to_dict()["systems"]
    plt.close(first.figure)
    assert panels[0] is first
    assert [panel.get_xlabel() for panel in panels] == METRICS
    assert panels[0].get_xlim()[0] > panels[1].get_xlim()[1]
    for panel, metric in zip(panels, METRICS, strict=True):
        estimates = [system["scores"][metric]["estimate"] for system in systems]
        assert list(panel.lines[0].get_xdata()) == estimates


def test_the_user_s_axes_hold_every_metric():
    ax = Figure().add_subplot()
    assert REPORT.plot(ax) is ax
    assert ax.figure.axes == [ax]
    assert [line.get_label() for line in ax.lines] == METRICS
