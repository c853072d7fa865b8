import numpy as np
from sklearn.metrics import roc_curve

from protolearn.plot.arguments import alarms


def test_alarms_give_the_roc_curve_of_scikit_learn():
    rng = np.random.default_rng(0)
    is_positive, weight = rng.random(200) < 0.3, rng.integers(3, size=200)
    probability = (0.6 * rng.random(200) + 0.4 * is_positive).round(1)
    expected = roc_curve(is_positive, probability, sample_weight=weight, drop_intermediate=False)
    for counts, shares in zip(alarms(is_positive, probability, weight), expected[:2]):
        np.testing.assert_allclose(counts / counts[-1], shares)
