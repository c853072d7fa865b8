import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve

from protolearn import plot

PROBABILITY = np.linspace(0.01, 0.99, 100)
HAPPENED = np.random.default_rng(0).random(100) < PROBABILITY


def test_calibration_has_the_share_of_each_bin_with_wilson_s_interval(ax):
    plot.calibration(HAPPENED[::-1], PROBABILITY[::-1], ax)
    said, seen = ax.lines[1].get_data()
    counts = HAPPENED.reshape(4, 25).sum(axis=1)
    np.testing.assert_allclose(said, PROBABILITY.reshape(4, 25).mean(axis=1))
    np.testing.assert_allclose(seen, counts / 25)
    expected = [binomtest(count, 25).proportion_ci(method="wilson") for count in counts]
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    np.testing.assert_allclose(bars, expected, atol=1e-4)


def test_calibration_weighs_its_rows(ax):
    plot.calibration([True, False], [0.2, 0.6], ax, weight=[3, 1])
    assert ax.lines[1].get_xydata()[0] == pytest.approx([0.3, 0.75])


def test_precision_and_recall_are_those_of_scikit_learn(ax):
    weight = 1 + np.arange(100) % 3
    curve, chance = plot.precision_recall(HAPPENED, PROBABILITY, ax, weight=weight).lines
    precision, recall, _ = precision_recall_curve(HAPPENED, PROBABILITY, sample_weight=weight)
    np.testing.assert_allclose(curve.get_data(), [recall, precision])
    assert chance.get_ydata()[0] == pytest.approx(weight[HAPPENED].sum() / weight.sum())


def test_a_decision_curve_lies_beside_treating_all_and_none(ax):
    plot.decision_curve([0.1, 0.5], [0.3, 0.2], [0.25, -4], ax)
    drawn = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    assert drawn == {"model": [0.3, 0.2], "treat all": [0.25, -4], "treat none": [0, 0]}
    assert -0.1 < ax.get_ylim()[0] < 0


@pytest.mark.parametrize("rows", [True, False])
def test_true_values_are_summed_up_for_each_bin_of_predictions(ax, rows):
    predicted = np.arange(50.0)
    true = predicted + np.random.default_rng(0).normal(size=50)
    *dots, means, _ = plot.predicted_against_true(true, predicted, "cost", ax, rows=rows).lines
    bins = true.reshape(2, 25)
    np.testing.assert_allclose(means.get_data(), [[12, 37], bins.mean(axis=1)])
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    np.testing.assert_allclose(bars, np.quantile(bins, [0.1, 0.9], axis=1).T)
    expected = [set(zip(predicted, true))] if rows else []
    assert [set(zip(*line.get_data())) for line in dots] == expected
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("predicted cost", "true cost")
