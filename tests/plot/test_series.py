import numpy as np

from protolearn import plot
from protolearn.plot.style import colour


def test_errors_start_one_step_ahead_and_the_first_forecast_is_bold(ax, texts):
    plot.errors_by_step({"model": np.array([0.5, 0.7]), "naive": np.array([1, 1.5])}, ax)
    model, naive = ax.lines
    assert model.get_xydata().tolist() == [[1, 0.5], [2, 0.7]]
    assert naive.get_xydata().tolist() == [[1, 1], [2, 1.5]]
    assert model.get_linewidth() > naive.get_linewidth()
    assert texts(ax.get_legend().texts) == ["model", "naive"]


def test_a_situation_s_past_and_future_meet_now(ax):
    past, future = plot.situation(np.array([5.0, 6, 7, 8, 9]), horizon=2, ax=ax).lines[:2]
    assert past.get_xydata().tolist() == [[-2, 5], [-1, 6], [0, 7]]
    assert future.get_xydata().tolist() == [[0, 7], [1, 8], [2, 9]]
    assert future.get_color() == colour(0)
