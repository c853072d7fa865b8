import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from protolearn.fitting.copies import copies, kept_together, linked, row_keys


def test_a_record_that_is_filed_under_two_subjects_joins_them():
    records, subjects = np.r_[np.arange(59), 0], np.arange(20).repeat(3)
    groups = kept_together(records, subjects)
    assert groups[0] == groups[-3] and len(set(groups)) == 19


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_keys_are_equal_just_where_rows_are(form):
    X = np.random.default_rng(0).integers(3, size=(100, 3)).astype(float)
    keys = row_keys(form(X))
    assert_array_equal(keys[:, None] == keys, (X[:, None] == X).all(axis=2))


def test_the_sign_of_a_zero_or_of_a_gap_does_not_count():
    first, second = row_keys(np.array([[0.0, np.nan], [-0.0, -np.nan]]))
    assert first == second


def test_repeated_measurements_are_copies_and_a_few_categories_are_not():
    rng = np.random.default_rng(0)
    record = np.arange(300) % 200
    numbers = copies(rng.normal(size=(200, 4))[record], record % 2)
    assert_array_equal(numbers[:, None] == numbers, record[:, None] == record)
    categories = rng.integers(3, size=(300, 3)).astype(float)
    assert len(set(copies(categories, record % 2))) == 300


def test_a_chain_of_equal_numbers_is_one_group():
    groups = linked(np.array([7, 7, 8, 9, 8]), None, np.array([1, 2, 2, 3, 4]))
    assert groups.tolist() == [0, 0, 0, 1, 0]
