"""An ONNX graph works on blocks of rows, which must not show in its answers."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from protolearn.columns.kinds.number import number_cell
from protolearn.exports import content_of
from protolearn.exports.onnx_blocks import BLOCK_ROWS
from protolearn.program.operations import Output, Program, node_of
from protolearn.program.readers import NumberReader


def sum_and_product():
    a, b = (number_cell(NumberReader(name))[0] for name in "ab")
    return Program([Output("sum", a + b), Output("product", a * b), Output("one", node_of(1.0))])


@pytest.mark.parametrize(
    "count", [0, 1, BLOCK_ROWS - 1, BLOCK_ROWS, BLOCK_ROWS + 1, 2 * BLOCK_ROWS, 3 * BLOCK_ROWS - 7]
)
def test_each_row_gets_its_own_answer(judges, count):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(count, 2)), columns=["a", "b"])
    expected = pd.DataFrame({"sum": frame.a + frame.b, "product": frame.a * frame.b, "one": 1.0})
    pd.testing.assert_frame_equal(judges["onnx"](sum_and_product(), frame), expected)


@pytest.mark.parametrize("counts", [(BLOCK_ROWS, BLOCK_ROWS + 5), (BLOCK_ROWS + 5, BLOCK_ROWS)])
def test_inputs_of_unequal_lengths_are_refused(counts):
    session = onnxruntime.InferenceSession(content_of(sum_and_product(), ".onnx"))
    with pytest.raises(InvalidArgument, match="same number of rows"):
        session.run(None, {name: np.ones((count, 1)) for name, count in zip("ab", counts)})


def test_a_model_that_reads_no_column_gives_one_answer():
    program = Program([Output("y", node_of(2.0))])
    session = onnxruntime.InferenceSession(content_of(program, ".onnx"))
    assert session.run(None, {})[0].tolist() == [[2.0]]
