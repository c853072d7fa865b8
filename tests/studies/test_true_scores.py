"""The reported score is the score on fresh rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from protolearn import report
from protolearn.studies import fit_study
from protolearn.studies.folds import splits_in_time
from protolearn.studies.scores import ClassScores, NumberScores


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
    np.testing.assert_array_equal(study.folds, order[study.held.rows] // 50 - 1)


def test_no_subject_is_on_both_sides_of_a_split_in_time():
    times, groups = np.tile(np.arange(6), 20), np.arange(20).repeat(6)
    splits = splits_in_time(times, groups, 5)
    assert sum(len(held) for _, held in splits) == 100
    for training, held in splits:
        assert times[training].max() < times[held].min() and not set(groups[training]) & set(
            groups[held]
        )


@pytest.mark.parametrize("kind", ["category", "gap", "number"])
def test_a_giveaway_is_named_first_with_the_score_without_it(patients, kind):
    X, y, cost = patients()
    leak = {
        "category": np.where(y == "ill", "ward", "home"),
        "gap": np.where(y == "ill", X.age, np.nan),
        "number": cost * 1.19,
    }
    study = fit_study(X.assign(later=leak[kind], target=cost if kind == "number" else y), folds=3)
    first = report.page_of(study).answer[0]
    honest = fit_study(X.assign(target=cost if kind == "number" else y), folds=3)
    assert '"later" gives the target away' in first and study.leak.without.main.alone in first
    assert honest.leak is None and study.leak.without.main.value == pytest.approx(
        honest.scores.main.value, rel=0.05
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_equal_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y, p = rng.integers(n_classes, size=300), rng.dirichlet(np.ones(n_classes), 300).round(1) + 0.01
    p[np.arange(300), y] += 0.25
    p /= p.sum(axis=1, keepdims=True)
    named = p.argmax(axis=1)
    scores = ClassScores.of(y, named, p, np.arange(300), 1 if n_classes == 2 else None, True)
    own = p[:, 1] if n_classes == 2 else p
    assert scores.auc.value == pytest.approx(metrics.roc_auc_score(y, own, multi_class="ovr"))
    assert scores.log_loss.value == pytest.approx(metrics.log_loss(y, p))
    assert scores.brier.value == pytest.approx(metrics.brier_score_loss(y, own))
    assert scores.weighted_kappa.value == pytest.approx(
        metrics.cohen_kappa_score(y, named, weights="quadratic")
    )
    if n_classes == 2:
        assert scores.sensitivity.value == pytest.approx(metrics.recall_score(y, named))
        assert scores.positive_predictive_value.value == pytest.approx(
            metrics.precision_score(y, named)
        )


def test_intervals_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)

    def scores(n):
        x, each = rng.normal(size=n), np.arange(n)
        p = 1 / (1 + np.exp(-x))
        y = (rng.random(n) < p).astype(int)
        classes = ClassScores.of(y, (x > 0).astype(int), np.column_stack([1 - p, p]), each, 1, True)
        numbers = NumberScores.of(x + rng.normal(size=n), x, each)
        return (
            classes.auc,
            classes.log_loss,
            classes.weighted_kappa,
            numbers.rmse,
            numbers.mae,
            numbers.r2,
        )

    truths = [score.value for score in scores(400_000)]
    hits = [[s.low <= truth <= s.high for s, truth in zip(scores(200), truths)] for _ in range(400)]
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.035)
