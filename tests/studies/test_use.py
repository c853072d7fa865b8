"""Weights, forms, the tables of a paper, and looking after a model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

import protolearn as pl
from protolearn.studies import evaluate_study, fit_study

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("way", ["weight", "prevalence"])
def test_a_case_control_sample_gives_the_populations_answers(patients, way):
    X, y, _ = patients(6000)
    kept = (y == "ill") | (np.arange(6000) % 6 == 0)
    sample = X.assign(outcome=y)[kept][:1000]
    given = {"prevalence": (y == "ill").mean()}
    if way == "weight":
        sample, given = sample.assign(w=np.where(sample.outcome == "ill", 1, 6)), {"weight": "w"}
    study = fit_study(sample, "outcome", positive="ill", repeats=1, **given)
    assert study.predict_proba(X)[:, 0].mean() == pytest.approx((y == "ill").mean(), abs=0.025)
    true = (y[study.predict(X) == "ill"] == "ill").mean()
    assert study.scores.positive_predictive_value.value == pytest.approx(true, abs=0.06)


def test_the_weight_variable_of_an_spss_file_is_used(run, clinic):
    import pyreadstat

    pyreadstat.write_sav(
        clinic.assign(smoker=clinic.smoker * 1.0, pw=2.0 + clinic.age % 3), "t.sav"
    )
    data = bytearray(Path("t.sav").read_bytes())
    data[76:80] = (7).to_bytes(4, "little")
    Path("t.sav").write_bytes(data)
    study = fit_study("t.sav", "outcome", repeats=1)
    assert study.roles.target.weight == "pw" and "pw" not in study.data.features


def test_the_report_has_the_forms_the_paper_and_cards_of_rows_csv(run, clinic, all_repeats):
    words = "fit clinic.csv --repeats=1 --monotone=age=+ --paper --out=out --json"
    found = run(*words.split()).json
    page, rows = Path("out/report.html").read_text(), pd.read_csv("out/rows.csv")
    assert found["form"] == "additive" and list(found["forms"]) == ["additive", "local"]
    assert "monotone" in page and "--form local" in page and "Decision curve" in page
    for size in rows.prototype.value_counts():
        assert f"It stands for {size} rows" in page
    people = pd.read_csv("out/participants.csv").set_index(["column", "value"])
    ill = clinic[clinic.outcome == "ill"]
    assert people.loc[("site", "east"), "ill"].startswith(f"{(ill.site == 'east').sum()} (")
    assert len(pd.read_csv("out/calibration.csv")) == 3 < len(pd.read_csv("out/decision-curve.csv"))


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
    run("fit", "clinic.csv", "--repeats=1", "--out=m")
    late = np.arange(400) >= 200
    new = clinic.drop(columns="outcome").assign(crp=clinic.crp * np.where(late, 3, 1))
    new.assign(day=np.where(late, "2026-02-03", "2026-01-03")).to_csv("new.csv", index=False)
    found = run("evaluate", "m", "new.csv", "--json").json
    assert found["shifted"] == ["crp"] and "auc" not in found
    assert [part["shifted"] for part in found["periods"].values()] == [[], ["crp"]]
    moved = found["mean_answers"]["probability of ill"]
    assert moved["now"] > moved["before"] + 0.1
    assert '"crp" has shifted' in run("predict", "m", "new.csv").err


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
    run("fit", "t.csv", "--repeats=1", "--out=m")
    found = run("evaluate", "m", "n.csv", "--recalibrate", "--out=site", "--json").json
    assert (
        found["before"]["calibration_intercept"] > 0.8 > 0.2 > abs(found["calibration_intercept"])
    )
    assert pl.load("site/model.npz").recalibrated_on_ == found["rows"]
    frozen = CalibratedClassifierCV(FrozenEstimator(pl.load("m/model.npz"))).fit(X[400:], y[400:])
    assert (frozen.predict(X) == y).mean() > 0.75


def test_a_model_needs_only_the_columns_that_it_uses(patients):
    X, y, _ = patients()
    study = fit_study(X.assign(outcome=y), max_columns=2, repeats=1)
    used = study.summary()["features"]
    assert len(used) == 2
    np.testing.assert_array_equal(study.predict_proba(X[used]), study.predict_proba(X))


def test_several_answers_in_a_target_are_refused(run, clinic):
    rng = np.random.default_rng(0)
    colours = [
        ";".join(rng.permutation(["red", "blue", "green", "pink"])[: 1 + k % 3]) for k in range(400)
    ]
    clinic.assign(colours=colours).to_csv("t.csv", index=False)
    assert "several answers" in run("fit", "t.csv", "--target=colours", code=2).err
