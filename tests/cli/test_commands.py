import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.datasets import dump_svmlight_file

import protolearn as pl
from protolearn import names, report
from protolearn.fitting.copies import linked, row_keys
from protolearn.fitting.splits import assign_folds
from protolearn.store.results import FIT_TABLES
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


def test_help_imports_nothing_heavy():
    found = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "protolearn", "fit", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--target" in found.stdout and "protolearn.cli" in found.stderr
    assert not any(name in found.stderr for name in ("numpy", "sklearn", "numba"))


def test_fit_then_predict_a_differently_saved_table(run, plants):
    result = run("fit", "plants.csv", "--json", "--out", "out", "--test", "plants.csv")
    assert (
        result.json["features"] == ["height", "mass", "leaves", "soil"]
        and result.json["rows"] == 90
    )
    assert (
        result.json["classes"] == ["007", "NA", "oak"] and result.json["balanced_accuracy"] > 0.95
    )
    assert (
        'Target: "species"' in result.err
        and 'Left out "id"' in result.err
        and "90 test rows are identical" in result.err
    )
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
    assert (
        result.rows["id"].tolist() == plants["id"].tolist()
        and '"peat" in column "soil"' in result.err
    )
    plants[:1].assign(height=900).to_csv("one.csv", index=False, header=False)
    assert run("predict", "out", "one.csv", "--unsure").rows[
        ["id", "prediction"]
    ].values.tolist() == [["000", "unsure"]]
    plants.drop(columns="mass").to_csv("less.csv", index=False)
    assert '"mass"' in run("predict", "out", "less.csv", code=2).err


@pytest.mark.parametrize("name", names.CLASSIFIERS)
def test_every_classifier_is_reached(run, plants, name):
    # Amounts are positive. A class around the origin would have no direction for an angle.
    plants[["height", "mass", "leaves"]] += [10, 1000, 10]
    plants.to_csv("plants.csv", index=False)
    assert (
        run(
            "fit", "plants.csv", "--model", name.lower(), "--folds", 2, "--json", "--out", "out"
        ).json["accuracy"]
        > 0.85
    )
    assert len(run("predict", "out", "plants.csv").rows) == 90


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
    assert (
        found.json["rows"] == 85
        and "5 rows have no label" in found.err
        and len(pl.load("out/model.npz").prototypes_) == 6
    )
    assert (
        len(found.json["comparison"]) == 8
        and found.json["comparison"]["RBF SVM, tuned"]["accuracy"] > 0.9
    )
    assert len(pd.read_csv("out/rows.csv").dropna(subset="confidence")) == 90


def test_shuffled_labels_give_chance():
    rng, found = np.random.default_rng(0), []
    for _ in range(3):
        frame = polars.from_numpy(rng.standard_normal((60, 2000)), orient="row")
        study = fit_study(frame.with_columns(label=rng.permutation(60) % 2), model="gmlvq")
        found.append(study.scores.accuracy.value)
    assert 0.38 < np.mean(found) < 0.62 and "not clearly better than guessing" in " ".join(
        report.page_of(study).answer
    )


def test_repeated_subjects_and_identical_rows_do_not_leak():
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    X, y = rng.standard_normal((60, 5))[subject], subject % 2
    frame = pd.DataFrame(X).add_prefix("x").assign(label=y)
    assert fit_study(frame, model="knn").scores.accuracy.value < 0.7
    frame = (
        pd.DataFrame(X + 0.01 * rng.standard_normal(X.shape))
        .add_prefix("x")
        .assign(subject=subject, label=y)
    )
    leaky, honest = (fit_study(frame, model="knn", group=group) for group in (False, None))
    assert honest.scores.accuracy.value < 0.7 < leaky.scores.accuracy.value
    assert honest.scores.accuracy.high - honest.scores.accuracy.low > 0.2
    folds = assign_folds(y, linked(row_keys(X), None), 5, rng)
    assert (
        np.bincount(2 * folds + y).tolist() == [24] * 10
        and (folds.reshape(60, 4).std(axis=1) == 0).all()
    )


def test_rare_classes_get_a_result_and_a_remark(run, plants):
    plants[:31].to_csv("rare.csv", index=False)
    result = run("fit", "rare.csv", "--model", "lvq2.1")
    assert (
        "majority class gives 96.8%" in result.out
        and "Balanced accuracy" in result.out
        and 'hardly validated: "NA"' in result.err
    )


@pytest.mark.parametrize(
    "words, message",
    [
        (["fit"], "--example"),
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", "plants.csv", "--target", "specie"], '"species"'),
        (["fit", "plants.csv", "--target", "height", "--task", "classes"], "no classes"),
        (["fit", "plants.csv", "--model", "forest"], "gmlvq"),
        (["fit", "plants.csv", "--set", "depth=3"], "max_prototypes"),
        (["fit", "plants.csv", "--model", "gmlvq", "--set", "rank=two"], "rank"),
        (["fit", "plants.csv", "--folds", "1"], "--folds"),
        (["fit", "single.csv", "--target", "species"], "only one class"),
        (["fit", "plants.csv", "--out", "plants.csv"], "plants.csv"),
        (["predict", "plants.csv", "plants.csv"], "not a protolearn model"),
        (["cluster", "plants.csv", "--k", "200"], "fewer rows"),
        (["map", "plants.csv", "--shape", "900x900"], "limit"),
        (["dynamics", "lvq1", "--prior", "1.5"], "prior"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(run, plants, words, message):
    plants[:30].to_csv("single.csv", index=False)
    said = [line for line in run(*words, code=2).err.splitlines() if "Compiling" not in line]
    assert len(said) == 1 and message in said[0]
    assert sorted(path.name for path in Path().iterdir()) == ["plants.csv", "single.csv"]


def test_an_interrupted_run_leaves_earlier_results_whole(run, plants, monkeypatch):
    run("fit", "plants.csv", "--model", "glvq", "--out", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert "overwrite" in run("fit", "out/rows.csv", "--out", "out", code=2).err

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(report, "write_csv", interrupt)
    run("fit", "plants.csv", "--model", "lvq1", "--out", "out", code=130)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize("method", names.CLUSTERERS)
def test_cluster_finds_the_groups_without_the_labels(run, plants, method):
    given = [] if method == "KMeans" else ["--k", 3]
    found = run(
        "cluster",
        "plants.csv",
        "--method",
        method.lower(),
        "--label",
        "species",
        "--json",
        "--out",
        "out",
        *given,
    ).json
    assert (
        found["k"] == 3
        and found["adjusted_rand_index"] > 0.95
        and "species" not in found["features"]
    )
    assert (
        run("predict", "out", "plants.csv").rows["prediction"].tolist()
        == pd.read_csv("out/rows.csv", dtype=str)["prediction"].tolist()
    )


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


@pytest.mark.parametrize("method", ["som", "gtm"])
def test_map_places_new_rows(run, plants, method):
    found = run(
        "map",
        "plants.csv",
        "--method",
        method,
        "--shape",
        "4x6",
        "--label",
        "species",
        "--json",
        "--out",
        "out",
    ).json
    assert found["shape"] == [4, 6] and found["regions"] == 3
    assert (
        run("predict", "out", "plants.csv").rows["unit_label"] == plants["species"]
    ).mean() > 0.95


@pytest.mark.parametrize("model", ["svm", "kernelglvq", "relationalglvq", "medianglvq"])
def test_sequences_and_svmlight(run, model):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    words = [
        "".join(rng.choice(list("ACGT"), 4)) + ["GATTACAGATTACA", "CCCGGGCCCGGG"][label]
        for label in y
    ]
    pd.DataFrame({"dna": words, "class": y}).to_csv("dna.csv", index=False)
    dump_svmlight_file((rng.random((40, 300)) < 0.01) + np.eye(2, 300)[y] * 2, y, "rows.svm")
    for table, *more in (["dna.csv", "--sequence", "dna"], ["rows.svm"]):
        assert (
            run("fit", table, *more, "--model", model, "--folds", 2, "--json", "--out", "out").json[
                "accuracy"
            ]
            > 0.9
        )
        assert run("predict", "out", table).rows["prediction"].astype(int).tolist() == y.tolist()


def test_dynamics(run):
    found = run(
        "dynamics",
        "lvq1",
        "lvq2.1",
        "--prior",
        0.2,
        "--separation",
        1.2,
        "--rate",
        1.2,
        "--until",
        10,
        "--simulate",
        50,
        "--json",
    ).json
    lvq1 = found["rules"]["lvq1"]
    assert lvq1["final_error"] == pytest.approx(0.17374, abs=1e-4)
    assert lvq1["simulation"]["final_error"] == pytest.approx(0.17374, abs=0.01)
    assert found["rules"]["lvq2.1"]["diverged"] and Path("protolearn-dynamics/report.html").exists()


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


def test_predict_takes_a_model_saved_from_python(run, plants):
    pl.save(pl.GMLVQ().fit(plants[["leaves", "height"]], plants["species"]), "model.npz")
    assert (run("predict", "model.npz", "plants.csv").rows["prediction"] == plants["species"]).all()


def test_reading_a_table_imports_no_estimator(plants, tmp_path):
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "protolearn",
        "inspect",
        tmp_path / "plants.csv",
    ]
    found = subprocess.run(words, capture_output=True, text=True)
    assert (
        "height" in found.stdout and "sklearn" not in found.stderr and "numba" not in found.stderr
    )
