"""Every task's scores, comparisons, reports, commands and gates."""

import json
import pickle

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from pytest import approx

import hitmiss as hm
from cases import CASES, nearly
from commands import as_json, run
from hitmiss._tasks.registry import TASKS
from pages import HOSTILE, Page
from tables import refusal

BOTH = ["good", "poor"]
SHARED_KEYS = {"task", "n_rows", "n_skipped", "n_groups", "slices"}
SHARED_KEYS |= {"notes", "warnings", "signature", "gates"}


def preds(pred):
    return [word for name in np.atleast_1d(pred).tolist() for word in ("--pred", name)]


def test_a_score_is_the_same_wherever_it_is_asked_for(case, rows):
    counted = rows.count("good")
    reported = counted.report(metrics=case.metrics).to_dict()["scores"]
    assert set(reported) == {*counted.scores(), *case.metrics}
    for metric, score in counted.scores(case.metrics).items():
        found = counted.interval(metric)
        assert found.low < score == counted.score(metric) == approx(found.estimate)
        assert score < found.high
        assert reported[metric] == approx({part: getattr(found, part) for part in reported[metric]})


def test_replicates_follow_the_seed(case, rows):
    counted, metric = rows.count("good"), case.metrics[0]
    first, again, other = (counted.bootstrap(metric, n_resamples=300, seed=s) for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert abs(first.mean() - counted.score(metric)) < first.std()


def test_an_unknown_metric_or_option_is_named(case, plain):
    with pytest.raises(hm.InputError, match="nonsense"):
        plain.count("good").score("nonsense")
    with pytest.raises(TypeError, match="nonsense"):
        hm.Comparison(task=case.task, nonsense=1)
    with pytest.raises(hm.InputError, match=f"task= is 'nonsense'.*'{case.task}'"):
        hm.Comparison(task="nonsense")


def test_a_comparison_holds_each_system_and_tells_them_apart(case, rows):
    both, metric = rows.count(BOTH), case.metrics[0]
    good, poor = (rows.count(name) for name in BOTH)
    assert (type(both["good"]), both["good"], both["poor"]) == (case.kind, good, poor)
    assert both + rows.count(BOTH[::-1]) == both + both
    lead = good.score(metric) - poor.score(metric)
    paired = both.test("good", "poor", metric)
    for found in (paired, hm.unpaired_test(good, poor, metric)):
        assert 0 < found.low < found.estimate == approx(lead)
        assert found.p_value < 0.001
    content = rows.count(BOTH[::-1]).report(metrics=metric).to_dict()
    assert [system["name"] for system in content["systems"]] == BOTH
    assert content["tests"][0]["low"] == approx(paired.low)


@pytest.mark.parametrize("method", ["bootstrap", "permutation"])
def test_a_system_does_not_differ_from_itself(case, plain, method):
    twins = plain.but(poor=plain.columns["good"]).count(BOTH)
    found = twins.test("good", "poor", case.metrics[0], method=method, n_resamples=200)
    assert (found.estimate, found.p_value) == (0, 1)


def test_a_report_is_strict_json_and_a_snapshot_that_pickles(case, full, pred):
    counted = full.count(pred)
    report = counted.report()
    content, page = json.loads(json.dumps(report.to_dict(), allow_nan=False)), report.to_html()
    assert content.keys() >= SHARED_KEYS
    assert (content["task"], content["n_rows"]) == (case.task, len(full))
    assert content["n_groups"] == len(set(full.columns["groups"]))
    assert sum(part["n_rows"] for part in content["slices"]) == len(full)
    full[:50].add_to(counted, pred)
    for later in (report, pickle.loads(pickle.dumps(report))):
        assert (later.to_dict(), later.to_html()) == (content, page)


def test_plots_draw_on_the_given_axes(plain):
    alone = plain.count("good")
    for drawn in (alone, alone.report(), plain.count(BOTH).report()):
        ax = Figure().add_subplot()
        assert drawn.plot(ax=ax) is ax
        assert ax.has_data()


def hostile_reports(case, plain, names):
    """Reports that have these names as slices, as systems, and as labels if there are any."""
    yield plain.but(slices=np.resize(names, len(plain))).count("good").report()
    yield plain.but(**dict.fromkeys(names, plain.columns["good"])).count(names).report()
    if case.labelled:
        yield case.kind(*case.labelled(names), **case.options | {"labels": names}).report()


def test_hostile_names_stay_text_in_every_format(case, plain):
    for report in hostile_reports(case, plain, [*HOSTILE, "\x1b[31m"]):
        text, latex, markdown = str(report), report.to_latex(), report.to_markdown()
        assert "\x1b" not in text + latex + markdown + report.to_html()
        assert {*HOSTILE, "\\x1b[31m"} <= set(text.split())
        assert all(f"\n{cell} & " in latex for cell in (r"50\%\_x", r"\$x\$", "{[}bold{]}"))
        html, parsed = Page(report.to_html()), Page(MarkdownIt().enable("table").render(markdown))
        for page, n_scripts in ((html, 1), (parsed, 0)):
            assert {*HOSTILE, "\\x1b[31m"} <= set(page.texts["td"])
            assert page.tags.count("script") == n_scripts
            assert not {"em", "code", "a"} & set(page.tags)


def test_the_commands_give_the_library_s_report(case, full, pred, in_tmp_path):
    command = "compare" if isinstance(pred, list) else "report"
    reading = [full.write("rows.jsonl"), *preds(pred), *full.flags()]
    assert run("count", *reading, "-o", "saved.hm").exit_code == 0
    expected = nearly(full.count(pred).report().to_dict() | {"notes": []})
    for given in (reading, ["saved.hm"], ["saved.hm", "--task", case.task]):
        assert as_json(command, *given) | {"notes": []} == expected


def test_the_flags_of_other_tasks_are_refused(case, plain, in_tmp_path):
    def flags(task):
        return {flag.keyword: flag for flag in (*task.counting_flags, *task.scoring_flags)}

    command = ["report", plain.write("rows.jsonl"), "--pred", "good", *plain.flags()]
    assert run(*command).exit_code == 0
    known = {keyword: flag for each in CASES for keyword, flag in flags(TASKS[each.task]).items()}
    for keyword in known.keys() - flags(TASKS[case.task]).keys():
        flag, name = known[keyword], "--" + keyword.replace("_", "-")
        if flag.type in (bool, str, int, float):
            value = [] if flag.type is bool else ["1=1" if flag.several == "mapping" else "1"]
            assert f"{name} does not apply to --task {case.task}" in refusal(*command, name, *value)


def test_gates(case, plain, in_tmp_path):
    metric = case.metrics[0]
    score, reading = plain.count("good").score(metric), [plain.write("rows.jsonl"), *plain.flags()]
    alone, both = ["report", *reading, *preds("good")], ["compare", *reading, *preds(BOTH)]
    for command, passes in [
        ([*alone, "--fail-under", f"{metric}={score}"], True),
        ([*alone, "--fail-under", f"{metric}={score + 0.001}"], False),
        ([*alone, "--min-rows", len(plain) + 1], False),
        ([*both, "--baseline", "poor", "--max-drop", f"{metric}=0.01"], True),
        ([*both, "--baseline", "good", "--max-drop", f"{metric}=0.01"], False),
    ]:
        result = run(*command, "--format", "json")
        assert result.exit_code == (not passes), result.stderr
        assert [gate["passed"] for gate in json.loads(result.stdout)["gates"]] == [passes]
