"""Subjects, time and follow-up times are told by the rows, whatever the columns are called."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies import evaluate_study, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]


def planned(frame, target="y", **options):
    return Plan.read(frame, FitOptions(target=target, **options))


def panel(rng, subjects=60, visits=6):
    unit, week = np.divmod(np.arange(subjects * visits), visits)
    frame = pd.DataFrame({"Pig": rng.permutation(subjects)[unit] + 4600, "week": week})
    growth = week + 2 * rng.normal(size=subjects)[unit] + rng.normal(size=len(unit))
    return frame.assign(feed=rng.normal(size=len(unit)), y=growth), unit


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_subject_is_found_by_its_occasions_and_alike_errors(is_shuffled):
    frame, _ = panel(np.random.default_rng(0))
    roles = planned(frame.sample(frac=1, random_state=0) if is_shuffled else frame).roles
    assert (roles.group, roles.time) == ("Pig", None)
    assert '"week"' in roles.decisions[2].evidence


def test_a_gas_a_postcode_and_row_names_are_no_subjects(tmp_path):
    rng = np.random.default_rng(0)
    place = rng.integers(50, size=600)
    frame = pd.DataFrame({"NO": rng.poisson(rng.gamma(2, 25, 600)), "zip": 7000 + 3 * place})
    frame = frame.assign(town=[f"t{p // 5}" for p in place], area=rng.normal(size=600))
    frame = frame.assign(y=frame.NO / 40 + rng.normal(size=50)[place] + rng.normal(size=600))
    frame.set_axis(np.sort(rng.choice(5000, 600, replace=False))).to_csv(tmp_path / "t.csv")
    plan = planned(tmp_path / "t.csv")
    assert plan.roles.group is None and plan.data.features == ["NO", "zip", "town", "area"]


def test_replicates_without_an_identifier_stay_in_one_fold():
    rng, sample = np.random.default_rng(0), np.random.default_rng(1).permutation(300) % 75
    X = rng.normal(size=(75, 5))[sample] + 0.03 * rng.normal(size=(300, 5))
    frame = pd.DataFrame(X).add_prefix("m").assign(y=np.where(sample % 2, "a", "b"))
    study = fit_study(frame, "y", model="knn", repeats=1)
    assert pd.Series(study.folds).groupby(sample).nunique().max() == 1
    assert study.scores.accuracy.value < 0.75
    independent = frame.assign(**{f"m{j}": rng.normal(size=300) for j in range(5)})
    assert len(set(planned(independent).groups)) == 300


def test_a_pure_season_is_no_drift():
    rng, days = np.random.default_rng(0), pd.date_range("2020", periods=1000)
    sold = 100 + 50 * np.sin(2 * np.pi * days.dayofyear / 365.25) + rng.normal(size=1000)
    frame = pd.DataFrame({"day": days, "y": sold})
    assert fit_study(frame, "y", repeats=1).scores.r2.low > 0.9
    assert fit_study(frame, "y", time="day").scores.r2.value > 0.9


def test_a_few_whole_numbers_that_thin_out_are_a_count():
    x = (rng := np.random.default_rng(0)).normal(size=900)
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(0.6 + 0.3 * x)).clip(max=8)})
    assert planned(frame).roles.target.task == "count"


def test_inspect_prints_the_decisions_of_fit(run):
    panel(np.random.default_rng(0))[0].to_csv("t.csv", index=False)
    assert 'subject: "Pig"' in run("inspect", "t.csv", "--target=y").out
    ours = run("inspect", "t.csv", "--target=y", "--json").json["decisions"]
    assert ours == run("fit", "t.csv", "--target=y", "--json", "--repeats=1").json["decisions"]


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
