"""Known labels beside groups."""

import numpy as np
import pandas as pd
from scipy import stats

import protolearn as pl
from protolearn.studies.data.known_labels import KnownLabel


def test_the_mean_outcome_of_a_group_has_students_interval():
    values = np.random.default_rng(0).normal(size=40)
    outcome = KnownLabel.of(pl.read_table(pd.DataFrame({"dose": values})), "dose")
    mean = outcome.within(np.arange(40) < 12)["mean"]
    expected = stats.ttest_1samp(values[:12], 0).confidence_interval()
    np.testing.assert_allclose([mean.low, mean.high], expected)
