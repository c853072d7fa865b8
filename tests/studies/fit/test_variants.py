"""A study searches once in each fold, and validates its variants when they are read."""

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.auto.search.stages import Search
from protolearn.studies import fit_study
from protolearn.studies.fit import plan
from protolearn.studies.fit.variants import Purpose

pytestmark = pytest.mark.slow


ONCE = {"folds": 3, "repeats": 1}


def crossed(rows=400):
    """The number is a product, which no additive model can learn."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=frame.a * frame.b + 0.1 * rng.normal(size=rows))


@pytest.fixture(scope="module")
def study():
    return fit_study(crossed(), "y", **ONCE)


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)

    def counted(*arguments, **named):
        calls.append(arguments)
        return original(*arguments, **named)

    monkeypatch.setattr(owner, name, counted)
    return calls


def test_a_whole_report_takes_one_search_for_each_fold_and_one_for_the_model(monkeypatch):
    searches = calls_of(monkeypatch, Search, "best")
    study = fit_study(crossed(), "y", **ONCE)
    page, forms = report.html_of(study), study.summary()["forms"]
    assert len(searches) == 3 + 1
    assert study.form == "local" and forms["local"]["r2"] > 0.7 > 0.1 > forms["additive"]["r2"]
    assert "nearest" not in forms and "validates the other forms too" in page
    assert study.summary()["learning_curve"] == []


def test_a_form_from_the_races_scores_as_one_that_is_asked_for(study):
    asked = fit_study(crossed(), "y", form="additive", **ONCE)
    from_races = study.scores_of(Purpose.FORM)["additive"]
    assert from_races.rmse.value == pytest.approx(asked.scores.rmse.value, rel=1e-9)


def test_a_variant_is_validated_once_and_only_when_it_is_read(monkeypatch):
    validations = calls_of(monkeypatch, plan.Plan, "validated")
    study = fit_study(crossed(), "y", compare=True, **ONCE)
    assert study.scores.r2.value > 0.7 and study.variants and not validations
    for _ in range(2):
        assert list(study.scores_of(Purpose.FORM)) == ["nearest", "additive", "local"]
    assert len(validations) == 3
    curve = list(study.evidence.curve.values())
    assert len(curve) == 3 and curve[0].value < curve[-1].value


def test_a_fold_searches_again_without_the_column_that_it_leaned_on():
    """With the leak an additive model wins, and would be useless without it."""
    frame = crossed()
    study = fit_study(frame.assign(invoice=2 * frame.y + 5), "y", **ONCE)
    assert study.form == "additive" and study.leak.columns == ["invoice"]
    assert study.leak.without.r2.value > 0.7


def test_the_models_of_the_folds_have_no_cases(study):
    assert hasattr(study.model.estimator, "cases_")
    assert [hasattr(model, "cases_") for model in study.fold_models] == [False] * 3


def test_one_column_may_act_as_freely_as_it_does_in_the_model():
    frame = crossed().assign(y=lambda frame: np.sin(3 * frame.a) + 0.1 * frame.c.to_numpy()[::-1])
    single = fit_study(frame, "y", **ONCE).evidence.single
    assert single.name == "a" and single.scores.r2.value > 0.8
