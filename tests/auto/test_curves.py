import numpy as np
import pandas as pd

import protolearn as pl


def test_under_a_derivative_the_ends_of_a_curve_count_no_more_than_its_middle(spectra):
    X, fat = spectra(150, 100)
    slopes = np.random.default_rng(0).normal(size=(150, 1)) * np.linspace(0, 20, 100)
    model = pl.AutoLVQRegressor().fit(X + slopes, fat)
    (step,) = model.inputs_.steps
    assert "derivative" in step.name and model.relevances_[np.r_[:3, -3:0]].sum() < 0.01


def test_a_case_leans_to_no_side_where_its_median_and_its_mean_disagree():
    """Leavers have had one employer or very many; stayers two or three."""
    rng = np.random.default_rng(0)
    leaves = np.arange(600) < 150
    employers = np.where(leaves, rng.choice([1, 9], 600, p=[0.6, 0.4]), rng.choice([2, 3], 600))
    X = pd.DataFrame({"x": 8 * leaves + rng.normal(size=600), "employers": employers})
    stayer, leaver = pl.AutoLVQ(form="additive").fit(X, leaves).prototypes_[:, 1]
    assert np.median(employers[leaves]) == 1 and leaver == np.median(employers) <= stayer
