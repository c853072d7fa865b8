"""A quantile of a number."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import mean_pinball_loss

import protolearn as pl
from protolearn.targets.quantile import pinball


def table(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"level": rng.normal(size=rows), "spread": rng.uniform(0.2, 2, rows)})
    return X, X.level + X.spread * rng.normal(size=rows)


def test_the_loss_is_scikit_learns():
    X, y = table(50)
    assert pinball(y, X.level, 0.8).mean() == pytest.approx(
        mean_pinball_loss(y, X.level, alpha=0.8)
    )


@pytest.mark.parametrize("level", [0.1, 0.9])
def test_the_answers_are_the_true_quantiles(level):
    X, y = table(4000)
    found = pl.AutoLVQRegressor(quantile=level).fit(X, y).predict(X)
    assert np.abs(found - (X.level + X.spread * norm.ppf(level))).mean() < 0.1


@pytest.mark.slow
def test_from_fit_to_evaluate(run):
    X, y = table(800)
    X.assign(y=y).to_csv("t.csv", index=False)
    found = run("fit", "t.csv", "--quantile=0.9", "--out=out", "--json", "--compare").json
    assert found["task"] == "quantile" and found["share_below"] == pytest.approx(0.9, abs=0.03)
    assert run("evaluate", "out", "t.csv", "--json").json["pinball"] < found["pinball_of_one_value"]
    assert "--quantile must be" in run("fit", "t.csv", "--quantile=1.5", code=2).err
