"""Times to an event, against lifelines, closed forms and simulations."""

from pathlib import Path

import lifelines
import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.studies import fit_study
from protolearn.targets.censored_scores import Cohort


def test_incidences_are_the_true_ones_and_sum_to_one_with_the_survival(two_causes):
    x, times, causes, rates = two_causes(3000)
    model = pl.AutoLVQSurvival().fit(x[:, None], np.column_stack([causes, times]))
    found, total = model.predict_incidence(x[:, None], [2.0])[:, :, 0], rates[:, 1:].sum(axis=1)
    true = rates[:, 1:] * ((1 - np.exp(-2 * total)) / total)[:, None]
    assert np.abs(found - true).mean() < 0.02
    np.testing.assert_allclose(found.sum(axis=1), 1 - model.predict_survival(x[:, None], [2])[:, 0])
    assert np.isnan(model.predict_survival(x[:1, None], [2 * times.max()])).all()


def test_with_whole_years_the_curves_are_kaplan_and_meiers():
    rng = np.random.default_rng(0)
    X, times = rng.normal(size=(1000, 2)), np.ceil(rng.exponential(1.25, 1000))
    model = pl.AutoLVQSurvival().fit(X, np.column_stack([times <= 4, times.clip(max=4)]))
    expected = [(times > year).mean() for year in (1, 2, 3)]
    np.testing.assert_allclose(
        model.predict_survival(X, [1, 2, 3]).mean(axis=0), expected, atol=0.01
    )


def test_late_entry_shows_no_skill_on_noise_and_cnsr_marks_a_censoring():
    rng = np.random.default_rng(0)
    entry, length = rng.uniform(40, 80, 500), rng.exponential(8, 500)
    frame = pd.DataFrame(
        {"x": rng.normal(size=500), "entry": entry, "exit": entry + length.clip(max=10)}
    )
    study = fit_study(
        frame.assign(CNSR=(length > 10) * 1), "CNSR", duration="entry,exit", repeats=1
    )
    assert study.summary()["event"] == "0" and study.data.features == ["x"]
    assert abs(study.scores.concordance.value - 0.5) < 0.05


def test_the_command_gives_the_incidence_of_the_cause_that_is_asked_for(run, two_causes):
    x, times, causes, _ = two_causes(400)
    status = np.array(["censored", "relapse", "death"])[causes]
    pd.DataFrame({"x": x, "years": times, "status": status}).to_csv("t.csv", index=False)
    run(
        "fit",
        "t.csv",
        "--target=status",
        "--duration=years",
        "--positive=death",
        "--repeats=1",
        "--out=m",
    )
    found = run("predict", "m", "t.csv", "--at=2,900")
    true = Cohort.of(times, causes).incidence(2)[0].at(2.0)
    assert found.rows.incidence_2.astype(float).mean() == pytest.approx(true, abs=0.02)
    assert set(found.rows.survival_900) <= {"", "NaN"} and "no answer at 900" in found.err
    assert (
        '"death" by 1.5' in run("evaluate", "m", "t.csv", "--at=1.5", "--json").json["calibration"]
    )


def with_a_late_collapse():
    """Deaths come early. The last three rows, long after those, all die."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=400).round(2)})
    death = np.where(rng.random(400) < 0.4, rng.exponential(200 * np.exp(-X.age / 2)), np.inf)
    left = rng.uniform(1200, 2000, 400)
    days, died = np.minimum(death, left).round() + 1, death < left
    days[:3], died[:3] = [2350, 2353, 2358], True
    return X, pd.DataFrame({"died": died.astype(int), "days": days})


def test_a_few_last_deaths_do_not_reach_back(run):
    X, y = with_a_late_collapse()
    times = np.arange(0, 1950, 10.0)
    observed = lifelines.KaplanMeierFitter().fit(y.days, y.died).predict(times)
    X.join(y).to_csv("t.csv", index=False)
    run(
        "fit",
        "t.csv",
        "--target=died",
        "--duration=days",
        "--form=additive",
        "--folds=2",
        "--out=o",
    )
    anonymous = pl.AutoLVQSurvival(anonymous=True).fit(X, y)
    for model in (pl.load("o/model.npz"), pl.load("o/points.csv"), anonymous):
        survival = model.predict_survival(X, times)
        np.testing.assert_allclose(survival.mean(axis=0), observed, atol=0.03)
    assert pl.load("o/model.npz").predict_survival(X, [2358]).mean() < 0.1
    latest = np.sort(y.days)[-20]
    assert f">{latest:g}<" in Path("o/report.html").read_text()


def test_between_whole_years_nothing_happens():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(600, 2)), rng.geometric(0.3, 600)
    model = pl.AutoLVQSurvival().fit(X, np.column_stack([years <= 6, years.clip(max=6)]))
    times = np.array([0.9, 1, 1.9, 2, 2.5])
    observed = (years[:, None] > times).mean(axis=0)
    np.testing.assert_allclose(model.predict_survival(X, times).mean(axis=0), observed, atol=0.01)
