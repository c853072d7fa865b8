"""What a column is."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)
LABELS = RNG.choice(["ill", "well"], 80)


@pytest.mark.parametrize(
    "levels",
    [["1", "2", "3b"], ["0", "1", "IIa"], ["<18", "18-65", ">65"], ["≤10", "10+"], ["1st", "2nd"]],
)
def test_a_few_codes_are_a_category(levels, read):
    cells = np.r_[levels[-1:] * 2, RNG.choice(levels[:-1], 78)]
    assert read(stage=cells, label=LABELS).kinds["stage"].name == "category"


@pytest.mark.parametrize(
    "levels, kind",
    [
        ([f"Market {k}" for k in range(20, 30)], "category"),
        ([f"Gene{k}" for k in range(10, 20)], "category"),
        ([f"Set {k}" for k in range(20, 30)], "category"),
        (["Jan 21", "Feb 21", "Sept 21", "März 22"], "date"),
        ([grade + sign for grade in "ABCD" for sign in ("+", "", "-")], "category"),
        (["1.1", "1.2", "1.10", "1.11"], "category"),
        (["1.1", "1.10", "2.50", "2.5"], "number"),
        (["1:01.234", "0:59.870", "1:02.500"], "duration"),
        (["02:55:10", "03:41:07", "04:10:59"], "duration"),
        (["02:55:10", "13:41:07", "21:10:59"], "time of day"),
    ],
)
def test_what_a_column_is(levels, kind, read_column):
    assert read_column(RNG.choice(levels, 300)).kinds["c"].name == kind
