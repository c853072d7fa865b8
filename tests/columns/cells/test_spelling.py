"""When two spellings are one value."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)
LEVEL = RNG.uniform(1, 40, 80).round(1)


@pytest.mark.parametrize(
    "labels, classes",
    [
        (["1", "1.0", "0", "0.0"], 2),
        (["TRUE", "1", "false", "0"], 2),
        (["ill", "Ill ", "well", "NA", "n/a"], 2),
        (["YES", "NO", "NA"], 2),
        (["EU", "AS", "NA"], 3),
        (["Ca", "K", "Na"], 3),
    ],
)
def test_one_value_in_several_spellings(labels, classes, read):
    assert len(set(read(x=LEVEL, label=np.resize(labels, 80)).split()[1])) == classes
