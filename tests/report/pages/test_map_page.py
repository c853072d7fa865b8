"""The map in the page, and what it shows of each unit."""

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("touch", [False, True])
def test_a_unit_shows_its_prototype_and_rows(run, plants, opened, touch):
    run("map", "plants.csv", "--shape", "4x6", "--out", "out")
    page = opened(has_touch=touch)
    rows = pd.read_csv("out/rows.csv", dtype=str)
    unit = page.locator(f'[data-unit="{rows["prediction"][40]}"]')
    assert len(unit.get_attribute("points").split()) == 6
    if touch:
        unit.tap()
    else:
        unit.hover()
    shown = page.locator("#unit").inner_text()
    assert "040" in shown and "loam" in shown and "height" in shown


def test_a_clicked_unit_holds_and_the_arrow_keys_move_on(run, plants, opened):
    run("map", "plants.csv", "--shape", "4x6", "--out", "out")
    page = opened()
    page.locator('[data-unit="8"]').click()
    page.locator('[data-unit="20"]').hover()
    assert page.locator("#unit").inner_text().startswith("Unit 8:")
    page.keyboard.press("ArrowDown")
    assert page.locator("#unit").inner_text().startswith("Unit 14:")
