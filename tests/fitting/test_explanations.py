"""Reasons that can be averaged, and joined to the rows that they are about."""

import numpy as np
import pandas as pd
import polars
import pytest
from scipy.special import logit

import protolearn as pl
from protolearn.studies import fit_study


def table(classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), [f"p{i}" for i in range(300)], ["dose", "b", "c"])
    return X, pd.qcut(X.dose + 0.5 * rng.normal(size=300), len(classes), labels=classes)


@pytest.mark.parametrize("form", ["additive", "local", "nearest"])
@pytest.mark.parametrize("classes", [["low", "high"], ["low", "medium", "high"]])
def test_shares_toward_a_class_add_up_to_its_log_odds(classes, form):
    X, y = table(classes)
    model = pl.AutoLVQ(form=form).fit(X, y)
    for against in ("average", "prototype"):
        for label, chances in zip(model.classes_, model.predict_proba(X).T):
            why = model.explain(X, against, toward=label)
            np.testing.assert_allclose(why.base + why.shares.sum(axis=1), logit(chances), atol=1e-6)
            assert (why.label == model.predict(X)).all()


@pytest.mark.parametrize("kind", [pl.AutoLVQ, pl.GMLVQ])
def test_a_share_toward_a_class_keeps_its_sign_across_the_border(kind):
    X, y = table(["low", "high"])
    model = kind().fit(X, y)
    up, down = (model.explain(X, toward=label).shares for label in ("HIGH", "low"))
    np.testing.assert_allclose(up, -down, atol=1e-9)
    assert np.corrcoef(up[:, 0], X.dose)[0, 1] > 0.8
    own = model.set_threshold(costs=(9, 1), positive="high").explain(X)
    assert (own.label == model.predict(X)).all()
    np.testing.assert_allclose(own.shares, np.where((own.label == "high")[:, None], up, down))
    with pytest.raises(pl.InputError, match='no class "middle"'):
        model.explain(X, toward="middle")


def test_an_explanation_keeps_the_index_of_its_rows():
    X, y = table(["low", "high"])
    stored = fit_study(X.reset_index(drop=True).assign(y=y.to_numpy()), folds=2, repeats=1).model
    models = [pl.AutoLVQ().fit(X, y), pl.GLVQ().fit(X, y), pl.AutoLVQRegressor().fit(X, X.dose)]
    for model in (*models, stored):
        assert model.explain(X[9:2:-2]).to_frame().index.tolist() == ["p9", "p7", "p5", "p3"]
    assert stored.counterfactual(X[5:7]).index.tolist() == ["p5", "p6"]


@pytest.mark.parametrize("kind", [pl.AutoLVQ, pl.GMLVQ])
def test_booleans_stand_for_the_0_and_1_of_training(kind, run):
    X, _ = table(["low", "high"])
    X = X.reset_index(drop=True).assign(smoker=lambda rows: (rows.b > 0).astype(int))
    model = kind().fit(X := X.drop(columns="b"), X.smoker + X.dose > 0.5)
    expected, flags = model.predict_proba(X), X.astype({"smoker": bool})
    for rows in (flags, polars.from_pandas(flags), flags.astype({"smoker": "boolean"}), flags[:1]):
        np.testing.assert_array_equal(
            model.predict_proba(rows).round(9), expected[: len(rows)].round(9)
        )
    pl.save(model, "model.npz")
    flags.to_csv("new.csv", index=False)
    printed = run("predict", "model.npz", "new.csv").rows.probability_True.astype(float)
    np.testing.assert_allclose(printed, expected[:, 1], atol=1e-8)


def test_booleans_are_refused_for_a_measurement():
    X, y = table(["low", "high"])
    with pytest.raises(pl.InputError, match="dose"):
        pl.AutoLVQ().fit(X, y).predict(X.assign(dose=True))
