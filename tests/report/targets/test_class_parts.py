"""What a report says and shows of predicted classes."""

from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.report.making import FORMULA, QUICK

pytestmark = pytest.mark.slow


def test_the_slider_by_keyboard_and_saving(opened, class_report):
    held = class_report.study.held
    page = opened(class_report.folder)
    page.get_by_text("Where to cut").click()
    page.locator(".threshold").focus()
    page.keyboard.press("PageDown")
    ill = held.answers.probabilities[held.y == 0, 0]
    assert (
        f"{(ill >= 0.4).sum()} of {len(ill)}"
        in page.locator("figure:has(.threshold) tr").first.inner_text()
    )
    with page.expect_download() as saved:
        page.locator("figure", has_text=f'By "{FORMULA}"').get_by_text("Save as CSV").click()
    table = pd.read_csv(saved.value.path())
    assert (
        table["'" + FORMULA].tolist() == ["east", "north", "south"] and table["rows"].sum() == 400
    )
    with page.expect_download() as saved:
        page.get_by_text("Save as SVG").first.click()
    assert ElementTree.parse(saved.value.path()).getroot().tag.endswith("svg")


def test_the_threshold_is_that_of_the_class_that_is_named(run, clinic):
    words = f"fit clinic.csv --costs=ill=4,well=1 {QUICK} --out=m --json"
    cut = run(*words.split()).json["threshold"]
    run("evaluate", "m", "clinic.csv", "--positive=well", "--out=out")
    assert (
        cut == 0.2
        and "well&#34; from a probability of 80.0%" in Path("out/report.html").read_text()
    )
