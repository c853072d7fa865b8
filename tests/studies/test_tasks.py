"""Times to an event, counts and amounts, from the table to the answers."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn import report
from protolearn.studies import evaluate_study, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = pytest.mark.slow


def roles_of(source, **options):
    return Plan.read(source, FitOptions(**options)).roles


def cohort(rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=rows), "arm": rng.choice(["a", "b"], rows)})
    rate = np.exp(X.age + 0.7 * (X.arm == "b")) / 100
    ends, lost = rng.exponential(1 / rate), rng.uniform(0, 400, rows)
    return X.assign(followup_days=np.minimum(ends, lost).round(), died=(ends < lost) * 1), rate


def test_survival_curves_are_the_true_ones():
    frame, rate = cohort(2000)
    model = pl.AutoLVQSurvival().fit(frame[["age", "arm"]], frame[["died", "followup_days"]])
    found = model.predict_survival(frame[["age", "arm"]], [30, 100])
    assert np.abs(found - np.exp(-np.outer(rate, [30, 100]))).mean() < 0.03


def test_an_event_beside_a_follow_up_time_needs_no_option(run):
    frame, _ = cohort()
    frame.to_csv("t.csv", index=False)
    found = run(
        "fit",
        "t.csv",
        "--out=out",
        "--json",
        "--repeats=1",
        "--compare",
        "--by=arm",
        "--test=t.csv",
    ).json
    assert found["task"] == "event" and found["features"] == ["age", "arm"]
    assert found["concordance"] > 0.7 and any("Cox" in name for name in found["comparison"])
    rows = run("predict", "out", "t.csv", "--at=50,100", "--explain").rows
    assert (rows.survival_100.astype(float) <= rows.survival_50.astype(float)).all()
    assert {"risk", "median_time"} <= set(rows)
    assert "concordance" in report.html_of(evaluate_study(pl.load("out/model.npz"), "t.csv"), True)
    assert roles_of("t.csv", task="classes").target.task == "classes"


@pytest.mark.parametrize(
    "change, words",
    [
        ({"followup_days": lambda f: f.followup_days - 5}, "negative"),
        ({"died": 0}, "event"),
        ({"died": np.arange(600) % 3}, "--positive"),
    ],
)
def test_impossible_follow_ups_name_their_cause(change, words):
    with pytest.raises(pl.InputError, match=words):
        fit_study(cohort()[0].assign(**change), "died", duration="followup_days")


def test_counts_get_their_rate_and_whole_intervals():
    rng = np.random.default_rng(0)
    X, years = pd.DataFrame({"score": rng.normal(size=3000)}), rng.uniform(0.2, 3, 3000)
    rate = np.exp(-1 + 0.7 * X.score)
    claims = rng.poisson(rate * years)
    model = pl.AutoLVQRegressor().fit(X, claims, exposure=years)
    assert np.median(np.abs(np.log(model.predict(X) / rate))) < 0.08
    low, high = model.predict_interval(X, exposure=years).T
    assert not (np.r_[low, high] % 1).any() and np.mean((low <= claims) & (claims <= high)) > 0.9
    assert roles_of(X.assign(claims=claims)).target.task == "count"


def test_amounts_with_many_zeros_have_the_right_total():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    paid = rng.gamma(rng.poisson(np.exp(X[:, 0] - 1.5)) * 2.0, 300)
    predicted = pl.AutoLVQRegressor().fit(X, paid).predict(X)
    assert predicted.min() >= 0 and predicted.sum() == pytest.approx(paid.sum(), rel=0.02)


def test_a_few_numbers_are_classes_only_if_they_are_codes():
    rng = np.random.default_rng(0)
    x, code = rng.normal(size=400), rng.integers(5, size=400)
    stars = pd.DataFrame(
        {"x": x, "y": np.clip(np.round(2 * (3 + x + 0.3 * rng.normal(size=400))) / 2, 0.5, 5)}
    )
    kinds = (
        pd.DataFrame(np.eye(5)[code] * 4 + rng.normal(size=(400, 5))).add_prefix("m").assign(y=code)
    )
    assert roles_of(stars).target.task == "number"
    assert roles_of(kinds).target.task == "classes"
