"""The score that is quoted is the one that the saved model reaches, however rows are split."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies import evaluate_study, fit_study

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]


def test_a_pure_season_is_no_drift():
    rng, days = np.random.default_rng(0), pd.date_range("2020", periods=1000)
    sold = 100 + 50 * np.sin(2 * np.pi * days.dayofyear / 365.25) + rng.normal(size=1000)
    frame = pd.DataFrame({"day": days, "y": sold})
    assert fit_study(frame, "y", repeats=1).scores.r2.low > 0.9
    assert fit_study(frame, "y", time="day").scores.r2.value > 0.9


def drawn(rng, task, rows):
    """Rows in time, of subjects, at sites."""
    x, unit = rng.normal(size=rows), np.arange(rows) // 3
    frame = pd.DataFrame({"x": x, "step": range(rows), "unit": unit, "ward": unit % 4})
    ends = rng.exponential(np.exp(-x))
    targets = {
        "classes": {"y": np.where(rng.logistic(size=rows) < 2 * x, "a", "b")},
        "number": {"y": np.exp(0.6 * x + 0.3 * rng.normal(size=rows))},
        "count": {"y": rng.poisson(np.exp(0.7 * x))},
        "event": {"y": (ends < 2) * 1, "time": ends.clip(max=2)},
    }
    return frame.assign(**targets[task])


@pytest.mark.parametrize("task", ["classes", "number", "count", "event"])
@pytest.mark.parametrize("folds", [{}, {"group": "unit"}, {"time": "step"}, {"site": "ward"}])
def test_the_saved_model_reaches_the_score_that_is_quoted(task, folds):
    frame = drawn(np.random.default_rng(0), task, 6000)
    frame = frame.drop(columns=list({"unit", "step", "ward"} - set(folds.values())))
    study = fit_study(frame[:1200], "y", task=task, repeats=1, **folds)
    quoted, reached = study.scores.main, evaluate_study(study.model, frame[1200:]).assessment.scores
    assert abs(reached.main.value - quoted.value) < quoted.high - quoted.low


def test_validation_in_time_leaves_the_level_of_the_answers_alone():
    rng, step = np.random.default_rng(0), np.arange(1500)
    x = rng.normal(size=1500)
    y = np.exp(0.8 * x + step / 1000 + 0.2 * rng.normal(size=1500))
    frame = pd.DataFrame({"x": x, "step": step, "y": y})
    assert fit_study(frame, "y", time="step").model.predict(frame).sum() == pytest.approx(y.sum())
