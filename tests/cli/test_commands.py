"""Each command's options and results."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.store.results import FIT_TABLES

pytestmark = pytest.mark.slow


def test_fit_then_predict_a_differently_saved_table(run, plants):
    result = run("fit", "plants.csv", "--json", "--out", "out", "--test", "plants.csv")
    assert result.json["features"] == ["height", "mass", "leaves", "soil"]
    assert result.json["rows"] == 90
    assert result.json["classes"] == ["007", "NA", "oak"]
    assert result.json["balanced_accuracy"] > 0.95
    assert 'Target: "species"' in result.err
    assert 'Left out "id"' in result.err
    assert "90 test rows are identical" in result.err
    assert sorted({path.name for path in Path("out").iterdir()} - set(FIT_TABLES)) == [
        "model.npz",
        "report.html",
        "rows.csv",
        "test-rows.csv",
    ]
    assert pd.read_csv("out/rows.csv")["fold"].value_counts().tolist() == [18] * 5

    plants.loc[0, "soil"] = "peat"
    plants.iloc[:, -2::-1].rename(columns=str.upper).to_csv(
        "new.csv", sep=";", decimal=",", index=False
    )
    result = run("predict", "out/model.npz", "new.csv")
    assert (
        result.rows["prediction"].tolist()
        == plants["species"].tolist()
        == pl.load("out/model.npz").predict(plants).tolist()
    )
    assert result.rows["id"].tolist() == plants["id"].tolist()
    assert '"peat" in column "soil"' in result.err
    plants[:1].assign(height=900).to_csv("one.csv", index=False, header=False)
    assert run("predict", "out", "one.csv", "--unsure").rows[
        ["id", "prediction"]
    ].values.tolist() == [["000", "unsure"]]
    plants.drop(columns="mass").to_csv("less.csv", index=False)
    assert '"mass"' in run("predict", "out", "less.csv", code=2).err


def test_settings_comparison_and_unlabelled_rows(run, plants):
    plants.loc[:4, "species"] = None
    plants.to_csv("plants.csv", index=False)
    found = run(
        "fit",
        "plants.csv",
        "--model=gmlvq",
        "--set",
        "prototypes_per_class=2",
        "--compare",
        "--folds=2",
        "--json",
        "--out=out",
    )
    assert found.json["rows"] == 85
    assert "5 rows have no label" in found.err
    assert len(pl.load("out/model.npz").prototypes_) == 6
    assert len(found.json["comparison"]) == 8
    assert found.json["comparison"]["RBF SVM, tuned"]["accuracy"] > 0.9
    assert len(pd.read_csv("out/rows.csv").dropna(subset="confidence")) == 90


def test_rare_classes_get_a_result_and_a_remark(run, plants):
    plants[:31].to_csv("rare.csv", index=False)
    result = run("fit", "rare.csv", "--model", "lvq2.1")
    assert "majority class gives 96.8%" in result.out
    assert "Balanced accuracy" in result.out
    assert 'hardly validated: "NA"' in result.err


def test_a_number_from_fit_to_evaluate(run, patients):
    (X, _, cost), (new, _, truth) = patients(), patients(seed=1)
    X.assign(cost=cost).to_csv("costs.csv", index=False)
    new.assign(cost=truth).to_csv("new.csv", index=False)
    found = run(
        "fit", "costs.csv", "--test=new.csv", "--compare", "--coverage=0.9", "--json", "--out=out"
    ).json
    assert found["task"] == "number"
    assert found["r2"] > 0.9
    assert found["rmse"] < found["rmse_of_the_mean"] / 3
    assert found["rmse"] < min(
        found["comparison"][name]["rmse"] for name in ("Ridge regression", "Boosted trees")
    )
    rows = run("predict", "out", "new.csv", "--explain").rows
    predicted, low, high = (rows[name].astype(float) for name in ("prediction", "low", "high"))
    np.testing.assert_allclose(predicted, pl.AutoLVQRegressor().fit(X, cost).predict(new))
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.9, abs=0.06)
    assert rows["reasons"].str.contains(r"crp = [\d.]+ \([+-]\d").mean() > 0.8
    again = run("evaluate", "out", "new.csv", "--json").json
    assert (
        again["rmse"]
        == found["test"]["rmse"]
        == pytest.approx(np.sqrt(((predicted - truth) ** 2).mean()))
    )
    np.testing.assert_allclose(pd.read_csv("out/test-rows.csv")["prediction"], predicted)


def test_ordered_classes(run, patients):
    X, _, cost = patients()
    X.assign(grade=pd.qcut(cost, 3, ["none", "mild", "severe"])).to_csv("t.csv", index=False)
    found = run(
        "fit", "t.csv", "--order", "none, Mild,severe", "--json", "--out=out", "--folds=2"
    ).json
    assert (
        found["classes"] == pl.load("out/model.npz").order_.tolist() == ["none", "mild", "severe"]
    )
    assert found["weighted_kappa"] > 0.8


@pytest.mark.parametrize("model", ["auto", "gmlvq", "knn"])
def test_a_threshold_and_sets_are_stored(run, clinic, model):
    options = ["--sensitivity=95%", "--coverage=0.8", "--by=site", "--by=age", f"--model={model}"]
    found = run("fit", "clinic.csv", *options, "--json", "--out=out").json
    assert found["positive"] == "ill"
    assert found["sensitivity"] >= 0.9
    assert found["coverage"] >= 0.75
    assert sum(group["rows"] for group in found["by"]["age"].values()) == 400
    assert len(found["by"]["site"]) == 3
    rows = run("predict", "out", "clinic.csv").rows
    assert (
        (rows["probability_ill"].astype(float) >= found["threshold"] - 1e-6)
        == (rows["prediction"] == "ill")
    ).all()
    assert {"ill", "well"} <= set(rows["set"]) <= {"ill", "well", "ill | well", ""}


def test_few_columns_and_a_direction(run, clinic):
    found = run(
        "fit",
        "clinic.csv",
        "--max-columns=2",
        "--monotone",
        "crp=+, age=+",
        "--costs=well=1,ill=3",
        "--json",
        "--out=out",
    ).json
    assert found["features"] == ["age", "crp"]
    assert found["columns_chosen"]["crp"] == 5 * found["repeats"]
    assert found["threshold"] == 0.25
    clinic[["crp", "age"]].to_csv("two.csv", index=False)
    assert run("predict", "out", "two.csv").rows.equals(run("predict", "out", "clinic.csv").rows)


def test_bases_in_either_case_and_fasta(run):
    rng = np.random.default_rng(0)
    text = "".join(
        f">s{i} "
        f"{'ab'[i % 2]}\n{''.join(rng.choice(list('ACGT'), 9))}{['GATTACA', 'CCGGCCG'][i % 2]}\n"
        for i in range(40)
    )
    Path("dna.fasta").write_text(text)
    Path("lower.fasta").write_text(text.lower())
    run("fit", "dna.fasta", "--out=out", "--folds=2")
    assert run("predict", "out", "lower.fasta").rows["prediction"].tolist() == ["a", "b"] * 20
    page = Path("out/report.html").read_text()
    assert "length = " in page
    assert "<td>GATT</td>" in page


def test_the_command_and_python_give_the_same_classifier(run, earlier_run, clinic):
    earlier_run("fit", "clinic.csv", "--out=out", "--folds=2")
    X = clinic.drop(columns="outcome")
    expected = pl.AutoLVQ().fit(X, clinic["outcome"])
    np.testing.assert_allclose(pl.load("out/model.npz").predict_proba(X), expected.predict_proba(X))
    pl.save(expected, "python.npz")
    for model in ("out", "python.npz"):
        found = run("predict", model, "clinic.csv").rows["probability_ill"].astype(float)
        np.testing.assert_allclose(found, expected.predict_proba(X)[:, 0], atol=1e-6)
    assert run("evaluate", "python.npz", "clinic.csv", "--json").json["accuracy"] == expected.score(
        X, clinic["outcome"]
    )


def test_a_table_unlike_the_training_table(run, earlier_run, clinic, patients):
    earlier_run("fit", "clinic.csv", "--out=out", "--folds=2")
    new = patients(60, seed=1)[0].assign(outcome=["ill", "well"] * 30)
    for crp, words in (
        (new.crp / 18, "another unit"),
        (new.crp * 1000, "another unit"),
        (None, "is empty"),
    ):
        new.assign(crp=crp).to_csv("new.csv", index=False)
        stopped = run("predict", "out", "new.csv", code=2)
        assert '"crp"' in stopped.err
        assert words in stopped.err
        assert not stopped.out
        assert len(run("predict", "out", "new.csv", "--force").rows) == 60
    assert '"crp"' in run("fit", "clinic.csv", "--test=new.csv", "--folds=2", code=2).err

    new = new.assign(crp=new.crp * 1.5, age=new.age + 4, shoe=None, smoker=new.smoker * 1.0)
    new.loc[7, "crp"], new.loc[8, "age"] = 700, -999
    new.to_csv("new.csv", index=False)
    result = run("predict", "out", "new.csv", "--unsure=0.5")
    assert result.rows["prediction"][7] == "unsure"
    assert "crp is 700" in result.rows["note"][7]
    assert (result.rows["note"] != "").sum() == 2
    assert "age is -999" in result.rows["note"][8]
    assert "not seen" not in result.err
    assert "shoe" in run("evaluate", "out", "new.csv", "--json").json["shifted"]


def test_predict_takes_a_model_saved_from_python(run, plants):
    pl.save(pl.GMLVQ().fit(plants[["leaves", "height"]], plants["species"]), "model.npz")
    assert (run("predict", "model.npz", "plants.csv").rows["prediction"] == plants["species"]).all()


def test_cluster_can_find_no_groups(run):
    np.save("noise.npy", np.random.default_rng(0).random((300, 3)))
    for command in ("cluster", "map"):
        first_line = run(command, "noise.npy", "--scale", "none").out.strip().splitlines()[0]
        assert "only segments of one cloud" in first_line


@pytest.mark.parametrize("words", ["cluster", "cluster --method=mixture", "map"])
def test_a_shuffled_table_has_the_same_groups_and_verdict(run, plants, words):
    plants.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv("shuffled.csv", index=False)
    found = []
    for name in ("plants", "shuffled"):
        options = "--label=species", "--ignore=id", "--json", f"--out={name}"
        summary = run(*words.split(), f"{name}.csv", *options).json
        assert summary["verdict"] in ("separate", "overlapping")
        rows = run("predict", name, "plants.csv").rows
        found.append([summary["reason"], *rows["prediction"]])
    assert found[0] == found[1]


def test_dynamics(run):
    options = "--prior=0.2", "--separation=1.2", "--rate=1.2", "--until=10", "--simulate=50"
    found = run("dynamics", "lvq1", "lvq2.1", *options, "--json").json
    lvq1 = found["rules"]["lvq1"]
    assert lvq1["final_error"] == pytest.approx(0.17374, abs=1e-4)
    assert lvq1["simulation"]["final_error"] == pytest.approx(0.17374, abs=0.01)
    assert found["rules"]["lvq2.1"]["diverged"]
    assert Path("protolearn-dynamics/report.html").exists()


def test_inspect_reads_standard_input(plants, tmp_path):
    with open(tmp_path / "plants.csv") as table:
        lines = subprocess.check_output(
            [sys.executable, "-m", "protolearn", "inspect", "-"], stdin=table, text=True
        ).splitlines()
    assert [line.split()[:3] for line in lines[2:5]] == [
        ["id", "identifier", "0"],
        ["height", "number", "0"],
        ["mass", "number", "8"],
    ]
