"""The figures of a study's validation runs, and the averages that they show."""

import base64
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.metrics import roc_auc_score

import protolearn as pl
from protolearn import plot
from protolearn.plot.style import colour
from protolearn.report.html.figures import Picture
from protolearn.studies import fit_study
from protolearn.studies.fit.average import Average


def test_mean_prototypes_are_standardised_with_their_deviation(ax, texts, wine, wine_study):
    X, average = wine[0], wine_study.average
    plot.average_prototypes(wine_study, ax=ax)
    unit = X.std(ddof=0).to_numpy()
    points = [bars.lines[0] for bars in ax.containers]
    Z = (average.prototypes_ - X.mean().to_numpy()) / unit
    np.testing.assert_allclose([line.get_ydata().astype(float) for line in points], Z)
    assert [line.get_color() for line in points] == [colour(c) for c in (0, 0, 1, 1, 2, 2)]
    ends = np.array([bars.get_segments() for bars in ax.collections])[..., 1]
    np.testing.assert_allclose(ends[..., 1] - Z, average.prototypes_std_ / unit)
    assert texts(ax.xaxis)[:3] == X.columns[:3].tolist()


def test_mean_eigenvalues_have_their_deviation(ax, wine_study):
    average = wine_study.average
    heights = [bar.get_height() for bar in plot.average_eigenvalues(wine_study, ax).patches]
    np.testing.assert_allclose(heights, average.eigenvalues_[average.eigenvalues_ > 0])
    tops = np.array(ax.collections[0].get_segments())[:, 1, 1]
    np.testing.assert_allclose(tops - heights, average.eigenvalues_std_[: len(heights)], atol=1e-12)


def test_the_mean_matrix_keeps_the_order_of_its_columns(ax, wine_study):
    (image,) = plot.average_relevance_matrix(wine_study, ax=ax).images
    np.testing.assert_allclose(image.get_array(), wine_study.average.relevance_matrix_)


def test_the_mean_roc_curve_has_about_the_mean_area(ax, wine_study):
    curve = plot.average_roc(wine_study, ax).lines[0]
    false, true = curve.get_data()
    assert (false[0], true[0], false[-1], true[-1]) == (0, 0, 1, 1)
    area = np.trapezoid(true, false)
    expected = np.mean([roc_auc_score(*run) for run in wine_study.roc_runs])
    assert area == pytest.approx(expected, abs=0.005)
    assert curve.get_label() == f"AUC {area:.3f}"


def test_runs_are_matched_before_they_are_averaged(wine, wine_study):
    average, final = wine_study.average, wine_study.model.estimator
    swapped = copy(final)
    swapped.codebook_ = replace(final.codebook_, W=final.codebook_.W[[1, 0, 3, 2, 5, 4]])
    np.testing.assert_allclose(Average.of(final, [final, swapped]).prototypes_, final.prototypes_)
    assert average.runs == 10
    assert np.trace(average.relevance_matrix_) == pytest.approx(1)
    assert np.abs((average.prototypes_ - final.prototypes_) / wine[0].std().to_numpy()).mean() < 0.3


def test_the_course_has_training_and_validation_at_each_step(ax, wine_study):
    cost, error, auc = wine_study.course.measures.values()
    assert cost[-1, 0] < cost[0, 0] and error[-1, 0] <= error[-1, 1] < 0.06 and auc[-1, 1] > 0.98
    lines = plot.course(wine_study, "AUC", ax).lines
    np.testing.assert_array_equal([line.get_ydata() for line in lines], auc.T)
    assert [line.get_label() for line in lines] == ["training", "validation"]
    with pytest.raises(pl.InputError, match="cost"):
        plot.course(wine_study, "recall", ax)


def test_the_course_is_of_all_repeats_and_trains_no_fold_again(wine, monkeypatch):
    fits, fit = [], pl.GMLVQ._fit
    monkeypatch.setattr(pl.GMLVQ, "_fit", lambda *given: fits.append(1) or fit(*given))
    table = wine[0][["ash", "magnesium"]].assign(target=wine[1])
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
