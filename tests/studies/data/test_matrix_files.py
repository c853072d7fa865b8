"""Items that are known by their dissimilarities."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import protolearn as pl
from protolearn.studies import cluster_study

pytestmark = pytest.mark.slow


KINDS = np.arange(30) % 3


POINTS = np.eye(3)[KINDS] * 8 + np.random.default_rng(0).normal(size=(30, 3))


NAMES = [f"item{k}" for k in range(30)]


MATRIX = pd.DataFrame(cdist(POINTS, POINTS).round(3), NAMES, NAMES)


def lines(rows):
    return "\n".join(" ".join(map(str, row)) for row in rows)


FORMS = {
    "named": MATRIX.to_csv(),
    "columns in another order": MATRIX.iloc[:, ::-1].to_csv(),
    "numbered": MATRIX.reset_index(drop=True).set_axis(range(30), axis=1).to_csv(),
    "only a header": MATRIX.to_csv(index=False),
    "bare": MATRIX.to_csv(index=False, header=False),
    "upper with gaps": MATRIX.where(np.triu(np.ones((30, 30), bool))).to_csv(sep=";", decimal=","),
    "lower": lines(row[: i + 1] for i, row in enumerate(MATRIX.values)),
    "lower without a diagonal": lines(row[:i] for i, row in enumerate(MATRIX.values)),
    "upper": lines(row[i:] for i, row in enumerate(MATRIX.values)),
    "phylip": "30\n"
    + lines([name, *row[:i]] for i, (name, row) in enumerate(zip(NAMES, MATRIX.values))),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_matrix(tmp_path, form):
    (tmp_path / "m.txt").write_text(FORMS[form])
    study = cluster_study(tmp_path / "m.txt", 3, settings={"distance": "precomputed"})
    np.testing.assert_array_equal(study.data.coded.array, MATRIX)
    assert adjusted_rand_score(KINDS, study.assigned) == 1


@pytest.mark.parametrize(
    "matrix, words",
    [
        (np.exp(-MATRIX), "similarities"),
        (MATRIX * (1 + 3 * np.tri(30)), "not symmetric"),
        (MATRIX.mask(MATRIX.iloc[0, 1] == MATRIX), '"item0" and "item1"'),
    ],
)
def test_a_matrix_that_is_none_names_the_cause(matrix, words):
    with pytest.raises(pl.InputError, match=words):
        cluster_study(matrix, 3)


def test_labels_are_matched_with_a_matrix_by_name(run):
    MATRIX.iloc[:24, :24].to_csv("m.csv")
    MATRIX.iloc[24:, 23::-1].to_csv("new.csv")
    pd.read_csv(io.StringIO(lines([["name", "kind"], *zip(NAMES[:24], "abc" * 8)])), sep=" ")[
        ::-1
    ].to_csv("t.csv", index=False)
    found = run("fit", "t.csv", "--matrix=m.csv", "--out=out", "--json", "--repeats=1").json
    assert found["accuracy"] == 1 and set(found["comparison"]) == {"RelationalGLVQ", "MedianGLVQ"}
    rows = run("predict", "out", "new.csv").rows
    assert "".join(rows.prediction) == "abcabc" and rows.name.tolist() == NAMES[24:]
    assert run("map", "m.csv", "--json").json["regions"] == 3


def test_a_map_of_a_matrix_places_its_items_again(run):
    MATRIX.to_csv("m.csv")
    run("map", "m.csv", "--out=out")
    placed = run("predict", "out", "m.csv").rows
    assert placed.region.astype(int).tolist() == pd.read_csv("out/rows.csv").region.tolist()


def test_a_matrix_gives_sets_of_classes(run):
    MATRIX.to_csv("m.csv")
    pd.DataFrame({"name": NAMES, "kind": list("abc" * 10)}).to_csv("t.csv", index=False)
    options = "--coverage=0.8", "--folds=2", "--repeats=1", "--out=out"
    run("fit", "t.csv", "--matrix=m.csv", *options)
    sets = run("predict", "out", "m.csv").rows["set"]
    assert np.mean(sets == list("abc" * 10)) >= 0.7


def test_a_model_of_columns_is_refused_for_a_matrix(run):
    MATRIX.to_csv("m.csv")
    pd.DataFrame({"name": NAMES, "kind": list("abc" * 10)}).to_csv("t.csv", index=False)
    refused = run("fit", "t.csv", "--matrix=m.csv", "--model=glvq", code=2)
    assert "GLVQ takes no --matrix" in refused.err and "relationalglvq" in refused.err
