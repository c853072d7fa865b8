import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from protolearn import plot
from protolearn.plot.style import GREY, colour
from protolearn.runtime.privacy import HIDDEN


def cells_of(ax):
    return {text.get_position(): text.get_text() for text in ax.texts}


def test_a_confusion_matrix_has_counts_shaded_by_their_share_of_the_true_class(ax, texts):
    plot.confusion_matrix(list("bbbba"), list("bbbaa"), ax, classes=np.array(["b", "a"]))
    np.testing.assert_allclose(ax.images[0].get_array() ** 2, [[0.75, 0.25], [0, 1]])
    assert cells_of(ax) == {(0, 0): "3", (1, 0): "1", (1, 1): "1"}
    assert texts(ax.xaxis) == texts(ax.yaxis) == ["b", "a"]


def test_a_small_count_is_neither_written_nor_shaded(ax):
    true = np.repeat([0, 0, 1, 1, 2], [9, 1, 8, 12, 20])
    predicted = np.repeat([0, 1, 0, 1, 2], [9, 1, 8, 12, 20])
    plot.confusion_matrix(true, predicted, ax, fewest=5)
    assert cells_of(ax) == {(2, 2): "20", (1, 0): HIDDEN, (1, 1): HIDDEN}
    assert not ax.images[0].get_array()[:2].any()


@pytest.mark.parametrize("n_classes, drawn", [(2, [1]), (3, [0, 1, 2])])
def test_roc_curves_are_those_of_scikit_learn(ax, texts, n_classes, drawn):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=60)
    scores = rng.random((60, n_classes)) + 0.4 * np.eye(n_classes)[y]
    *curves, _ = plot.roc_curves(y, scores, range(n_classes), ax).lines
    for c, curve in zip(drawn, curves, strict=True):
        expected = roc_curve(y == c, scores[:, c], drop_intermediate=False)[:2]
        np.testing.assert_allclose(curve.get_data(), expected)
        assert curve.get_color() == colour(c)
    areas = [f"{c}: {roc_auc_score(y == c, scores[:, c]):.3f}" for c in drawn]
    assert texts(ax.get_legend().texts) == areas


def test_the_least_sure_rows_are_set_aside_first(ax):
    plot.rejection_curve([False, True, True, False, True], [0.1, 0.9, 0.8, 0.7, 0.6], ax)
    expected = [[0.6, 1], [0.4, 2 / 3], [0.2, 3 / 4], [0, 3 / 5]]
    np.testing.assert_allclose(ax.lines[0].get_xydata(), expected)


def test_a_history_lies_over_those_of_its_folds(ax):
    plot.training_curves(np.array([3, 1]), [np.array([4, 2, 2])], ax)
    drawn = [(line.get_color(), line.get_ydata().tolist()) for line in ax.lines]
    assert drawn == [(GREY, [4, 2, 2]), (colour(0), [3, 1])]


def test_each_size_that_was_tried_has_its_best_loss_and_the_choice_a_ring(ax, cost_model):
    plot.model_sizes(cost_model, ax)
    points = np.vstack([bars.lines[0].get_xydata() for bars in ax.containers])
    for size in {trial.n_prototypes for trial in cost_model.trials_}:
        best = min(trial.loss for trial in cost_model.trials_ if trial.n_prototypes == size)
        assert points[points[:, 0] == size, 1].min() == best
    ring = ax.lines[-1]
    assert ring.get_ydata() == [cost_model.chosen_.loss]
    assert ring.get_label() == f"chosen; it ends with {len(cost_model.prototypes_)}"
    assert ax.get_ylabel() == "RMSE on inner folds"


def test_a_comparison_has_each_score_on_its_interval(ax, texts):
    plot.comparison({"ours": (0.9, 0.8, 0.95), "theirs": (0.7, 0.6, 0.75)}, ax)
    assert ax.lines[0].get_xydata().tolist() == [[0.9, 0], [0.7, 1]]
    bars = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert bars.tolist() == [[0.8, 0.95], [0.6, 0.75]]
    assert texts(ax.yaxis) == ["ours", "theirs"]
    assert ax.xaxis.get_major_formatter()(0.9) == "90%"


def test_a_learning_curve_lies_in_the_band_of_its_intervals(ax):
    plot.learning_curve({50: (0.7, 0.6, 0.8), 100: (0.8, 0.75, 0.85)}, ax, measure="AUC")
    assert ax.lines[0].get_xydata().tolist() == [[50, 0.7], [100, 0.8]]
    corners = np.unique(ax.collections[0].get_paths()[0].vertices, axis=0)
    assert corners.tolist() == [[50, 0.6], [50, 0.8], [100, 0.75], [100, 0.85]]
    assert ax.get_ylabel() == "AUC"
