"""The reports, in a real browser."""

import base64
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

MARKUP, DOLLARS, FORMULA = "</script><b>x</b>", r"$\frac$ a$", "=1+1"


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


def opened(browser, **context):
    page, trouble = browser.new_context(offline=True, **context).new_page(), []
    page.on("pageerror", trouble.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url),
    )
    page.goto(Path("out/report.html").resolve().as_uri())
    assert not trouble
    return page


@pytest.mark.parametrize(
    "words", [["fit"], ["cluster", "--k=3", "--label=species"], ["map", "--label=species"]]
)
def test_users_text_stays_text_and_pages_fit_a_phone(run, plants, browser, words):
    plants["species"], plants["id"] = (
        plants["species"].replace({"NA": MARKUP, "oak": FORMULA}),
        "@" + plants["id"],
    )
    plants.rename(columns={"height": MARKUP, "mass": DOLLARS}).to_csv("plants.csv", index=False)
    run(*words, "plants.csv", "--out", "out")
    page = opened(browser, viewport={"width": 360, "height": 700})
    assert (
        page.locator("b").count() == 0
        and page.evaluate("document.documentElement.scrollWidth") <= 360
    )
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    sources = page.evaluate("[...document.images].map(image => image.src)")
    drawn = {
        text
        for source in sources
        for text in ElementTree.fromstring(base64.b64decode(source.partition(",")[2])).itertext()
    }
    assert {MARKUP, DOLLARS} <= drawn and page.pdf().startswith(b"%PDF")
    rows = pd.read_csv("out/rows.csv", dtype=str)
    assert rows["id"][0] == "'@000" and set(rows["label"]) == {"007", MARKUP, "'" + FORMULA}


@pytest.mark.parametrize("touch", [False, True])
def test_a_unit_shows_its_prototype_and_rows(run, plants, browser, touch):
    run("map", "plants.csv", "--shape", "4x6", "--out", "out")
    page, rows = opened(browser, has_touch=touch), pd.read_csv("out/rows.csv", dtype=str)
    unit = page.locator(f'[data-unit="{rows["prediction"][40]}"]')
    assert len(unit.get_attribute("points").split()) == 6
    unit.tap() if touch else unit.hover()
    shown = page.locator("#unit").inner_text()
    assert "040" in shown and "loam" in shown and "height" in shown
