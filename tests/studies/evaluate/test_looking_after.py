"""Looking after a model: its edited points, shifts in new rows, and a new site."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

import protolearn as pl
from protolearn.studies import evaluate_study, fit_study

pytestmark = pytest.mark.slow


def test_an_edited_points_table_is_a_model_and_a_malformed_one_names_its_line(run, clinic):
    run("fit", "clinic.csv", "--repeats=1", "--form=additive", "--out=m")
    table = pd.read_csv("m/points.csv", keep_default_na=False)

    def auc(points, code=0, **saving):
        points.to_csv("edited.csv", index=False, **saving)
        found = run("evaluate", "edited.csv", "clinic.csv", "--json", code=code)
        return found.err if code else found.json["auc"]

    whole = run("evaluate", "m", "clinic.csv", "--json").json["auc"]
    assert auc(table, sep=";") == pytest.approx(whole, abs=0.003)
    assert auc(table.assign(points=table.points.mask(table.column == "crp", "20"))) < whole - 0.1
    for name, cell in (("points", "many"), ("points", ""), ("value", "old"), ("kind", "numbre")):
        assert "line 3" in auc(table.assign(**{name: table[name].mask(table.index == 1, cell)}), 2)
    assert "line 2" in auc(table.assign(points=table.points.mask(table.index == 0, "about 1")), 2)


def test_without_labels_shifts_are_reported_by_period(run, clinic):
    fit_study("clinic.csv", repeats=1).save("m.npz")
    late = np.arange(400) >= 200
    new = clinic.drop(columns="outcome").assign(crp=clinic.crp * np.where(late, 3, 1))
    new.assign(day=np.where(late, "2026-02-03", "2026-01-03")).to_csv("new.csv", index=False)
    found = run("evaluate", "m.npz", "new.csv", "--json").json
    assert found["shifted"] == ["crp"] and "auc" not in found
    assert [part["shifted"] for part in found["periods"].values()] == [[], ["crp"]]
    moved = found["mean_answers"]["probability of ill"]
    assert moved["now"] > moved["before"] + 0.1
    assert '"crp" has shifted' in run("predict", "m.npz", "new.csv").err


def test_a_recalibrated_model_fits_the_new_site(run, patients):
    X, y, cost = patients(800)
    model = fit_study(X[:400].assign(cost=cost[:400]), repeats=1).model
    new = X[400:].assign(cost=1.5 * cost[400:])
    study = evaluate_study(model, new, recalibrate=True)
    assert study.before.scores.r2.value < 0.5 and study.assessment.scores.r2.value > 0.8
    X[:400].assign(outcome=y[:400]).to_csv("t.csv", index=False)
    X.assign(outcome=y)[400:][(y[400:] == "ill") | (np.arange(400) % 4 == 0)].to_csv(
        "n.csv", index=False
    )
    fit_study("t.csv", repeats=1).save("m.npz")
    found = run("evaluate", "m.npz", "n.csv", "--recalibrate", "--out=site", "--json").json
    assert (
        found["before"]["calibration_intercept"] > 0.8 > 0.2 > abs(found["calibration_intercept"])
    )
    assert pl.load("site/model.npz").recalibrated_on_ == found["rows"]
    frozen = CalibratedClassifierCV(FrozenEstimator(pl.load("m.npz"))).fit(X[400:], y[400:])
    assert (frozen.predict(X) == y).mean() > 0.75
