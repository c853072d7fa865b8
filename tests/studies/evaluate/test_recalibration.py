"""A model carries its settings through a recalibration."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import protolearn as pl
from protolearn.studies import evaluate_study, fit_study
from tests.studies.made_up_patients import QUICK, clinic, cohort, sensitivity


def test_a_threshold_keeps_its_aim_when_the_probabilities_change(tmp_path):
    frame, elsewhere = clinic(1500), clinic(3000, 1, level=-2, slope=1)
    X = frame[["dose", "age"]]
    model = pl.AutoLVQ().fit(X, frame.status).set_threshold(sensitivity=0.95, positive="ill")
    pl.save(model, tmp_path / "model.npz")
    local = pl.load(tmp_path / "model.npz").recalibrate(elsewhere[X.columns], elsewhere.status)
    assert sensitivity(local, elsewhere) == pytest.approx(0.95, abs=0.01)
    assert (model.with_prevalence(0.02).predict(X) == model.predict(X)).all()
    by_costs = model.set_threshold(costs=(4, 1)).recalibrate(elsewhere[X.columns], elsewhere.status)
    assert by_costs.threshold_ == 0.2


def test_a_file_of_format_4_recalibrates_to_the_sensitivity_that_it_had():
    stored = Path(__file__).parents[2] / "store" / "format4"
    model, rng = pl.load(stored / "AutoLVQ-sensitivity.npz"), np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=2000), "b": 0.0, "site": "north"})
    y = np.where(rng.random(2000) < expit(X.a - 3), "ill", "well")
    assert (model.recalibrate(X, y).predict(X[y == "ill"]) == "ill").mean() == pytest.approx(
        0.9, abs=0.03
    )
    assert pl.load(stored / "AutoLVQ-costs.npz").sensitivity_ is None


def test_a_recalibration_keeps_class_weights():
    frame = clinic(2000, level=-2)
    X, y = frame[["dose", "age"]], frame.status
    model = pl.AutoLVQ(class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(
        model.recalibrate(X, y).predict_proba(X), model.predict_proba(X), atol=0.08
    )


def test_a_recalibration_keeps_the_prevalence():
    model = fit_study(clinic(600), "status", prevalence=0.02, positive="ill", **QUICK).model
    new = clinic(1500, 1, level=1)
    is_ill = new.status == "ill"
    for local in (
        evaluate_study(model, new, recalibrate=True).model,
        model.recalibrate(new, new.status),
    ):
        risk = local.predict_proba(new)[:, 0]
        mean = 0.02 * risk[is_ill].mean() + 0.98 * risk[~is_ill].mean()
        assert mean == pytest.approx(0.02, abs=0.002) and local.prevalence_ == 0.02


@pytest.mark.parametrize("labels", [(0, 2, 1), (1, 0), (1, 2), ("alive", "relapse", "dead")])
def test_python_recalibrates_by_the_labels_of_the_table(labels):
    frame, (censored, *causes) = cohort(labels), map(str, labels)
    options = {"duration": "t", "positive": causes[0], "censored": censored, "form": "additive"}
    model = fit_study(frame, "s", **options, **QUICK).model
    assert model.causes_.tolist() == causes
    ours = model.recalibrate(frame, frame[["s", "t"]])
    theirs = evaluate_study(model, frame, recalibrate=True).model
    np.testing.assert_allclose(
        ours.predict_incidence(frame, [5]), theirs.predict_incidence(frame, [5])
    )


def test_a_status_that_training_had_not_is_named():
    frame = cohort(("alive", "dead"))
    model = fit_study(frame, "s", duration="t", form="additive", **QUICK).model
    by_flags = model.recalibrate(frame, frame.assign(s=frame.s == "dead")[["s", "t"]])
    by_words = model.recalibrate(frame, frame[["s", "t"]])
    np.testing.assert_allclose(by_flags.predict(frame), by_words.predict(frame))
    frame.loc[::3, "s"] = "deceased"
    with pytest.raises(pl.InputError, match='"deceased", where training had only'):
        evaluate_study(model, frame)
    with pytest.raises(pl.InputError, match='one of "alive", "dead"'):
        model.recalibrate(frame, frame[["s", "t"]])


def test_one_outcome_recalibrates_nothing():
    frame = clinic(300)
    X = frame[["dose", "age"]]
    with pytest.raises(pl.InputError, match="two classes"):
        pl.AutoLVQ().fit(X, frame.status).recalibrate(X, ["well"] * 300)
    with pytest.raises(pl.InputError, match="targets differ"):
        pl.AutoLVQRegressor().fit(X, frame.dose).recalibrate(X, np.zeros(300))
