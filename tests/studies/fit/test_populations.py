"""Intervals, sets and thresholds hold in the population that the rows stand for."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.studies import fit_study
from tests.studies.made_up_patients import QUICK, clinic, sensitivity


def survey(rows, seed=0):
    """A stratum that is hard to predict is a fifth of the sample, and most of the population."""
    rng = np.random.default_rng(seed)
    x, is_hard = rng.normal(size=rows), rng.random(rows) < 0.2
    y = x + rng.normal(size=rows) * np.where(is_hard, 2.0, 0.2)
    return pd.DataFrame({"x": x, "weight": np.where(is_hard, 20.5, 1), "y": y}).round(3)


@pytest.mark.parametrize("task", ["number", "count"])
def test_intervals_cover_the_population(task):
    train, new = survey(2000), survey(20_000, 1)
    if task == "count":
        train, new = (part.assign(y=np.rint(9 * (part.y + 9)).clip(0)) for part in (train, new))
    study = fit_study(train, "y", task=task, weight="weight", coverage=0.8, **QUICK)
    low, high = study.model.predict_interval(new).T
    assert np.average((low <= new.y) & (new.y <= high), weights=new.weight) == pytest.approx(
        0.8, abs=0.05
    )
    rows = pd.DataFrame(next(study.rows()).to_dict(as_series=False))
    covered = np.average(train.y.between(rows.low, rows.high), weights=train.weight)
    assert study.summary()["coverage"] == pytest.approx(covered)


@pytest.mark.parametrize("model", [None, "gmlvq", "rbfnetwork"])
def test_sets_and_thresholds_hold_in_the_population(model):
    def sampled(rows, seed):
        """Rows with a low dose, among which the ill are hard to find, stand for many."""
        frame = clinic(rows, seed)
        return frame.assign(weight=np.where(frame.dose < 0.3, 6.5, 1))

    options = {"weight": "weight", "sensitivity": 0.85, "coverage": 0.85, "positive": "ill"}
    fitted = fit_study(sampled(2500, 0), "status", model=model, **options, **QUICK).model
    new = sampled(20_000, 1)
    assert sensitivity(fitted, new) == pytest.approx(0.85, abs=0.06)
    for label, holds in zip(fitted.classes_, fitted.predict_set(new).T):
        covered = np.average(holds, weights=new.weight * (new.status == label))
        assert covered == pytest.approx(0.85, abs=0.06)


def test_intervals_rest_on_the_columns_that_new_rows_must_have():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 8))).add_prefix("x")
    frame["y"] = 3 * frame.x0 + rng.normal(size=1500) * np.exp(frame.x1 / 2 + frame.x0 / 3)
    model = fit_study(frame, "y", form="nearest", coverage=0.8, **QUICK).model
    assert model.schema.spare
    np.testing.assert_allclose(
        model.predict_interval(frame),
        model.estimator.predict_interval(frame.drop(columns="y"), 0.8),
    )


def test_a_model_with_few_answers_reaches_its_sensitivity_on_its_own_rows():
    for seed in range(4):
        frame = clinic(400, seed)
        model = pl.AutoLVQ(form="nearest").fit(frame[["dose", "age"]], frame.status)
        for asked in (0.7, 0.8, 0.9):
            model.set_threshold(sensitivity=asked, positive="ill")
            assert sensitivity(model, frame) >= asked - 0.01
