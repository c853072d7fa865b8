"""A study's score is not raised by noise or by repeated rows, nor lowered by one slip."""

import numpy as np
import pandas as pd
import polars
import pytest

from protolearn import report
from protolearn.fitting.copies import linked, row_keys
from protolearn.fitting.splits import assign_folds
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


def test_shuffled_labels_give_chance():
    rng, found = np.random.default_rng(0), []
    for _ in range(3):
        frame = polars.from_numpy(rng.standard_normal((60, 2000)), orient="row")
        study = fit_study(frame.with_columns(label=rng.permutation(60) % 2), model="gmlvq")
        found.append(study.scores.accuracy.value)
    assert 0.38 < np.mean(found) < 0.62
    assert "not clearly better than guessing" in " ".join(report.page_of(study).answer)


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
    assert np.bincount(2 * folds + y).tolist() == [24] * 10
    assert (folds.reshape(60, 4).std(axis=1) == 0).all()


@pytest.mark.parametrize("model", ["auto", "gmlvq"])
def test_a_slip_is_named_and_spoils_nothing(patients, model):
    X, y, _ = patients()
    clean = fit_study(X.assign(outcome=y), model=model)
    X.loc[17, "crp"] = 48200
    slipped = fit_study(X.assign(outcome=y), model=model)
    assert '48200 in column "crp" on row 18' in " ".join(slipped.data.remarks)
    assert slipped.scores.accuracy.value == pytest.approx(clean.scores.accuracy.value, abs=0.02)
