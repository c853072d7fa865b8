"""The typical case of some rows."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.auto.explain.typical_cases import Cases
from protolearn.engine.chunks.rows import Rows


@pytest.mark.parametrize("seed", range(5))
def test_weights_count_as_repeats(seed):
    rng = np.random.default_rng(seed)
    X, counts = rng.exponential(size=(90, 12)), rng.integers(1, 9, 90)
    X[rng.random(X.shape) < 0.1] = np.nan
    is_member, model = rng.random(90) < 0.4, pl.AutoLVQ().fit(X, np.arange(90) % 2)

    def typical(rows, is_member):
        cases = Cases(rows, model.columns_, model.inputs_, model.predictor_.scales)
        return cases.of(np.flatnonzero(is_member))[0]

    weighted = typical(Rows.of(X, weight=counts.astype(float)), is_member)
    repeated = typical(Rows.of(X.repeat(counts, axis=0)), is_member.repeat(counts))
    np.testing.assert_array_equal(weighted, repeated)


def test_a_case_leans_to_no_side_where_its_median_and_its_mean_disagree():
    """Leavers have had one employer or very many; stayers two or three."""
    rng = np.random.default_rng(0)
    leaves = np.arange(600) < 150
    employers = np.where(leaves, rng.choice([1, 9], 600, p=[0.6, 0.4]), rng.choice([2, 3], 600))
    X = pd.DataFrame({"x": 8 * leaves + rng.normal(size=600), "employers": employers})
    stayer, leaver = pl.AutoLVQ(form="additive").fit(X, leaves).prototypes_[:, 1]
    assert np.median(employers[leaves]) == 1 and leaver == np.median(employers) <= stayer
