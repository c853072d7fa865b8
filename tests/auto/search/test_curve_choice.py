import numpy as np

import protolearn as pl


def test_under_a_derivative_the_ends_of_a_curve_count_no_more_than_its_middle(spectra):
    X, fat = spectra(150, 100)
    slopes = np.random.default_rng(0).normal(size=(150, 1)) * np.linspace(0, 20, 100)
    model = pl.AutoLVQRegressor().fit(X + slopes, fat)
    (step,) = model.inputs_.steps
    assert "derivative" in step.name and model.relevances_[np.r_[:3, -3:0]].sum() < 0.01
