"""Which column is the target, and whether it holds classes."""

import numpy as np
import pytest

from protolearn.columns.load.target_column import choose_target

RNG = np.random.default_rng(0)
LABELS = RNG.choice(["ill", "well"], 80)


@pytest.mark.parametrize(
    "names, target",
    [
        (["x", "site", "weight"], "weight"),
        (["site", "x", "price"], "price"),
        (["species", "x", "weight"], "species"),
        (["x", "species", "weight"], "species"),
        (["x", "weight"], "weight"),
    ],
)
def test_the_target_by_position(names, target, read):
    columns = {
        name: LABELS if name in ("site", "species") else RNG.normal(size=80) for name in names
    }
    assert choose_target(read(**columns), None)[0].name == target


@pytest.mark.parametrize(
    "values, is_number",
    [
        (np.resize(np.arange(20, 80), 600), True),
        (np.resize(np.arange(26), 600), False),
        (RNG.poisson(9, 600), True),
    ],
)
def test_whole_numbers_are_classes_only_if_they_number_them(values, is_number, read):
    y = read(x=RNG.normal(size=600), last=RNG.permutation(values)).split()[1]
    assert (y.dtype.kind == "f") == is_number
