"""The first screen of a fit's report, and what is open."""

import pytest

pytestmark = pytest.mark.slow


def test_the_first_screen_has_three_answers_and_five_sections_follow(opened, clinic_report):
    page = opened(clinic_report.folder, width=1280, height=800)
    box = page.locator("#glance").bounding_box()
    assert box["y"] + box["height"] < 800 and page.locator("#glance svg").count() >= 6
    assert page.locator("#glance tbody th").first.inner_text().startswith("ill (")
    assert page.locator("section > h2").all_inner_texts() == [
        "The typical cases",
        "How the columns act",
        "How well it does",
        "Try a case",
        "What to distrust",
    ]
    order = "Accuracy", "top tenth", '"ill" rises with "crp"', "ill (prototype", "What to distrust"
    for text in (page.locator("main").inner_text(), clinic_report.out):
        places = [text.index(words) for words in order]
        assert places == sorted(places) and "Subject" not in text + clinic_report.err
