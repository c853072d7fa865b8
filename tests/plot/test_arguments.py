import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_curve

from protolearn.plot.arguments import alarms, matrix_and_names, numbered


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
