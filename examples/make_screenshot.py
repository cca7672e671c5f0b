"""Writes docs/report.png, the top of the page that compares the two models in digits.csv."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import hitmiss as hm

HERE = Path(__file__).parent

systems = ["logistic", "naive_bayes"]
both = hm.Comparison.from_files(HERE / "digits.csv", true="digit", pred=systems)
with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 860, "height": 900})
    page.set_content(both.report(title="Two models of handwritten digits").to_html())
    table = page.locator("table").first.bounding_box()
    top = {"x": 0, "y": 12, "width": 860, "height": table["y"] + table["height"] - 4}
    page.screenshot(path=HERE.parent / "docs" / "report.png", clip=top)
