import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import zscore

import protolearn as pl


def test_each_curve_is_standardised_by_itself():
    curves = np.random.default_rng(0).random((5, 30))
    assert_allclose(pl.PrepareCurves(["snv"]).fit_transform(curves), zscore(curves, axis=1))


def test_a_parabola_is_all_baseline():
    curves = 3 + (np.arange(30.0)[None] - 9) ** 2
    assert_allclose(pl.PrepareCurves(["baseline"]).fit_transform(curves), 0, atol=1e-8)
