"""Columns that share an operator keep their own tables and their own answers."""

import numpy as np
import onnx
import pandas as pd
import pytest

from protolearn.columns.kinds.number import number_cell
from protolearn.exports import content_of
from protolearn.program.arrays import run
from protolearn.program.formulas import clip, count_below, interpolate, look_up, select
from protolearn.program.operations import Output, Program, apply, joined
from protolearn.program.readers import NumberReader

COUNTS = [2, 3, 4, 17, 18, 70]  # of knots, on both sides of where a bisection takes another step
JUDGES = ["onnx", "sqlite", "duckdb's own"]


def scale(name, count):
    cell, knots = number_cell(NumberReader(name)), np.arange(count) ** 2 / 4
    return select(cell[1], -1.0, interpolate(cell[0], knots, np.sin(knots)))


def rows(names):
    """At knots, between them and beyond them, with gaps."""
    rng = np.random.default_rng(0)
    cells = [*np.arange(75) ** 2 / 4, *rng.uniform(-2, 80, 40), -1e200, 1e200, np.nan]
    return pd.DataFrame({name: rng.permutation(cells) for name in names})


def assert_as_numpy(judge, nodes, frame):
    program = Program([Output(f"y{k}", node) for k, node in enumerate(nodes)])
    expected = run(program, {name: frame[name].to_numpy() for name in frame}, len(frame))
    found = judge(program, frame)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values[:, 0], 1e-12, 1e-12, err_msg=name)


@pytest.mark.parametrize("judge", JUDGES)
def test_each_column_keeps_its_curve(judges, judge):
    scales = {f"x{count}": scale(f"x{count}", count) for count in COUNTS}
    assert_as_numpy(judges[judge], scales.values(), rows(scales))


@pytest.mark.parametrize("judge", JUDGES)
def test_columns_may_part_and_meet_again_in_any_order(judges, judge):
    a, b, c = (scale(name, 9) for name in "abc")
    mixed = joined([c, 2.0, clip(b, 0, 0.5), a, a, a * c, b * b])
    band = count_below(a, np.linspace(-0.9, 0.9, 6))
    nodes = [
        apply("square", mixed) @ np.arange(1, 8),
        apply("add", c, a, 0.0, a, 3.0, mixed[2]),
        interpolate(mixed, [0, 0.5, 3], [1, 4, 2]) @ np.arange(1, 8),
        count_below(mixed, [0, 0.5]) @ np.arange(1, 8),
        look_up(band, np.sqrt(np.arange(14).reshape(7, 2))) @ [1, 10],
        mixed[1],
    ]
    assert_as_numpy(judges[judge], nodes, rows("abc"))


def test_more_columns_need_no_more_operators():
    def operators(columns):
        total = joined(scale(f"x{j}", 17) for j in range(columns)) @ np.ones(columns)
        graph = onnx.load_from_string(content_of(Program([Output("y", total)]), ".onnx")).graph
        (loop,) = (node for node in graph.node if node.op_type == "Loop")
        steps = [*graph.node, *loop.attribute[0].g.node]
        return len(steps) - 2 * columns  # each input is measured, and cut into blocks

    assert operators(40) == operators(2)


def test_no_rows_get_no_answers(judges):
    band = count_below(scale("a", 9) + scale("b", 5), [0, 1])
    program = Program([Output("y", look_up(band, np.eye(3)) @ [1, 2, 3])])
    assert judges["onnx"](program, rows("ab")[:0]).empty
