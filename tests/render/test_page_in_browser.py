"""The HTML report in Chromium. Every test also fails on a request, a pop-up or a logged error."""

import csv
import os
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

import hitmiss as hm
from hitmiss._cli import main

HOSTILE = [
    "</script><b>",
    "<img src=x onerror=alert(1)>",
    "\"'><i>",
    "two\nlines",
    "=1+1",
    "\u202eevil\u200f",
]
SPELLED = [*HOSTILE[:3], "two\\nlines", "=1+1", "\\u202eevil\\u200f"]
TRUE = ["cat"] * 30 + ["dog"] * 30 + ["owl"] * 30
OLD = ["dog"] * 20 + ["cat"] * 10 + ["dog"] * 28 + ["cat", "owl"] + ["owl"] * 30
NEW = ["cat"] * 30 + ["dog"] * 30 + ["dog"] * 3 + ["owl"] * 27


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs a chromium command on the PATH"
        )
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    file, faults, pages = tmp_path / "report.html", [], []

    def opened(html, **settings):
        file.write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(**settings))
        page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda alert: (faults.append(alert.message), alert.dismiss()))
        page.goto(file.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults


def example(kind, text, **topic):
    return {"kind": kind, **topic, "n_rows": 20, "rows": [{"row": 1234, "id": None, "text": text}]}


def with_examples(report, *examples):
    report._add_examples(list(examples))
    return report


def single():
    return with_examples(
        hm.ConfusionMatrix(TRUE, OLD).report(n_resamples=50),
        example("confusion", "it barks", true="cat", pred="dog"),
        example("confusion", "it purrs", true="dog", pred="cat"),
        example("confusion", "it hoots", true="dog", pred="owl"),
        example("class", "any cat", label="cat"),
    )


def compared(**options):
    return with_examples(
        hm.Comparison(TRUE, {"old": OLD, "new": NEW}).report(n_resamples=50, **options),
        example("change", "mended", change="fixed", a="new", b="old"),
        example("change", "spoilt", change="broken", a="new", b="old"),
        example("class", "any cat", label="cat"),
    )


def rows_behind(page, control):
    control.click()
    text = page.get_by_role("dialog").inner_text()
    page.get_by_role("button", name="Close").click()
    return text


def test_no_rows_are_in_a_report_unasked():
    report = hm.ConfusionMatrix(TRUE, OLD).report(intervals=False)
    assert "examples" not in report.to_dict()
    assert "<details" not in report.to_html()
    assert with_examples(report).to_dict()["examples"] == []
    assert single().to_dict()["examples"][3] == example("class", "any cat", label="cat")


def test_a_click_on_a_cell_a_class_or_a_confusion_shows_its_rows(show):
    page = show(single().to_html())
    expect(page.get_by_text("it barks")).to_be_hidden()
    text = rows_behind(page, page.get_by_role("button", name="cat → dog"))
    assert "True 'cat', predicted 'dog': 1 of 20 rows" in text
    assert "1234" in text
    assert "it barks" in text
    # Sorting moves a row, and what it stands for moves with it.
    page.get_by_role("button", name="class").click(click_count=2)
    assert "any cat" in rows_behind(page, page.locator(".sortable tr", has_text="cat"))
    assert "it hoots" in rows_behind(page, page.get_by_role("row", name="dog owl"))


@pytest.mark.parametrize(("baseline", "fixed"), [(None, "mended"), ("new", "spoilt")])
def test_a_click_on_a_change_shows_its_rows_whichever_system_comes_first(show, baseline, fixed):
    page = show(compared(baseline=baseline).to_html())
    assert "spoilt" in rows_behind(page, page.get_by_role("button", name="20 broken"))
    assert fixed in rows_behind(page, page.locator("td button").first)
    assert "any cat" in rows_behind(page, page.get_by_role("button", name="cat", exact=True))


@pytest.mark.parametrize(
    ("command", "control", "heading", "kept"),
    [
        ("report --pred old", "cat → dog", "predicted 'dog': 3 of 20 rows", range(20)),
        ("compare --pred old --pred new", "3 broken", "against 'old': 3 rows", range(60, 63)),
    ],
)
def test_the_commands_put_kept_text_behind_a_figure(
    show, tmp_path, command, control, heading, kept
):
    texts, path = [f"<i>{i}</i>\n=1+1" for i in range(len(TRUE))], tmp_path / "rows.csv"
    with path.open("w", newline="") as file:
        rows = zip(TRUE, OLD, NEW, texts, strict=True)
        csv.writer(file).writerows([("label", "old", "new", "text"), *rows])
    flags = ["--examples", "3", "--keep", "text", "--format", "html"]
    page = show(CliRunner().invoke(main, [*command.split(), str(path), *flags]).stdout)
    page.get_by_role("button", name=control).click()
    expect(page.locator("dialog h2")).to_contain_text(heading)
    shown = set(page.locator("dialog [data-column=text]").all_text_contents())
    assert len(shown & {texts[i] for i in kept}) == 3


def test_rows_that_no_figure_opens_are_listed(show):
    report = with_examples(hm.Values([0, 1, 1]).report(), example("mistake", ["a", [1, 2]]))
    expect(show(report.to_html()).get_by_text("a, (1, 2)")).to_be_visible()


def test_the_keyboard_does_all_that_the_mouse_does(show):
    page = show(single().to_html())
    dialog, focused = page.get_by_role("dialog"), page.locator(":focus")
    for keys, text in [
        (["Tab", "Enter"], "it barks"),
        (["ArrowRight", "Space"], "it purrs"),
        # Out of the heat map in one step, past five headers, and on to the first class.
        ([*["Tab"] * 6, "Enter"], "any cat"),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect(dialog).to_contain_text(text)
        page.keyboard.press("Escape")
        expect(dialog).to_be_hidden()
        expect(focused).to_have_attribute("aria-haspopup", "dialog")
    expect(focused).to_have_css("outline-style", "solid")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(page.locator("[aria-sort=ascending]")).to_have_text("True count")


def test_the_verdict_comes_first_and_then_each_difference_on_its_own_axis(show):
    report = compared(metrics=["accuracy", "error_rate"])
    page = show(report.to_html())
    assert page.locator("main").inner_text().startswith("In accuracy, 'new' is ahead of 'old'")
    for test in report.to_dict()["tests"]:
        panel = page.get_by_role("img", name=f"Differences in {test['metric'].replace('_', ' ')}")
        ticks = panel.locator("[text-anchor=middle]").all()
        values = [float(tick.text_content()) for tick in ticks]
        places = [float(tick.get_attribute("x")[:-1]) for tick in ticks]
        marks = [(".zero", "x1"), (".interval", "x1"), ("circle", "cx"), (".interval", "x2")]
        drawn = [float(panel.locator(mark).get_attribute(x)[:-1]) for mark, x in marks]
        expected = [0, test["low"], test["estimate"], test["high"]]
        np.testing.assert_allclose(np.interp(drawn, places, values), expected, atol=1e-3)
        # Better is blue, in whichever direction that lies.
        expect(panel.locator("circle")).to_have_attribute("stroke", "#3b82d6")


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_equal_systems_can_be_drawn(show, alternative):
    both = hm.Comparison(TRUE, {"a": OLD, "b": OLD})
    page = show(both.report(alternative=alternative, n_resamples=50).to_html(percent=True))
    expect(page.locator(".panels circle")).to_have_count(2)


def test_hostile_text_stays_text(show):
    turned, title, kept = [*HOSTILE[1:], HOSTILE[0]], " ".join(HOSTILE), "|".join(HOSTILE)
    systems = {name: turned if i else HOSTILE for i, name in enumerate(HOSTILE)}
    both, rows = hm.Comparison(HOSTILE, systems), [dict.fromkeys(HOSTILE, kept)]
    pairs = list(zip(HOSTILE, turned, strict=True))
    for counted, topics in [
        (both[HOSTILE[1]], [{"kind": "confusion", "true": a, "pred": b} for a, b in pairs]),
        (both, [{"kind": "change", "change": "fixed", "a": a, "b": b} for a, b in pairs]),
    ]:
        report = counted.report(title=title, n_resamples=50)
        report._add_examples([{**topic, "n_rows": 1, "rows": rows} for topic in topics])
        page = show(report.to_html())
        assert page.title() == page.locator("h1").text_content() == " ".join(SPELLED)
        assert set(SPELLED) <= set(page.locator("td.text").all_text_contents())
        page.locator("[aria-haspopup]").first.click()
        assert page.locator("dialog th").all_text_contents() == SPELLED
        shown = "|".join(SPELLED).replace("\\n", "\n")
        assert page.locator("dialog td").first.text_content() == shown
        assert (page.locator("img, i").count(), page.locator("script").count()) == (0, 1)


def test_the_policy_lets_nothing_load(show):
    policy = show(single().to_html()).locator("[http-equiv=Content-Security-Policy]")
    assert policy.get_attribute("content").startswith("default-src 'none';")


LONG = [f"{'unbroken' * 9}{i}" for i in range(14)]


@pytest.mark.parametrize(
    "counted",
    [
        hm.ConfusionMatrix(LONG, LONG[::-1]),
        hm.Values([0.5, 1, 0]),
        hm.Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]),
        hm.Multilabel([LONG[:2], LONG[2:3]], [LONG[:1], LONG[1:3]]),
        hm.Spans([["B-X", "O"], ["B-Y"]], [["B-X", "B-Y"], ["O"]]),
        hm.Comparison(TRUE, {LONG[0]: OLD, LONG[1]: NEW}),
    ],
    ids=lambda counted: type(counted).__name__,
)
def test_a_phone_does_not_scroll_sideways(show, counted):
    html = counted.report(title=LONG[0], n_resamples=50).to_html()
    page = show(html, viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_dark_mode_has_light_text_on_dark(show):
    page = show(single().to_html(), color_scheme="dark")
    for light in ("h2", "svg text", "th", "dialog"):
        expect(page.locator(light).first).to_have_css("color", "rgb(255, 255, 255)")
    expect(page.locator("dialog")).to_have_css("background-color", "rgb(18, 18, 18)")


def notebook():
    cells = single()._repr_html_() + compared()._repr_html_()
    return f'<!DOCTYPE html><meta charset="utf-8"><h2>Own</h2><table><td>own</table>{cells}'


def test_reports_in_a_notebook_keep_to_themselves(show):
    page = show(notebook())
    expect(page.locator("[id], button button")).to_have_count(0)
    expect(page.locator("h2").first).to_have_css("font-size", "24px")
    expect(page.locator("td").first).to_have_css("padding-left", "1px")
    assert "mended" in rows_behind(page, page.get_by_role("button", name="20 fixed"))
    assert "it barks" in rows_behind(page, page.get_by_role("button", name="cat → dog"))


def test_the_rows_can_be_read_without_a_script(show):
    page = show(notebook(), java_script_enabled=False)
    expect(page.get_by_role("button")).to_have_count(0)
    page.get_by_text("True 'cat', predicted 'dog'").click()
    expect(page.get_by_text("it barks")).to_be_visible()
