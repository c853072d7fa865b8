"""A saved model is scored with the settings that it was fitted with."""

from pathlib import Path

import numpy as np
import pytest

import protolearn as pl
from protolearn.studies import evaluate_study, fit_study
from tests.studies.made_up_patients import QUICK, clinic


@pytest.mark.parametrize("model", [None, "gmlvq"])
def test_evaluate_scores_as_the_test_table_is_scored(model, tmp_path):
    new = clinic(800, 1)
    options = {"prevalence": 0.2, "positive": "well", "costs": (4, 1), "test": new}
    study = fit_study(clinic(600), "status", model=model, **options, **QUICK)
    study.save(tmp_path / "model.npz")
    evaluation = evaluate_study(pl.load(tmp_path / "model.npz"), new)
    assert 'prevalence of 0.2 for "well"' in " ".join(evaluation.remarks)
    found = evaluation.assessment.scores
    assert found == study.test.assessment.scores
    assert found.majority_rate == pytest.approx(0.8)


def test_a_points_table_is_scored_as_its_model_is(run):
    people = clinic(80).assign(patient=range(80), weight=np.tile([1, 7.5], 40))
    visits = people.loc[people.index.repeat(6)]
    visits.assign(dose=visits.dose + np.tile(np.arange(6) / 50, 80)).to_csv("t.csv", index=False)
    options = "--group patient --weight weight --prevalence 0.1 --form additive --folds 2"
    run("fit", "t.csv", "--target=status", "--out=o", *options.split())
    ours, theirs = (
        run("evaluate", f"o/{name}", "t.csv", "--json").json for name in ("points.csv", "model.npz")
    )
    for score in ("auc_interval", "brier_interval", "majority_rate"):
        assert ours[score] == pytest.approx(theirs[score], abs=0.005)


def test_an_unseen_class_is_an_error_also_where_it_is_not_named(run):
    frame = clinic(400)
    fit_study(frame, "status", form="additive", **QUICK).save("model.npz")
    frame.loc[:80, "status"] = "zebra fever"
    frame.to_csv("new.csv", index=False)
    plain = run("evaluate", "model.npz", "new.csv", "--json", "--out=a").json
    hidden = run("evaluate", "model.npz", "new.csv", "--json", "--out=b", "--anonymous").json
    assert (hidden["rows"], hidden["accuracy"]) == (400, plain["accuracy"])
    assert "zebra" not in Path("b/report.html").read_text("utf-8")
