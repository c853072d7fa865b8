"""Each estimator that the commands offer, from a table to new rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from protolearn import names

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", names.CLASSIFIERS)
def test_every_classifier_is_reached(run, plants, name):
    # Amounts are positive. A class around the origin would have no direction for an angle.
    plants[["height", "mass", "leaves"]] += [10, 1000, 10]
    plants.to_csv("plants.csv", index=False)
    fit = run("fit", "plants.csv", "--model", name.lower(), "--folds=2", "--json", "--out=out")
    assert fit.json["accuracy"] > 0.85
    assert len(run("predict", "out", "plants.csv").rows) == 90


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
        fit = run("fit", table, *more, "--model", model, "--folds=2", "--json", "--out=out")
        assert fit.json["accuracy"] > 0.9
        assert run("predict", "out", table).rows["prediction"].astype(int).tolist() == y.tolist()


@pytest.mark.parametrize("method", names.CLUSTERERS)
def test_cluster_finds_the_groups_without_the_labels(run, plants, method):
    given = [] if method == "KMeans" else ["--k", 3]
    options = "--method", method.lower(), "--label=species", *given
    found = run("cluster", "plants.csv", *options, "--json", "--out=out").json
    assert found["k"] == 3
    assert found["adjusted_rand_index"] > 0.95
    assert "species" not in found["features"]
    assert (
        run("predict", "out", "plants.csv").rows["prediction"].tolist()
        == pd.read_csv("out/rows.csv", dtype=str)["prediction"].tolist()
    )


@pytest.mark.parametrize("method", ["som", "gtm"])
def test_map_places_new_rows(run, plants, method):
    options = "--method", method, "--shape=4x6", "--label=species"
    found = run("map", "plants.csv", *options, "--json", "--out=out").json
    assert found["shape"] == [4, 6]
    assert found["regions"] == 3
    assert (
        run("predict", "out", "plants.csv").rows["unit_label"] == plants["species"]
    ).mean() > 0.95
