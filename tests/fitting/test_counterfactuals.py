import numpy as np
import pytest

from protolearn.columns.coded import Coded, Columns
from protolearn.fitting.counterfactuals import Moves, counterfactuals

COLUMNS = Columns.of_numbers(["dose", "visits", "idle"])
VALUES = dict.fromkeys(range(3), np.linspace(0, 10, 11))


def changed(row, lead, fixed=(), examples=((5.0, 5, 5),)):
    """The row, once its `lead` is at least 0. The visits are whole."""
    is_whole = np.array([False, True, False])
    moves = Moves.of(COLUMNS, VALUES, is_whole, np.array(examples), np.array([3, 2, 1]), fixed)
    table = Coded(np.array([row], float), COLUMNS)

    def goal(rows):
        return lead(*rows.T), lead(*rows.T) >= 0

    return counterfactuals(table, table, moves, [goal]).array[0].tolist()


def linear(dose, visits, idle):
    return 2 * dose + visits - 7.5


def test_one_column_moves_just_to_the_border():
    assert changed([1, 1, 1], linear) == pytest.approx([3.25, 1, 1], abs=0.011)
    assert changed([4, 1, 1], linear) == [4, 1, 1]


def test_a_fixed_column_stays_and_a_whole_one_stays_whole():
    assert changed([1, 1, 1], linear, fixed="dose") == [1, 6, 1]


def test_where_no_single_move_helps_an_example_does():
    def both(dose, visits, idle):
        return np.minimum(dose, visits) - 4

    assert changed([1, 1, 1], both) == pytest.approx([4, 4, 1], abs=0.011)


def test_a_row_that_cannot_get_there_stays_with_a_warning():
    with pytest.warns(UserWarning, match="1 row"):
        assert changed([1, 1, 1], linear, fixed=["dose", 1]) == [1, 1, 1]
