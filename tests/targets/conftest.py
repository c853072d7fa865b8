import numpy as np
import pytest


@pytest.fixture
def two_causes():
    """Makes rows with a censoring and two causes: a column, the times, the causes and the rates."""

    def drawn(rows, seed=0):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=rows)
        rates = np.column_stack([np.full(rows, 0.1), 0.2 * np.exp(0.7 * x), np.full(rows, 0.3)])
        times = rng.exponential(1 / rates)
        return x, times.min(axis=1), times.argmin(axis=1), rates

    return drawn
