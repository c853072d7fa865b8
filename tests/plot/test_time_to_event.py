import numpy as np
import pytest

from protolearn import plot
from protolearn.plot.style import colour

TIMES = np.array([1.0, 2, 3, 4, 1, 5])
EVENTS = np.array([1, 0, 1, 0, 1, 0])
GROUPS = np.array([0, 0, 0, 0, 1, 1])


def share_at(line, time):
    times, shares = line.get_data()
    return shares[times <= time][-1]


def test_each_group_has_kaplan_and_meier_s_curve_and_its_numbers_at_risk(ax, texts):
    predicted = np.array([0, 4]), np.array([[1, 0.4], [1, 0.6]])
    plot.survival_curves(
        TIMES, EVENTS, GROUPS, ["low", "high"], predicted, ax, at=[2.5], event="death"
    )
    low, _, high, predicted_high = ax.lines
    assert [share_at(low, time) for time in (0, 1, 2, 3)] == pytest.approx([1, 3 / 4, 3 / 4, 3 / 8])
    assert share_at(high, 1) == pytest.approx(0.5)
    assert predicted_high.get_xydata().tolist() == [[0, 1], [4, 0.6]]
    assert high.get_color() == predicted_high.get_color() == colour(1)
    assert texts(ax.texts) == ["4", "2", "■", "2", "1", "■", "at risk"]
    assert texts(ax.get_legend().texts) == ["low", "high"]
    assert ax.get_ylabel() == "without death"


def test_with_competing_causes_the_curve_is_the_incidence(ax):
    plot.survival_curves(TIMES[:4], np.array([1, 2, 1, 0]), GROUPS[:4], ["all"], ax=ax)
    assert [share_at(ax.lines[0], time) for time in (0, 1, 3)] == pytest.approx([0, 0.25, 0.5])
    assert ax.get_ylabel() == "with the event"


def test_a_private_curve_shows_no_single_event_and_no_numbers(ax, texts):
    times = np.arange(1.0, 21)
    plot.survival_curves(times, np.ones(20, int), np.zeros(20, int), ["all"], ax=ax, fewest=5)
    np.testing.assert_allclose(ax.lines[0].get_data(), [[0, 5, 10, 15], [1, 0.75, 0.5, 0.25]])
    assert not any(texts(ax.texts))


def test_calibration_sets_each_band_s_prediction_against_its_survival(ax, texts):
    times = np.r_[np.repeat([1.0, 9], [15, 5]), np.repeat([1.0, 9], [2, 18])]
    survival = np.repeat([0.3, 0.8], 20)[:, None]
    plot.survival_calibration(times, (times == 1).astype(int), survival, [5], ax)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[0.3, 0.25], [0.8, 0.9]])
    greenwood = np.sqrt(0.25 * 0.75 / 20)
    low, high = ax.collections[0].get_segments()[0][:, 1]
    assert (low, high) == pytest.approx((0.25 - 1.96 * greenwood, 0.25 + 1.96 * greenwood))
    assert texts(ax.get_legend().texts) == ["at 5"]
