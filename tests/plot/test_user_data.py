import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from sklearn.metrics import roc_curve

import protolearn
from protolearn.plot.user_data import alarms, matrix_and_names, numbered


def test_alarms_give_the_roc_curve_of_scikit_learn():
    rng = np.random.default_rng(0)
    is_positive, weight = rng.random(200) < 0.3, rng.integers(3, size=200)
    probability = (0.6 * rng.random(200) + 0.4 * is_positive).round(1)
    expected = roc_curve(is_positive, probability, sample_weight=weight, drop_intermediate=False)
    for counts, shares in zip(alarms(is_positive, probability, weight), expected[:2]):
        np.testing.assert_allclose(counts / counts[-1], shares)


@pytest.mark.parametrize(
    "labels, given, classes",
    [
        ([10, 9, 10], None, [9, 10]),
        (["b", "a", "c"], ["c"], ["c", "a", "b"]),
        (pd.Categorical(["high", "low"], ["low", "mid", "high"], True), None, ["low", "high"]),
        (pl.Series(["high", "low"], dtype=pl.Enum(["low", "high"])), None, ["low", "high"]),
    ],
)
def test_classes_come_in_their_given_or_own_order_or_else_sorted(labels, given, classes):
    known, index = numbered(labels, given)
    assert known == classes
    assert [known[j] for j in index] == list(labels)


def test_a_category_becomes_a_column_for_each_level():
    frame = pd.DataFrame({"dose": np.arange(30) / 4, "site": ["a", "b", "c"] * 10})
    matrix, names = matrix_and_names(frame)
    assert names == ["dose", "site = a", "site = b", "site = c"]
    np.testing.assert_array_equal(matrix, pd.get_dummies(frame).astype(float))
    assert matrix_and_names([[1, 2]])[1] == ["0", "1"]


RNG = np.random.default_rng(0)
GENES = pd.DataFrame(
    RNG.lognormal(0, 0.3, (60, 6))
    * RNG.lognormal(0, 1, (60, 1))
    * np.repeat([[90, 9, 1, 30, 2, 5], [9, 90, 1, 2, 30, 5]], 30, axis=0)
).add_prefix("g")


def test_plots_take_what_users_hold_and_stay_within_their_axes(patients):
    X, y, _ = patients(120)
    tree = protolearn.Agglomerative(2).fit(GENES)
    som = protolearn.SOM((3, 4), scale=True).fit(X)
    model = protolearn.AutoLVQ().fit(X, y)
    words, labels = np.array(["low", "high"])[tree.labels_], pd.Series(y, index=np.arange(120) + 7)
    figure, grid = pyplot.subplots(3, 4, figsize=(16, 11))
    axes = iter(grid.ravel())
    heat = protolearn.plot.heat_map(
        GENES, GENES.columns, words, GENES.index, next(axes), linkage=tree.linkage_, keep_order=True
    )
    assert any(
        np.array_equal(image.get_array(), GENES.to_numpy()[tree.leaves_])
        for inset in heat.child_axes
        for image in inset.images
    )
    protolearn.plot.profiles(tree.prototypes_, GENES, ax=next(axes))
    protolearn.plot.dendrogram(tree.linkage_, words, GENES.index, ax=next(axes))
    assert protolearn.plot.component_plane(som, "CRP", ax=next(axes)).get_title() == "crp"
    protolearn.plot.prototypes(model, X, X.columns, ax=next(axes))
    protolearn.plot.projection(model, X, labels, ax=next(axes))
    protolearn.plot.relevances(model, X.columns, ax=next(axes))
    protolearn.plot.relevance_matrix(protolearn.GMLVQ().fit(X, y), ax=next(axes))
    protolearn.plot.effect(model, X, "site", ax=next(axes))
    protolearn.plot.confusion_matrix(labels, model.predict(X), next(axes))
    protolearn.plot.roc_curves(labels, model.predict_proba(X), model.classes_, next(axes))
    protolearn.plot.model_sizes(model, next(axes))
    figure.canvas.draw()
    legends = [(ax, ax.get_legend().get_window_extent()) for ax in grid.ravel() if ax.get_legend()]
    assert len(legends) >= 4 and not any(
        box.overlaps(other.bbox) for ax, box in legends for other in grid.ravel() if other is not ax
    )
    pyplot.close(figure)
