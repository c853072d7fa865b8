"""The reported score is the score on fresh rows."""

import numpy as np
import pandas as pd
import pytest

from protolearn.fitting.splits import splits_in_time
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


def subjects(rng, n=240, name="patient_id", spelled="S{}".format):
    who = np.arange(n // 6).repeat(6)
    centres = rng.normal(size=(n // 6, 4))
    frame = pd.DataFrame(centres[who] + 0.1 * rng.normal(size=(n, 4))).add_prefix("m")
    label = (centres[:, 0] + rng.normal(size=n // 6) > 0)[who]
    return frame.assign(**{name: list(map(spelled, who)), "label": label})


def copied(rng, n=240):
    return (
        subjects(rng, 2 * n)
        .drop(columns="patient_id")[::6]
        .sample(n, replace=True, random_state=rng)
    )


def few_values(rng, n=240):
    frame = pd.DataFrame({"sex": rng.choice(["f", "m"], n), "deck": rng.choice(list("ABC"), n)})
    return frame.assign(label=((frame.sex == "f") ^ (frame.deck == "A")) ^ (rng.random(n) < 0.1))


@pytest.mark.parametrize("draw", [subjects, copied, few_values])
def test_scores_and_intervals_agree_with_fresh_rows(draw):
    rng, errors, hits = np.random.default_rng(0), [], 0
    fresh = draw(rng, 6000)
    for _ in range(20):
        study = fit_study(draw(rng), model="knn")
        score, truth = (
            study.scores.accuracy,
            (study.model.predict(fresh) == fresh.label.astype(str)).mean(),
        )
        errors.append(score.value - truth)
        hits += score.low <= truth <= score.high
    assert abs(np.mean(errors)) < 0.035 and hits >= 16


@pytest.mark.parametrize(
    "name, spelled",
    [
        ("cage", "c{}".format),
        ("unit", lambda who: 100 + 3 * who),
        ("Subject", int),
        ("sampleID", str),
    ],
)
def test_subjects_are_found_under_any_name(name, spelled):
    frame = subjects(np.random.default_rng(0), name=name, spelled=spelled).sample(
        frac=1, random_state=0
    )
    summary = fit_study(frame, model="knn").summary()
    assert (
        summary["group"] == name and name not in summary["features"] and summary["accuracy"] < 0.85
    )


def test_subjects_that_are_numbered_class_by_class_are_found():
    frame = subjects(np.random.default_rng(0)).sort_values("label", kind="stable")
    frame["unit"] = frame.pop("patient_id").factorize()[0]
    assert fit_study(frame, model="knn").summary()["group"] == "unit"


def test_a_shop_and_an_age_stay_features():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "shop": rng.integers(30, size=400),
            "age": rng.integers(20, 80, 400),
            "x": rng.normal(size=400),
        }
    )
    sales = frame.shop % 7 + frame.x + rng.normal(size=400)
    frame["shop"] = "shop " + frame["shop"].astype(str)
    for target in (frame.age > 50, sales, frame.age**2):
        summary = fit_study(frame.assign(target=target), folds=2).summary()
        assert summary["group"] is None and summary["features"] == ["shop", "age", "x"]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"])
def test_time_validates_on_later_rows(spelling):
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=300)
    frame = pd.DataFrame(
        {"day": days.strftime(spelling), "x": rng.normal(size=300), "label": rng.random(300) < 0.5}
    )
    study = fit_study(frame.iloc[order := rng.permutation(300)], model="glvq", time="day")
    np.testing.assert_array_equal(study.folds, order[study.held.rows] // 30 - 5)


def test_no_subject_is_on_both_sides_of_a_split_in_time():
    times, groups = np.tile(np.arange(6), 20), np.arange(20).repeat(6)
    splits = splits_in_time(times, groups, 5)
    assert sum(len(held) for _, held in splits) == 60
    for training, held in splits:
        assert times[training].max() < times[held].min() and not set(groups[training]) & set(
            groups[held]
        )
