"""The typical cases, on cards and at a glance."""

import re

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies import fit_study
from tests.report.making import written

pytestmark = pytest.mark.slow


def cards_of(frame, **options):
    page = report.page_of(fit_study(frame, folds=2, repeats=1, **options))
    return page.sections[0].parts[0].cards


def test_a_prototype_of_next_to_no_rows_gets_no_card():
    rng, sizes = np.random.default_rng(0), [200, 3, 100, 100]
    frame = pd.DataFrame(rng.normal(size=(403, 2)) + np.repeat([0, 14, 28, 42], sizes)[:, None])
    frame = frame.add_prefix("x").assign(label=np.repeat(list("aabb"), sizes))
    study = fit_study(
        frame, model="ClusterClassifier", settings={"prototypes_per_class": 2}, repeats=1
    )
    page = report.html_of(study)
    assert "It stands for 200 rows" in page and page.count("It stands for") == 3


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


def test_every_one_of_many_classes_is_in_the_picture(run, opened):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(20), 30 - np.arange(20))
    frame = pd.DataFrame(rng.normal(size=(20, 4))[y] + 0.2 * rng.normal(size=(len(y), 4)))
    written(frame.add_prefix("x").assign(kind=[f"k{k}" for k in y]), model="glvq")
    names = opened().locator("#glance .scroll tbody th").all_inner_texts()
    assert [name.split(" (")[0].split()[-1] for name in names] == [f"k{k}" for k in range(20)][::-1]


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_each_card_gives_its_answer_when_it_is_tried(run, opened, patients, kind):
    X, y, cost = patients(400)
    when = pd.Timestamp("2020") + pd.to_timedelta(
        np.random.default_rng(0).integers(9000, size=400), "h"
    )
    words = [
        f"{'severe' if label == 'ill' and k % 2 else 'mild'} pain since day {k}"
        for k, label in enumerate(y)
    ]
    written(X.assign(when=when, remark=words, target=y if kind == "classes" else cost))
    page = opened()
    for card in page.locator(".card").all():
        page.locator("#case-row").select_option(label=card.locator("h3").inner_text())
        answer = page.locator(".verdict").inner_text().removeprefix("target: ")
        assert f"the model answers {answer}" in card.inner_text()
