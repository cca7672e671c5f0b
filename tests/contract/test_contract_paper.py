"""Every task's tables: as data frames, as CSV, and as LaTeX that fits its column."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from cases import CASES, EXTRAS, Table
from commands import run
from pages import HOSTILE

BOTH = ["good", "poor"]
LONG = [
    "meta-llama/Llama-3.1-405B-Instruct-FP8_temperature=0.7_top_p=0.95_seed=1234",
    "W" * 150,
    "a system with a long name in plain words, which has to be wrapped more than once",
]
NAMES = [*HOSTILE, *LONG, "line\nbreak", "a--b", '"q"', "\\end{table}", "~^#{"]
METRICS = ["f1_macro", "accuracy", "precision_micro", "recall_weighted", "balanced_accuracy"]
METRICS += ["mcc", "kappa", "jaccard_macro"]
PAGES = {
    # The columns of an ACL paper, in the widest of the usual fonts.
    "narrow": r"\documentclass[11pt,twocolumn]{article}\textwidth455pt\columnsep17pt",
    "two columns": r"\documentclass[twocolumn]{article}",
    "one column": r"\documentclass{article}",
}


def tables_of(report):
    with pytest.raises(hm.InputError, match="this report has no table 'other'") as error:
        report.to_pandas("other")
    return re.findall(r"'(\w+)'", str(error.value))[1:]


def test_each_table_is_the_same_as_a_frame_and_as_csv(case, full, pred, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    systems = [word for name in np.atleast_1d(pred) for word in ("--pred", name)]
    command = ["compare" if pred == BOTH else "report", full.write("rows.jsonl"), *full.flags()]
    report = full.count(pred).report(n_resamples=200)
    names = tables_of(report)
    assert {"slices", "tests" if pred == BOTH else "scores"} <= set(names)
    for name in names:
        result = run(*command, *systems, "--n-resamples", 200, "--format", "csv", "--table", name)
        ours, read = report.to_pandas(name), pd.read_csv(io.StringIO(result.stdout))
        assert list(read) == list(ours)
        numbers = list(ours.select_dtypes("number"))
        np.testing.assert_allclose(read[numbers].astype(float), ours[numbers], atol=1e-9)


def test_scores_with_intervals_are_those_of_interval(case, full):
    counted, options = full.count("good"), {"confidence": 0.8, "n_resamples": 300, "seed": 3}
    expected = {}
    for name in case.metrics:
        found = counted.interval(name, **options)
        expected |= {name: found.estimate, f"{name}_low": found.low, f"{name}_high": found.high}
    assert counted.scores(case.metrics, intervals=True, **options) == pytest.approx(expected)


def fragments():
    for case in CASES:
        rows = Table.seeded(case, extras=EXTRAS)
        yield rows.count("good").report(n_resamples=200).to_latex()
        report = rows.count(BOTH).report(metrics=case.metrics, n_resamples=200)
        yield report.to_latex(tables=tables_of(report), digits=1, percent=True)
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=300)

    def compared(names, **extras):
        preds = {name: np.where(rng.random(300) < 0.2, 0, true) for name in names}
        return hm.Comparison(true, preds, **extras)

    for names in (["BERT", "RoBERTa", "Ours"], NAMES):
        both = compared(names)
        for n_metrics in range(2, 9):
            report = both.report(metrics=METRICS[:n_metrics], baseline=names[-4 % len(names)])
            yield report.to_latex()
            yield report.to_latex(intervals=False, digits=1, percent=True)
    report = compared(LONG, slices=np.resize(LONG, 300)).report(baseline=LONG[1])
    yield report.to_latex(tables=tables_of(report), names={"accuracy": LONG[0]})
    yield report.to_latex(tables=tables_of(report), digits=15, caption=r"On \emph{it}, 5\%.")
    for labels in (NAMES, NAMES[6:], [f"class {i}" for i in range(150)]):
        cm = hm.ConfusionMatrix(labels * 2, labels + labels[::-1], slices=labels * 2)
        yield cm.report(exclude=labels[5:8], n_resamples=200).to_latex(label="tab:all")


@pytest.fixture(scope="module")
def body():
    text = "\n\\clearpage\n".join(fragments())
    # pdflatex has no Korean, so a box as wide as a syllable stands in.
    return re.sub("[\uac00-\ud7a3]", r"\\rule{1em}{1ex}", text)


@pytest.mark.parametrize("page", PAGES)
def test_no_table_overflows(body, page, tmp_path):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    start = PAGES[page] + r"\usepackage{booktabs}\begin{document}"
    Path(tmp_path, "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", "utf-8")
    command = [
        "pdflatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "paper",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert re.findall("Overfull.*|Float too large.*", log) == []
    assert {"table", "table*"} <= set(re.findall(r"begin\{(.*?)\}", body))
