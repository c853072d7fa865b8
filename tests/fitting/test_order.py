import numpy as np
from numpy.testing import assert_array_equal

from protolearn.engine.chunks.rows import Rows
from protolearn.fitting.order import Order, by_size, canonical


def test_a_small_table_becomes_its_sorted_distinct_rows_with_their_counts():
    table = np.random.default_rng(0).integers([0, -2, -2], 2, (200, 3))
    distinct, counts = np.unique(table, axis=0, return_counts=True)
    rows = canonical(Rows.of(table[:, 1:].astype(float), table[:, 0]))
    assert_array_equal(np.column_stack([rows.y, rows.X]), distinct)
    assert_array_equal(rows.weight, counts)


def test_a_large_table_only_loses_its_rows_of_no_weight():
    X = np.arange(3000.0)[::-1, None]
    assert_array_equal(canonical(Rows.of(X, weight=np.arange(3000.0) % 2)).X, X[1::2])


def test_shuffled_rows_and_columns_come_to_one_table():
    rng = np.random.default_rng(0)
    ranks = rng.random((50, 4)).argsort(axis=0).astype(float)

    def ordered(X):
        order = Order.of(Rows.of(X))
        return X[order.rows][:, order.columns]

    assert_array_equal(ordered(ranks), ordered(rng.permutation(ranks)[:, [2, 0, 3, 1]]))


def test_even_steps_take_a_row_as_often_as_its_weight_says():
    order = Order(np.array([2, 0, 1]), np.arange(1))
    assert order.evenly(np.array([2.0, 0, 4]), most=99).tolist() == [2, 2, 2, 2, 0, 0]
    assert order.evenly(np.array([2.0, 0, 4]), most=3).tolist() == [2, 2, 0]


def test_the_largest_group_comes_first():
    assert by_size(np.array([3, 9, 3, 5])).tolist() == [2, 0, 3, 1]
