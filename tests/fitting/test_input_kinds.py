"""Each kind of input answers the steps of a study for itself."""

import numpy as np
import pytest
from scipy import sparse

from protolearn.columns.coded import Coded, Columns
from protolearn.fitting.input_kinds import MatrixInputs, SequenceInputs, SparseInputs, TableInputs

CELLS = np.arange(9.0).reshape(3, 3)
CODED = Coded(CELLS, Columns.of_numbers(["a", "b", "c"]))
MATRIX = MatrixInputs(CODED, items=np.arange(3))


@pytest.mark.parametrize(
    "inputs, named, measured",
    [
        (TableInputs(CODED), 3, 3),
        (MATRIX, 3, 0),
        (SparseInputs(sparse.csr_array(CELLS)), 0, 0),
        (SequenceInputs(np.array(["ac", "gt", "ca"], object)), 0, 0),
    ],
)
def test_some_rows_keep_their_kind_and_their_columns(inputs, named, measured):
    some = inputs.take(np.array([2, 0]))
    assert type(some) is type(inputs)
    assert some.coded.shape == (2, named)
    assert some.variables.shape == (2, measured)


def test_the_rows_of_a_matrix_learn_from_their_own_square():
    square = MATRIX.take(np.array([2, 0])).to_learn_from()
    assert square.tolist() == [[8, 6], [2, 0]]


def test_blocks_are_joined_in_their_order():
    table = TableInputs(CODED)
    joined = table.take(slice(2, 3)).followed_by([table.take(slice(0, 2))])
    np.testing.assert_array_equal(joined.coded.array, CELLS[[2, 0, 1]])
