import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import halfnorm

from protolearn.auto.error_models import RateErrors
from protolearn.fitting.conformal import conformal_rank, ranked_scores
from protolearn.targets.links import Link


@given(st.lists(st.tuples(st.floats(-9, 9), st.integers(0, 4)), min_size=1, max_size=30))
def test_whole_weights_are_repeats(pairs):
    scores, counts = map(np.array, zip(*pairs))
    found = ranked_scores(scores, counts.astype(float))
    np.testing.assert_array_equal(found, np.sort(scores.repeat(counts)))


@pytest.mark.parametrize("rows", [60, 1000])
def test_a_sample_that_is_not_the_population_still_covers_it(rows):
    """Half the sample is from a stratum that errs more, and that is 95% of the population."""
    rng, covered = np.random.default_rng(0), []
    spread, weight = np.resize([[1.0, 0.1], [3.0, 1.9]], (rows, 2)).T
    for _ in range(1000):
        scores = ranked_scores(np.abs(rng.normal(size=rows) * spread), weight)
        bound = scores[conformal_rank(len(scores), 0.8) - 1]
        covered.append(halfnorm.cdf(bound, scale=[1, 3]) @ [0.05, 0.95])
    assert 0.795 < np.mean(covered) < 0.8 + 2.5 / rows + 0.005


def test_a_heavy_row_is_not_given_away_by_its_repeats():
    scores, weight = np.arange(40) ** 1.5, np.r_[np.ones(39), 9]
    assert ranked_scores(scores, weight).max() == scores.max()
    assert ranked_scores(scores, weight, is_anonymous=True).max() < scores[-2]


def test_an_interval_of_counts_holds_the_row_that_sets_its_width():
    link = Link(True, 0.0, 0.0, 1.0, 0.0, np.inf)
    for mean in np.linspace(0.3, 9, 40):
        for count in (0, 1, 14):
            errors = RateErrors(np.full(99, abs(count**0.5 - mean**0.5)), is_whole=True)
            ((low, high),) = errors.around(np.array([mean]), None, link, 0.9)
            assert low <= count <= high
