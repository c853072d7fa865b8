"""Finding a series in the page of a forecast."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.making import MARKUP

pytestmark = pytest.mark.slow


def test_one_series_is_found_among_many(run, opened):
    values = np.random.default_rng(0).normal(size=(40, 30)).cumsum(axis=0)
    pd.DataFrame(values, columns=[*(f"shop {k}" for k in range(29)), MARKUP]).to_csv(
        "t.csv", index=False
    )
    run("forecast", "t.csv", "--out=out")
    page = opened()
    page.get_by_label("Find a series").fill("<b>")
    first = pd.read_csv("out/forecast.csv").query("series == @MARKUP").prediction.iloc[0]
    assert page.locator("#series").inner_text() == MARKUP and page.locator("b").count() == 0
    assert float(page.locator("#split td").first.inner_text()) == pytest.approx(first, abs=0.01)


def test_a_forecast_lists_every_step_and_keeps_its_series_in_the_address(run, opened):
    pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc")).to_csv(
        "t.csv", index=False
    )
    run("forecast", "t.csv", "--horizon=9", "--out=out")
    page = opened()
    page.locator("#series").select_option(label="c")
    page.reload()
    expect(page.locator("#series")).to_have_value("2")
    assert page.url.endswith("#series=c") and page.locator("#split tbody tr").count() == 9
