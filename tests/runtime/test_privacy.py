"""No hidden count follows from those that are told."""

import numpy as np
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from protolearn.columns.kinds.shared.anonymity import banded
from protolearn.runtime.privacy import hidden_lines, is_few
from protolearn.targets.risks import Risks

COUNTS = st.sampled_from([0, 0, 1, 2, 3, 4, 5, 6, 9, 20, 80])
TABLES = arrays(int, st.tuples(st.integers(2, 6), st.integers(1, 4)), elements=COUNTS)


def known_range(counts, is_told, has_total, cell):
    """The least and the most that a cell can be, for a reader of the other cells and the totals."""
    lines, columns = np.indices(counts.shape).reshape(2, -1)
    sums = [columns == j for j in range(counts.shape[1])]
    sums += [lines == i for i in np.flatnonzero(has_total)]
    bounds = [(n, n) if is_told[i] else (0, None) for n, i in zip(counts.ravel(), lines)]
    aim, sums = np.eye(counts.size)[cell], np.array(sums, float)
    ends = (
        linprog(side * aim, A_eq=sums, b_eq=sums @ counts.ravel(), bounds=bounds)
        for side in (1, -1)
    )
    return [end.x[cell] for end in ends]


@settings(max_examples=150)
@given(TABLES)
def test_no_small_count_is_told_or_pinned_down_by_the_totals(counts):
    counts[-1] += 5 * is_few(counts.sum(axis=0))  # a group that is shown has five rows
    without_total = hidden_lines(counts.sum(axis=1), 5)
    hidden = hidden_lines(counts, 5, without_total)
    assert not is_few(counts[~hidden]).any() and not is_few(counts[hidden].sum(axis=0)).any()
    for cell in np.flatnonzero(is_few(counts)):
        least, most = known_range(counts, ~hidden, ~without_total, cell)
        assert most - least >= 1 - 1e-6


def test_nothing_is_hidden_without_need():
    assert not hidden_lines([[5, 0], [80, 7]], 5).any() and not hidden_lines([1, 2], 1).any()
    assert hidden_lines([78, 2, 9, 30], 5).tolist() == [False, True, True, False]


@given(st.integers(0, 999), st.integers(20, 300))
def test_a_curve_over_banded_probabilities_steps_by_five_rows_or_none(seed, rows):
    rng = np.random.default_rng(seed)
    chance = rng.random(rows).round(2)
    happened = np.r_[[True] * 5, [False] * 5, rng.random(rows - 10) < chance[10:]]
    found = banded(chance, happened, 5)
    steps = [
        [(found[own] == band).sum() for own in (happened, ~happened)] for band in np.unique(found)
    ]
    assert not is_few(steps).any() and (np.diff(found[np.argsort(chance)]) >= 0).all()
    assert rows < 100 or len(steps) > 3


@given(st.integers(0, 999))
def test_the_thresholds_of_a_decision_curve_are_five_rows_apart_or_none(seed):
    rng = np.random.default_rng(seed)
    chance = rng.random(200)
    happened = rng.random(200) < chance
    kept = Risks(happened, chance, np.ones(200)).spaced(np.arange(1, 100) / 100, 5)
    steps = [np.histogram(chance[own], [0, *kept, 1])[0] for own in (happened, ~happened)]
    assert len(kept) > 3 and not is_few(steps).any()
