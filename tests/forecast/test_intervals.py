import numpy as np
import pandas as pd

import protolearn as pl


def test_totals_cover_sums_whose_errors_go_together():
    walks = 100 + np.random.default_rng(0).normal(size=(72, 200)).cumsum(axis=0)
    totals = pl.Forecaster(12).fit(pd.DataFrame(walks[:60]).add_prefix("s")).totals()
    truth = walks[60:].sum(axis=0)
    assert 0.84 < ((totals.low[:-1] < truth) & (truth < totals.high[:-1])).mean() < 0.96
    assert totals.low.iloc[-1] < truth.sum() < totals.high.iloc[-1]
