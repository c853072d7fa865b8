"""No evidence, no confidence."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import protolearn as pl
from protolearn import kernels
from protolearn.studies import evaluate_study, fit_study

NOTE = "lacks most of the values"


def markers(rows=500):
    """Nine in ten are controls, so an empty row looks like a sure one."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 4)).round(2), columns=["main", "minor", "b", "c"])
    is_case = rng.random(rows) < expit(3 * X.main + 0.7 * X.minor - 5)
    return X, np.where(is_case, "case", "control")


def with_gaps(X):
    """A clear control: whole, without a minor column, without the main one, and empty."""
    rows = X[:4].assign(main=-1.0, minor=0.0, b=0.0, c=0.0)
    rows.loc[1, "b"] = rows.loc[2, "main"] = rows.loc[3] = np.nan
    return rows


@pytest.mark.parametrize(
    "kind", [pl.AutoLVQ, pl.GMLVQ, pl.KNeighborsClassifier, kernels.KernelGLVQ]
)
def test_a_row_without_evidence_is_unsure_at_any_confidence(kind):
    X, y = markers()
    model = kind().fit(X, y)
    weighs_columns = hasattr(model, "relevances_")
    tables = [with_gaps(X)]
    if kind is pl.AutoLVQ:
        tables.append(with_gaps(X).to_numpy())
    for rows in tables:
        assert model.is_unsure(rows, 0.0).tolist() == [False, False, weighs_columns, True]


@pytest.mark.parametrize("target", ["status", "level"])
def test_the_command_notes_it(target, run):
    X, y = markers()
    X.assign(**{target: y if target == "status" else 3 * X.main + X.minor}).to_csv(
        "t.csv", index=False
    )
    with_gaps(X).assign(id=list("pqrs")).to_csv("new.csv", index=False)
    run(*["fit", "t.csv", "--form", "additive", "--folds", "2", "--repeats", "1", "--out", "o"])
    for name in ("model.npz", "points.csv"):
        rows = run("predict", f"o/{name}", "new.csv", "--unsure").rows
        assert rows.note.str.contains(NOTE).tolist() == [False, False, True, True]
        assert (rows.prediction == "unsure").tolist() == [False, False, True, True]


@pytest.mark.parametrize("column", ["number", "category"])
@pytest.mark.parametrize("tells", [True, False])
def test_a_gap_that_tells_is_evidence(column, tells):
    """A test is ordered for the ill; or it is what tells, and is left out at random."""
    rng = np.random.default_rng(0)
    is_ill = rng.random(800) < 0.4
    value = rng.normal(size=800) + 3 * is_ill * (not tells)
    is_gap = rng.random(800) < (np.where(is_ill, 0.05, 0.95) if tells else 0.3)
    cells = pd.Series(value if column == "number" else np.where(value > 1.2, "high", "low"))
    X = pd.DataFrame({"test": cells.mask(is_gap), "age": rng.normal(size=800)})
    noted = list(pl.AutoLVQ().fit(X, is_ill).notes(X))
    assert noted == ([] if tells else np.flatnonzero(is_gap).tolist())


def test_no_set_holds_a_class_that_the_model_has_never_seen():
    X, y = markers()
    model = fit_study(X.assign(status=y), coverage=0.9, folds=2, repeats=1).model
    found = evaluate_study(model, X.assign(status=np.where(X.b > 0, "other", y)))
    assert found.assessment.covered(2).value == 0
    assert found.summary()["coverage"] < 0.6
    assert not next(found.rows())["set"].str.contains("other").any()
