"""An ONNX loop over blocks of rows, so that the tensors between operators stay in the cache.

For a million rows at once, each step of a model with 200 landmarks would take 1.6 GB.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from onnx import TensorProto, helper

from .onnx_nodes import DOUBLE, INDEX, Nodes

BLOCK_ROWS = 2048  # fewer spend their time in starting operators, and more leave the cache
# The names of tensors that the loop's body is given.
_NUMBER = "/block"
_GOES_ON = "/goes on"
_SIZE = "/size"


def _wholes(graph: Nodes, *values: int) -> str:
    return graph.constant(values, np.int64)


def cells_of_block(body: Nodes, inputs: Sequence[str]) -> Mapping[str, str]:
    """The rows of each of the `inputs` that one turn of the loop works on."""
    start = body.op("Mul", _NUMBER, _wholes(body, BLOCK_ROWS))
    end = body.op("Add", start, _wholes(body, BLOCK_ROWS))
    return {name: body.op("Slice", name, start, end) for name in inputs}


def _rows(graph: Nodes, inputs: Sequence[str]) -> str:
    """How many each input has. If they differ, an index is out of bounds; the error gives the
    name of its node."""
    counts = graph.op("Concat", *(graph.op("Shape", name, end=1) for name in inputs), axis=0)
    most = graph.op("ReduceMax", counts)
    rows = graph.op("Gather", most, graph.op("Sub", most, graph.op("ReduceMin", counts)))
    graph.nodes[-1].name = "All inputs must have the same number of rows"
    return rows


def over_blocks(
    outer: Nodes, body: Nodes, inputs: Sequence[str], results: Sequence[str]
) -> list[str]:
    """Each of the body's `results`, which are (1, a block's rows), as (all rows, 1)."""
    rows = _rows(outer, inputs)
    block = _wholes(outer, BLOCK_ROWS)
    outer.op("Min", rows, block, to_name=_SIZE)
    blocks = outer.op("Div", outer.op("Add", rows, _wholes(outer, BLOCK_ROWS - 1)), block)
    # Without a turn, the answers to no rows would have no shape.
    turns = outer.op("Squeeze", outer.op("Max", blocks, _wholes(outer, 1)))

    # A loop stacks what its turns give, so the last block is filled up.
    answers = body.op("Transpose", body.op("Concat", *results, axis=0))
    lacking = body.op("Sub", _SIZE, body.op("Shape", answers, end=1))
    pads = body.op("Concat", _wholes(body, 0, 0), lacking, _wholes(body, 0), axis=0)
    filled = body.op("Pad", answers, pads)
    goes_on = body.op("Identity", _GOES_ON)
    nodes, constants = body.needed_for([goes_on, filled])
    described = helper.make_tensor_value_info
    turn = helper.make_graph(
        nodes,
        "block",
        inputs=[described(_NUMBER, INDEX, []), described(_GOES_ON, TensorProto.BOOL, [])],
        outputs=[
            described(goes_on, TensorProto.BOOL, []),
            described(filled, DOUBLE, [None, len(results)]),
        ],
        initializer=constants,
    )
    table = outer.op("Flatten", outer.op("Loop", turns, "", body=turn), axis=2)
    table = outer.op("Slice", table, _wholes(outer, 0), rows)
    return [outer.op("Gather", table, _wholes(outer, k), axis=1) for k in range(len(results))]
