"""Values that stand apart from a scale."""

import numpy as np
import pytest

from protolearn.columns.kinds.registry import feature_of

RNG = np.random.default_rng(0)
LEVEL = RNG.uniform(1, 40, 80).round(1)
LABELS = RNG.choice(["ill", "well"], 80)


@pytest.mark.parametrize(
    "values, cell, is_apart",
    [
        (LEVEL, -999, True),
        (LEVEL, 9999, True),
        (LEVEL * 5000, -99, True),
        (RNG.integers(1, 6, 80), 99, True),
        (RNG.integers(150, 200, 80), -1, True),
        (RNG.integers(18, 95, 80), 99, False),
        (RNG.integers(0, 2, 80), -1, False),
        (RNG.normal(0, 10, 80).round(), -1, False),
        (RNG.lognormal(5, 1.5, 80).round(), 999, False),
    ],
)
def test_a_code_stands_apart_only_far_from_the_values(values, cell, is_apart, read):
    table = read(x=np.r_[[cell] * 9, values[9:]], label=LABELS)
    feature = feature_of(table, table["x"])
    assert feature.apart == ((cell,) if is_apart else ())
    np.testing.assert_array_equal(feature.read(table, table["x"]).cells[:9], cell)
