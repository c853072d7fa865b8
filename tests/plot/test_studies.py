"""Figures take a study, a loaded model or an estimator alike."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.datasets import load_wine

import protolearn as pl
from protolearn import insight, plot
from protolearn.studies import fit_study
from protolearn.studies.fit.average import Average

WINE = load_wine(as_frame=True).frame


@pytest.fixture(scope="module")
def study():
    yield fit_study(WINE, "target", task="classes", model=pl.GMLVQ(2), repeats=2)
    pyplot.close("all")


def test_each_kind_of_model_gives_the_same_figure(study, tmp_path):
    study.save(tmp_path / "m.npz")
    X, kinds = (
        WINE.drop(columns="target"),
        (study, pl.load(tmp_path / "m.npz"), study.model.estimator),
    )
    lines = [plot.effect(model, X, "proline").lines[0].get_ydata() for model in kinds]
    np.testing.assert_allclose(lines[1:], [lines[0]] * 2)
    for model in kinds:
        assert insight.prototype_profiles(model, X).sizes.sum() == len(X)
        drawn = plot.relevances(model), plot.relevance_matrix(model), plot.eigenvalues(model)
        drawn += (
            plot.prototypes(model, X),
            plot.projection(model, X, WINE.target),
            plot.answer(model, X),
        )
        assert all(ax.has_data() for ax in drawn)
        pyplot.close("all")


def test_runs_are_matched_before_they_are_averaged(study):
    average, final = study.average, study.model.estimator
    swapped = copy(final)
    swapped.codebook_ = replace(final.codebook_, W=final.codebook_.W[[1, 0, 3, 2, 5, 4]])
    np.testing.assert_allclose(Average.of(final, [final, swapped]).prototypes_, final.prototypes_)
    assert average.runs == 10
    assert np.trace(average.relevance_matrix_) == pytest.approx(1)
    assert (
        np.abs((average.prototypes_ - final.prototypes_) / WINE.std().to_numpy()[:-1]).mean() < 0.3
    )


def test_the_course_has_training_and_validation_at_each_step(study):
    cost, error, auc = study.course.measures.values()
    assert cost[-1, 0] < cost[0, 0] and error[-1, 0] <= error[-1, 1] < 0.06 and auc[-1, 1] > 0.98
    assert len(plot.course(study, "AUC").lines) == 2 and plot.average_roc(study).has_data()


def test_a_waterfall_ends_at_the_answer(patients):
    X, _, cost = patients()
    model = pl.AutoLVQRegressor().fit(X, cost)
    assert plot.answer(model, X, 3).lines[0].get_xdata()[1] == pytest.approx(model.predict(X)[3])
