"""Figures take a study, a loaded model or an estimator alike."""

import numpy as np
from matplotlib import pyplot

import protolearn as pl
from protolearn import insight, plot


def test_each_kind_of_model_gives_the_same_figure(wine, wine_study, tmp_path):
    X, y = wine
    wine_study.save(tmp_path / "m.npz")
    kinds = wine_study, pl.load(tmp_path / "m.npz"), wine_study.model.estimator
    lines = [plot.effect(model, X, "proline").lines[0].get_ydata() for model in kinds]
    np.testing.assert_allclose(lines[1:], [lines[0]] * 2)
    for model in kinds:
        assert insight.prototype_profiles(model, X).sizes.sum() == len(X)
        drawn = [
            plot.relevances(model),
            plot.relevance_matrix(model),
            plot.eigenvalues(model),
            plot.prototypes(model, X),
            plot.projection(model, X, y),
            plot.answer(model, X),
        ]
        assert all(ax.has_data() for ax in drawn)
        pyplot.close("all")
