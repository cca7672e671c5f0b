"""Reports that were pickled as a version and builtins still open."""

import json
import pickle
import re

import pytest

import hitmiss as hm
from places import TESTS

SAMPLES = sorted((TESTS / "saved" / "pickles_v3").glob("*.pickle"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_report_keeps_its_figures(path):
    report = pickle.loads(path.read_bytes())
    given = json.loads(path.with_suffix(".json").read_bytes())
    assert report.to_dict().items() >= given["data"].items()
    figures = set(re.findall(r"\d\.\d{4}\b", given["markdown"]))
    for written in (report.to_markdown(), report.to_html(digits=4)):
        assert set(re.findall(r"\d\.\d{4}\b", written)) >= figures != set()
    assert "toprule" in report.to_latex()


def test_a_later_form_is_refused():
    with pytest.raises(hm.InputError, match="upgrade"):
        hm.Report.__new__(hm.Report).__setstate__((99, None))
