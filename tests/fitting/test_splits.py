import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from protolearn.fitting.splits import (
    assign_folds,
    forward_splits,
    inner_folds,
    splits_of,
    strata_of,
)


def test_rows_that_many_subjects_share_do_not_chain_them():
    rng = np.random.default_rng(0)
    shelves, household = rng.normal(size=(400, 6)), np.arange(150).repeat(8)
    X = shelves[rng.integers(400, size=len(household))]
    folds = inner_folds(X, rng.integers(3, size=len(X)), household, 5)
    assert len(folds) == 5 and min(len(held) for _, held in folds) > 200
    assert not any(np.isin(household[held], household[rest]).any() for rest, held in folds)


def test_each_fold_has_its_share_of_each_class():
    y = np.repeat([0, 1, 2], [50, 35, 15])
    fold = assign_folds(y, np.arange(100), 5, np.random.default_rng(0))
    assert (pd.crosstab(fold, y) == [10, 7, 3]).all(axis=None)


def test_groups_of_unequal_sizes_stay_whole_and_even_out():
    groups = np.arange(7).repeat([12, 6, 6, 3, 3, 3, 3])
    fold = assign_folds(np.zeros(36, int), groups, 3, np.random.default_rng(0))
    assert np.bincount(fold).tolist() == [12, 12, 12]
    assert len(set(zip(groups, fold))) == 7


def test_numbers_fall_into_bands_by_their_rank():
    y = np.random.default_rng(0).lognormal(size=100)
    assert_array_equal(strata_of(y, 5), pd.qcut(y, 5, labels=False))


def test_a_class_of_one_group_is_never_held_out():
    y = np.r_[np.arange(20) % 2, 2, 2]
    groups = np.r_[np.arange(20), 20, 20]
    splits = splits_of(y, groups, 4, np.random.default_rng(0))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(20))
    assert splits_of(y, np.zeros(22, int), 4, np.random.default_rng(0)) == []


def test_forward_folds_learn_only_from_before_the_gap():
    times = np.random.default_rng(0).permutation(100).astype(float)
    splits = forward_splits(times, 3, gap=5)
    for (training, held), start in zip(splits, (40, 60, 80), strict=True):
        assert sorted(times[training]) == list(range(start - 5))
        assert sorted(times[held]) == list(range(start, start + 20))
