"""Weights, forms, few columns and the tables of a paper."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from protolearn.studies import fit_study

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
