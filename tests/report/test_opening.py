"""The first screen, the cards, and what is open."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies import fit_study
from protolearn.targets.class_scores import ClassScores
from tests.report.pages import opened, written

pytestmark = pytest.mark.slow

PAPER = {"participants.csv", "calibration.csv", "decision-curve.csv"}


def cards_of(frame, **options):
    page = report.page_of(fit_study(frame, folds=2, repeats=1, **options))
    return page.sections[0].parts[0].cards


def test_the_first_screen_has_three_answers_and_five_sections_follow(run, browser, clinic):
    result = run("fit", "clinic.csv", "--repeats=1", "--out=out")
    page = opened(browser, viewport={"width": 1280, "height": 800})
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
    for text in (page.locator("main").inner_text(), result.out):
        places = [text.index(words) for words in order]
        assert places == sorted(places) and "Subject" not in text + result.err


def test_a_paper_is_made_on_request(run, clinic):
    clinic.assign(smoker=np.arange(400) % 9 // 8).to_csv("t.csv", index=False)
    run("fit", "t.csv", "--repeats=1", "--paper", "--out=out")
    people = pd.read_csv("out/participants.csv", dtype=str).set_index(["column", "value"])
    assert people.loc[("smoker", "1"), "all rows"] == "44 (11%)"
    assert "We predicted outcome" in Path("out/report.html").read_text()
    run("fit", "t.csv", "--repeats=1", "--out=out")
    assert not PAPER & {path.name for path in Path("out").iterdir()}
    assert not re.search(
        "We predicted|net benefit|participants", Path("out/report.html").read_text()
    )


def test_the_top_tenth_is_counted_and_ties_are_shared():
    rng = np.random.default_rng(0)
    y = (rng.random(500) < 0.2).astype(int)

    def top_tenth(chance):
        both = np.column_stack([1 - chance, chance])
        return ClassScores.of(y, both.argmax(axis=1), both, np.arange(500), 1).top_tenth

    chance = (y + 3 * rng.random(500)) / 4
    assert top_tenth(chance) == pytest.approx(y[np.argsort(-chance)[:50]].sum() / y.sum())
    assert top_tenth(np.full(500, 0.2)) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        (lambda x: 3 * x, 'rises with "x"'),
        (lambda x: -3 * x, 'falls with "x"'),
        (lambda x: -4 * np.abs(x), r'highest where "x" is -?0\.'),
    ],
)
def test_a_driver_has_its_direction(shape, said):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=["x", "z", "y"])
    study = fit_study(frame.assign(y=frame.y + shape(frame.x)), folds=2, repeats=1)
    assert re.search(said, report.page_of(study).drivers[0])


def test_a_trait_that_only_goes_with_the_cause_is_not_given_as_one():
    """The ill have less `w`, as it goes against `x`; but more of it raises the risk."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    w = -0.8 * x + 0.6 * rng.normal(size=2000)
    y = np.where(4 * x + 1.5 * w + rng.logistic(size=2000) > 2, "ill", "well")
    ill = cards_of(pd.DataFrame({"x": x, "w": w, "y": y}), form="additive")[0]
    assert [trait.split(":")[0] for trait in ill.traits] == ["higher x", "in spite of lower w"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sensitivity": 0.9},
        {"model": "gmlvq"},
        {"form": "nearest"},
        {"form": "nearest", "costs": (20, 1)},
        {"model": "knn"},
    ],
)
def test_a_rare_class_has_a_card_of_some_rows_and_every_card_has_a_trait(options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 3)), columns=list("abc"))
    frame["y"] = np.where(0.7 * frame.a + rng.logistic(size=1500) > 3.6, "yes", "no")
    cards = cards_of(frame, **options)
    assert re.fullmatch(r"(raised chance of )?yes \((prototype \d+|all its rows)\)", cards[0].title)
    assert cards[0].traits[0].startswith("higher a") and all(card.traits for card in cards)
    assert all(int(re.search(r"([\d,]+) rows", c.size)[1].replace(",", "")) >= 5 for c in cards)


def test_every_one_of_many_classes_is_in_the_picture(run, browser):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(20), 30 - np.arange(20))
    frame = pd.DataFrame(rng.normal(size=(20, 4))[y] + 0.2 * rng.normal(size=(len(y), 4)))
    written(frame.add_prefix("x").assign(kind=[f"k{k}" for k in y]), model="glvq", repeats=1)
    names = opened(browser).locator("#glance .scroll tbody th").all_inner_texts()
    assert [name.split(" (")[0].split()[-1] for name in names] == [f"k{k}" for k in range(20)][::-1]


def test_competing_causes_are_named_wherever_one_is_meant(run, browser, patients):
    (X, _, cost), rng = patients(400), np.random.default_rng(0)
    status = rng.choice(["relapse", "death", "alive"], 400)
    frame = X.assign(days=rng.exponential(1e5 / cost), status=status)
    written(frame, target="status", duration="days", positive="relapse", repeats=1)
    page = opened(browser)
    text = page.locator("main").evaluate(
        "main => (main.querySelectorAll('script').forEach(one => one.remove()), main.textContent)"
    )
    assert not re.search(r"(the|an) event\b", text.replace("the time to an event", ""))
    assert 'without "relapse" or "death", and incidence that with "relapse"' in text


def test_the_word_that_drives_is_named_though_it_comes_in_a_phrase():
    rng = np.random.default_rng(0)
    is_severe, fillers = (
        rng.random(500) < 0.5,
        rng.choice(["home", "left", "today", "again"], (500, 3)),
    )
    phrases = np.where(is_severe, "reports severe chest pain", "has a mild cough")
    notes = [
        f"{phrase} {' '.join(words)} {k}" for k, (phrase, words) in enumerate(zip(phrases, fillers))
    ]
    y = np.where(rng.random(500) < np.where(is_severe, 0.8, 0.1), "yes", "no")
    frame = pd.DataFrame({"age": rng.normal(size=500), "note": notes, "y": y})
    driver = report.page_of(fit_study(frame, folds=2, repeats=1, positive="yes")).drivers[0]
    high, low = map(int, re.findall(r"\((\d+)%\)", driver))
    assert re.search('"note" has "[a-z ]*(reports|severe|chest|pain)', driver) and high - low > 50
