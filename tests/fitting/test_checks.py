from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import protolearn as pl
from protolearn.fitting.checks import (
    as_counts,
    check_choice,
    check_count,
    check_dissimilarities,
    check_number,
    check_weights,
    fitting,
    generator,
)


@pytest.mark.parametrize(
    "value, bounds, words",
    [
        (-1, {}, "at least 0, not -1"),
        (0, {"strict": True}, "above 0, not 0"),
        (2, {"high": 1}, "at least 0 and at most 1, not 2"),
        (1, {"high": 1, "strict": True}, "above 0 and below 1, not 1"),
        (np.inf, {}, "at least 0, not inf"),
        ("1", {}, "at least 0, not '1'"),
    ],
)
def test_a_number_out_of_range_is_told_its_range(value, bounds, words):
    with pytest.raises(pl.InputError, match=f"^rate must be a number {words}.$"):
        check_number("rate", value, **bounds)


def test_counts_and_choices():
    check_count("k", np.int64(1))
    check_choice("form", None, (None, "local"))
    for count in (0, 2.0):
        with pytest.raises(pl.InputError, match="whole number of at least 1"):
            check_count("k", count)
    with pytest.raises(pl.InputError, match="one of 'local'"):
        check_choice("form", np.array(["local"]), ("local",))


@pytest.mark.parametrize(
    "weight, words", [([1, 2], "3 rows"), ([1, -1, 1], "negative"), (0, "all zero")]
)
def test_impossible_weights_are_refused(weight, words):
    with pytest.raises(pl.InputError, match=words):
        check_weights(weight, 3)


@pytest.mark.parametrize(
    "weight, counts",
    [([0, 1, 40], [0, 1, 40]), ([0, 0.1, 0.3], [0, 0.5, 1.5]), ([100, 300], [0.5, 1.5])],
)
def test_only_small_whole_weights_count_rows(weight, counts):
    assert_allclose(as_counts(np.array(weight, float)), counts)


@pytest.mark.parametrize(
    "D, words",
    [
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[0, np.nan], [np.nan, 0]], "gaps"),
        ([[1, 0.5], [0.5, 1]], "similarities"),
        ([[0, 1], [2, 0]], "not symmetric"),
    ],
)
def test_what_is_no_dissimilarity_is_named(D, words):
    with pytest.raises(pl.InputError, match=words):
        check_dissimilarities(np.array(D, float))


def test_an_interrupted_fit_leaves_the_estimator_as_it_was():
    estimator = SimpleNamespace(old_=1)
    with pytest.raises(KeyboardInterrupt), fitting(estimator):
        estimator.old_ = estimator.new_ = 2
        raise KeyboardInterrupt
    assert vars(estimator) == {"old_": 1}


@pytest.mark.parametrize("seeded", [int, np.random.RandomState, np.random.default_rng])
def test_every_kind_of_seed_repeats(seeded):
    first, again, other = (generator(seeded(seed)).random() for seed in (1, 1, 2))
    assert first == again != other
