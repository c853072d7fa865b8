"""Data frames in memory."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl


def test_the_gaps_of_r_among_whole_numbers_are_gaps():
    whole = np.arange(60, dtype=np.int32) % 7
    gapped = np.where(whole == 3, np.iinfo(np.int32).min, whole).astype(np.int32)
    X, y = pd.DataFrame({"visits": gapped}), whole + 0.5
    model = pl.AutoLVQRegressor().fit(X, y)
    expected = pl.AutoLVQRegressor().fit(X.where(X >= 0), y).predict(X.where(X >= 0))
    np.testing.assert_array_equal(model.predict(X), expected)
    assert X.visits.dtype == np.int32 and pl.read_table(X).kinds["visits"].missing == 9
    with pytest.raises(ValueError, match=r"NaN|gap|missing"):
        pl.AutoLVQRegressor().fit(X, gapped)
