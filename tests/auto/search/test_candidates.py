from itertools import pairwise

import pytest

from protolearn.auto.search.candidates import (
    Blend,
    Learned,
    Straight,
    Taught,
    WithLandmarks,
    WithMatrices,
)
from protolearn.targets.objectives import LogLoss

TWO, THREE = LogLoss(2), LogLoss(3)


def from_the_simplest_up(objective):
    additive = Learned(objective)
    local = Learned(objective, size=4)
    return [
        Taught(objective, local, size=8),
        additive,
        Straight(objective, penalty=0.3),
        local,
        WithMatrices(objective, additive, size=1),
        WithLandmarks(objective, additive, count=100),
    ]


def test_the_families_rank_by_their_complexity():
    candidates = from_the_simplest_up(TWO)
    for simpler, other in pairwise(candidates):
        assert simpler.complexity < other.complexity


def test_a_candidate_and_its_parts_take_the_objective_of_other_rows():
    assert [one.among([THREE]) for one in from_the_simplest_up(TWO)] == from_the_simplest_up(THREE)
    blend = Blend(TWO, Learned(TWO), Straight(TWO, 0.3), share=0.5)
    assert blend.among([THREE]).parts == [Learned(THREE), Straight(THREE, 0.3)]
    assert blend.among([]) is None


@pytest.mark.parametrize("is_taught", [False, True])
def test_one_column_needs_no_matrix_and_few_prototypes(is_taught):
    matrices = WithMatrices(TWO, Learned(TWO, independence=0.5), size=36)
    marked = WithLandmarks(TWO, matrices, count=100, patience=4)
    candidate = Taught(TWO, marked, size=2) if is_taught else marked
    small = Learned(TWO, size=4, independence=0.5)
    assert candidate.for_one_column == WithLandmarks(TWO, small, count=100)
