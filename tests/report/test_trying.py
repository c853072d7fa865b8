"""A case that is tried in the page gets what `predict` gives."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.pages import opened, written

pytestmark = pytest.mark.slow


def result(page):
    expect(page.locator("#case-result")).not_to_contain_text("Looking for")
    return page.locator("#case-result").inner_text()


def test_after_back_the_answer_and_the_slider_are_those_of_the_fields(run, browser, patients):
    X, y, _ = patients(200)
    written(X.assign(target=y), repeats=1)
    page = opened(browser)
    crp = page.get_by_label("crp", exact=True)
    of_first_case = crp.input_value()
    page.locator("#case-row").select_option(label="row 3")
    crp.fill(of_first_case)
    page.get_by_text("Where to cut").click()
    page.locator(".threshold").fill("120")
    answer = result(page)
    page.goto("about:blank")
    page.go_back()
    expect(crp).to_have_value(of_first_case)
    expect(page.locator("#case-result")).to_have_text(answer, use_inner_text=True)
    expect(page.locator("output")).to_have_text("12.0%")


@pytest.mark.parametrize("kind", ["additive", "local", "number", "gmlvq"])
def test_the_change_is_that_of_predict(run, browser, patients, kind):
    X, y, cost = patients(200)
    options = {"number": {}, "gmlvq": {"model": kind}}.get(kind, {"form": kind})
    written(X.assign(target=cost if kind == "number" else y), repeats=1, **options)
    X[:20].to_csv("new.csv", index=False)
    page, changes = opened(browser), run("predict", "out", "new.csv", "--explain").rows.would_change
    for row, change in enumerate(changes):
        page.locator("#case-row").select_option(label=f"row {row + 1}")
        ours = re.search(r"With (.*), the answer would be", result(page))[1].split(" and ")
        theirs = change.partition(" would give")[0].replace(" = ", " ").split(" and ")
        assert sorted(ours) == sorted(theirs)


def test_every_column_has_a_field(run, browser):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        rng.normal(size=(600, 30)).round(2),
        columns=[f"{c}x" for c in "abcdefghijklmnopqrstuvwxyzäöüé"],
    )
    model = written(X.assign(target=X.sum(axis=1)), form="additive", repeats=1).model
    page = opened(browser)
    page.get_by_text("21 more of the 30 columns").click()
    for name, value in X.iloc[7].items():
        page.get_by_label(name, exact=True).fill(str(value))
    assert result(page).startswith(f"target: {model.predict(X[7:8])[0]:.3g}\n")


def test_cells_are_read_or_refused_and_a_mended_one_is_valid_again(run, browser):
    rng = np.random.default_rng(0)
    mass, hour = rng.integers(500, 2000, 300), rng.integers(24, size=300)
    X = pd.DataFrame({"mass": mass, "start": [f"{h}:30" for h in hour], "years": 2.0})
    counts = rng.poisson(mass / 100 + hour)
    model = written(X.assign(target=counts), target="target", exposure="years", time=False).model
    page = opened(browser)
    page.locator("#case-row").select_option(label="row 1")
    for name, wrong in (("years", "-1"), ("start", "25:99"), ("start", "12:75"), ("mass", "heavy")):
        field = page.get_by_label(name, exact=True)
        before = field.input_value()
        field.fill(wrong)
        assert f"{name} cannot be" in result(page) and field.get_attribute("aria-invalid") == "true"
        field.fill(before)
        assert (
            result(page).startswith("target: ") and field.get_attribute("aria-invalid") == "false"
        )
    for typed, cell in (("1,040", 1040), ("1040,5", 1040.5), ("<900", "<900")):
        page.get_by_label("mass", exact=True).fill(typed)
        expected = model.predict(X[:1].assign(mass=cell, years=1.0))[0]
        assert result(page).startswith(f"target: {expected:.3g}\n")
