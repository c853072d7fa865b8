"""Rows that drift are validated in time, and a file that is merely sorted is not."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies import fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = pytest.mark.slow


def roles_of(source, **options):
    return Plan.read(source, FitOptions(**options)).roles


def walks(seed, rows=300):
    return pd.DataFrame(
        np.random.default_rng(seed).normal(size=(rows, 4)).cumsum(axis=0), columns=list("abcy")
    )


@pytest.mark.parametrize("has_date", [False, True])
def test_unrelated_drifting_columns_claim_no_skill(has_date):
    frame = walks(0, rows=1000)
    if has_date:
        frame = frame.assign(date=pd.date_range("2020", periods=1000)).sample(
            frac=1, random_state=0
        )
    study = fit_study(frame, "y")
    assert study.summary()["time"] == ("date" if has_date else "row order")
    assert not study.held.has_skill and study.summary()["same_period"]["r2"] > 0.7
    assert roles_of(frame, target="y", time=False).time is None


def test_a_real_relation_between_drifting_columns_and_a_sorted_file_keep_their_score():
    frame = walks(1).assign(y=lambda f: 2 * f.a + np.random.default_rng(0).normal(size=300))
    assert fit_study(frame, repeats=1).scores.r2.value > 0.9
    for by in ("y", "b"):
        assert roles_of(frame.sort_values(by, ignore_index=True)).time is None


@pytest.mark.parametrize("walks", [False, True])
def test_runs_of_one_class_drift_only_if_their_columns_do(walks):
    rng, y = np.random.default_rng(0), np.tile(np.arange(3).repeat(50), 4)
    X = rng.normal(size=(600, 3))
    X = X.cumsum(axis=0) if walks else X + 4 * (y[:, None] == [0, 3, 3])
    frame = pd.DataFrame(X).add_prefix("x").assign(label=np.array(list("abc"))[y])
    assert roles_of(frame, model="glvq").questions.drifts == walks
