"""Ordered classes are sorted for scikit-learn, and keep their order for the reader."""

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import get_scorer

import protolearn as pl
from protolearn import kernels, plot
from protolearn.fitting.labels import labels_in, positive_index

ORDER = ["low", "medium", "high"]
KINDS = [
    kind
    for module in (pl, kernels)
    for name in module.__all__
    if isinstance(kind := getattr(module, name), type)
    and issubclass(kind, BaseEstimator)
    and hasattr(kind, "set_threshold")
    and is_classifier(kind())
]


def graded(rows=240):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return X, pd.qcut(X.a + 0.2 * rng.normal(size=rows), [0, 0.2, 0.5, 1], labels=ORDER)


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_given_by_class_follows_the_sorted_classes(kind):
    X, y = graded()
    model = kind().fit(X, y)
    assert model.classes_.tolist() == sorted(ORDER) and model.order_.tolist() == ORDER
    assert get_scorer("roc_auc_ovr")(model, X, y) > 0.85
    assert (model.predict(X) == y).mean() > 0.7
    np.testing.assert_allclose(model.class_shares_, [0.5, 0.2, 0.3])
    sets = (model if model.has_held_out else model.hold_out(X, y)).predict_set(X)
    for label, holds in zip(model.classes_, sets.T):
        assert holds[y == label].mean() > 0.8
    assert kind().fit(X, y.astype(str)).order_ is None


@pytest.mark.parametrize(
    "dtype, levels, order",
    [
        (polars.Enum(ORDER), ORDER, ORDER),
        (polars.Enum(ORDER), ORDER[1:], ORDER[1:]),
        (polars.Categorical, ORDER, None),
    ],
)
def test_an_enum_has_an_order_and_a_categorical_has_none(dtype, levels, order):
    X, y = graded()
    X, y = X[y.isin(levels)], y[y.isin(levels)].tolist()
    model = pl.GLVQ().fit(X, polars.Series(y, dtype=dtype))
    assert model.classes_.tolist() == sorted(levels)
    assert (model.order_ if order is None else model.order_.tolist()) == order
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == y).mean() > 0.7


def test_a_stream_goes_on_from_an_ordered_fit():
    X, y = graded()
    model = pl.GLVQ().fit(X, y)
    for labels in (y, y.astype(str)):
        assert model.partial_fit(X, labels).score(X, y) > 0.7


def test_a_figure_of_local_relevances_keeps_the_order():
    model = pl.LocalGMLVQ().fit(*graded())
    ax = plot.local_relevances(model)
    assert [label.get_text() for label in ax.get_xticklabels()] == ORDER
    row = [label.get_text() for label in ax.get_yticklabels()].index("b")
    assert (
        ax.images[0].get_array()[row, 0] == model.local_relevances_[sorted(ORDER).index("low"), 1]
    )


def test_three_ordered_classes_are_numbered_in_their_order_and_two_are_sorted():
    y = pd.Series(pd.Categorical(["high", "low", "medium"], ORDER, ordered=True))
    assert labels_in(pl.GLVQ(), y, 3).numbers.tolist() == [2, 0, 1]
    assert labels_in(pl.GLVQ(), y[:2], 2).numbers.tolist() == [0, 1]


@pytest.mark.parametrize("y, words", [(["a", None], "position 1"), (["a", 1], "mixes text")])
def test_missing_and_mixed_labels_are_refused(y, words):
    with pytest.raises(pl.InputError, match=words):
        labels_in(pl.GLVQ(), np.array(y, object), 2)


@pytest.mark.parametrize(
    "shares, asked, index", [([0.2, 0.8], None, 0), ([0.5, 0.5], None, 1), ([0.2, 0.8], "YES", 1)]
)
def test_the_positive_class_is_the_one_asked_for_or_the_rarer(shares, asked, index):
    assert positive_index(np.array(["no", "yes"]), np.array(shares), asked) == index
