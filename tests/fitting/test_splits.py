import numpy as np

from protolearn.fitting.copies import kept_together
from protolearn.fitting.splits import inner_folds


def test_rows_that_many_subjects_share_do_not_chain_them():
    rng = np.random.default_rng(0)
    shelves, household = rng.normal(size=(400, 6)), np.arange(150).repeat(8)
    X = shelves[rng.integers(400, size=len(household))]
    folds = inner_folds(X, rng.integers(3, size=len(X)), household, 5)
    assert len(folds) == 5 and min(len(held) for _, held in folds) > 200
    assert not any(np.isin(household[held], household[rest]).any() for rest, held in folds)


def test_a_record_that_is_filed_under_two_subjects_joins_them():
    records, subjects = np.r_[np.arange(59), 0], np.arange(20).repeat(3)
    groups = kept_together(records, subjects)
    assert groups[0] == groups[-3] and len(set(groups)) == 19
