"""A page as a whole: users' text in it, on a phone, and in a notebook."""

import base64
from xml.etree import ElementTree

import pandas as pd
import pytest

from protolearn.studies import fit_study
from tests.report.making import DOLLARS, FORMULA, MARKUP
from tests.report.reading import assert_legible_on_a_phone, sources_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "words",
    [
        "fit --folds=2",
        "cluster --k=3 --label=species",
        "map --label=species",
    ],
)
def test_users_text_stays_text_and_pages_fit_a_phone(run, plants, opened, words):
    plants["species"] = plants["species"].replace({"NA": MARKUP, "oak": FORMULA})
    plants["id"] = "@" + plants["id"]
    plants.rename(columns={"height": MARKUP, "mass": DOLLARS}).to_csv("plants.csv", index=False)
    run(*words.split(), "plants.csv", "--out", "out")
    page = opened(width=360, height=700)
    assert page.locator("b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    sources = sources_in(page)
    drawn = {
        text
        for source in sources
        for text in ElementTree.fromstring(base64.b64decode(source.partition(",")[2])).itertext()
    }
    assert {MARKUP, DOLLARS} <= drawn and page.pdf().startswith(b"%PDF")
    assert_legible_on_a_phone(page)
    rows = pd.read_csv("out/rows.csv", dtype=str)
    assert rows["id"][0] == "'@000" and set(rows["label"]) == {"007", MARKUP, "'" + FORMULA}


def test_in_a_notebook_a_study_shows_as_its_report(browser, plants):
    shown = fit_study(plants, model="glvq", folds=2, repeats=1)._repr_html_()
    with browser.new_page() as page:
        page.set_content(shown)
        title = page.frame_locator("iframe").locator("h1").inner_text()
    assert title == "Predicting species in a table"
