"""Figures take a study, a loaded model or an estimator alike."""

import base64
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.datasets import load_wine

import protolearn as pl
from protolearn import insight, plot
from protolearn.report.html.figures import Picture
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


def test_the_course_is_of_all_repeats_and_trains_no_fold_again(monkeypatch):
    fits, fit = [], pl.GMLVQ._fit
    monkeypatch.setattr(pl.GMLVQ, "_fit", lambda *given: fits.append(1) or fit(*given))
    table = WINE[["ash", "magnesium", "target"]]
    study = fit_study(table, "target", task="classes", model="gmlvq", repeats=3, folds=2)
    assert study.course.runs == 6 and len(fits) == 7
    errors = [(answers.predicted != study.held.y).mean() for answers in study.held.repeats]
    assert study.course.measures["error"][-1, 1] == pytest.approx(np.mean(errors), abs=1e-3)
    assert np.ptp(errors) > 0.005


def test_the_runs_of_a_spectrum_are_drawn_whole(spectra):
    X, height = spectra(90, 64)
    X.columns = [str(400 + 2 * j) for j in range(64)]
    study = fit_study(X.assign(kind=height > 0.5), "kind", model="gmlvq", repeats=1)
    assert [len(line.get_xdata()) for line in plot.average_prototypes(study).lines] == [64, 64]
    assert plot.average_relevance_matrix(study).images[0].get_array().shape == (64, 64)
    pyplot.close("all")


@pytest.mark.parametrize("columns, note", [(18, ""), (30, "the 20 most relevant of 30 columns")])
def test_a_matrix_shows_all_its_names_and_says_what_it_leaves_out(columns, note):
    rng = np.random.default_rng(0)
    names = [f"{word}_{'abcdefghijklmno'[j // 2]}" for j, word in enumerate(["mass", "tint"] * 15)]
    X = pd.DataFrame(rng.standard_normal((90, columns)), columns=names[:columns])
    study = fit_study(X.assign(kind=X.mass_a > 0), "kind", model="gmlvq", repeats=1)
    address, _ = Picture("", partial(plot.average_relevance_matrix, study), (4.6, 4.2)).source()
    svg = base64.b64decode(address.partition(",")[2]).decode()
    assert sum(svg.count(name) for name in X.columns) == 2 * min(columns, 20) and note in svg


def test_rows_on_few_spots_are_jittered_and_the_rarer_class_lies_on_top():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(600, 2)).astype(float)
    y = np.where(X.sum(axis=1) + rng.normal(size=600) > 3.5, "a few", "most")
    ax = plot.projection(pl.GLVQ().fit(X, y), X, y)
    most, few = (line.get_xydata() for line in ax.lines if len(line.get_xdata()) > 1)
    assert len(most) > len(few) and len(np.unique(most, axis=0)) == len(most)
    assert "jittered" in ax.get_xlabel()
