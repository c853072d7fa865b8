"""Scores and their intervals, against scikit-learn, SciPy and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from protolearn.targets.class_scores import ClassScores
from protolearn.targets.quantity import NumberScores
from protolearn.targets.scores import Score
from protolearn.targets.truth import Truth


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_equal_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y, p = rng.integers(n_classes, size=300), rng.dirichlet(np.ones(n_classes), 300).round(1) + 0.01
    p[np.arange(300), y] += 0.25
    p /= p.sum(axis=1, keepdims=True)
    named = p.argmax(axis=1)
    scores = ClassScores.of(y, named, p, np.arange(300), 1 if n_classes == 2 else None, True)
    given = p[:, 1] if n_classes == 2 else p
    assert scores.auc.value == pytest.approx(metrics.roc_auc_score(y, given, multi_class="ovr"))
    assert scores.log_loss.value == pytest.approx(metrics.log_loss(y, p))
    assert scores.brier.value == pytest.approx(metrics.brier_score_loss(y, given))
    assert scores.weighted_kappa.value == pytest.approx(
        metrics.cohen_kappa_score(y, named, weights="quadratic")
    )
    if n_classes == 2:
        assert scores.sensitivity.value == pytest.approx(metrics.recall_score(y, named))
        assert scores.positive_predictive_value.value == pytest.approx(
            metrics.precision_score(y, named)
        )


def test_intervals_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)

    def scores(n):
        x, each = rng.normal(size=n), np.arange(n)
        p = 1 / (1 + np.exp(-x))
        y = (rng.random(n) < p).astype(int)
        classes = ClassScores.of(y, (x > 0).astype(int), np.column_stack([1 - p, p]), each, 1, True)
        numbers = NumberScores.of(Truth(x + rng.normal(size=n)), x, each)
        return (
            classes.auc,
            classes.log_loss,
            classes.weighted_kappa,
            numbers.rmse,
            numbers.mae,
            numbers.r2,
        )

    truths = [score.value for score in scores(400_000)]
    hits = [[s.low <= truth <= s.high for s, truth in zip(scores(200), truths)] for _ in range(400)]
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.035)


@pytest.mark.parametrize("right, n", [(3, 10), (0, 7), (48, 50)])
def test_a_share_has_wilsons_interval(right, n):
    score = Score.of_share(np.arange(n) < right, np.ones(n), np.arange(n))
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    np.testing.assert_allclose([score.low, score.high], expected, atol=1e-4)


def test_the_interval_of_r2_is_as_wide_as_the_bootstraps():
    rng, n = np.random.default_rng(0), 2000
    x = rng.normal(size=n)
    y = 0.4 * x + rng.normal(size=n)  # weak, so that the two losses move together
    score = NumberScores.of(Truth(y), 0.4 * x, np.arange(n)).r2
    drawn = [metrics.r2_score(y[rows], 0.4 * x[rows]) for rows in rng.integers(n, size=(400, n))]
    assert score.high - score.low == pytest.approx(2 * 1.96 * np.std(drawn), rel=0.12)
