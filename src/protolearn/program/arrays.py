"""Running a program with NumPy."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from .curve_gaps import bridged, fill_gaps
from .operations import (
    Apply,
    Bridge,
    Cell,
    Constant,
    Count,
    Dot,
    Fill,
    Highest,
    Interpolate,
    LookUp,
    Node,
    Numbers,
    Program,
    Take,
    Words,
    in_order,
)


def run(program: Program, cells: Mapping[str, Numbers], rows: int) -> dict[str, Numbers]:
    """Each output, as (rows, its width).

    The `cells` of each column are coded, with NaN for a gap: numbers, indices of levels, or days.
    A text has its count of tokens, and then their indices in the vocabulary.
    """
    values: dict[Node, Numbers] = {}
    for node in in_order(program.ends, within_cells=False):
        if isinstance(node, Cell):
            result = _read(node, cells[node.column])
        else:
            result = _result(node, [values[operand] for operand in node.operands], cells)
        values[node] = np.broadcast_to(result, (rows, node.width))
    answers = {}
    for output in program.outputs:
        answer = values[output.node]
        if output.unless is not None:
            answer = np.where(values[output.unless], np.nan, answer)
        answers[output.name] = answer
    return answers


def _read(cell: Cell, coded: Numbers) -> Numbers:
    coded = coded.reshape(len(coded), -1)[:, 0]
    is_gap = np.isnan(coded)
    if cell.reading == "level":
        return np.where(is_gap, len(cell.levels), coded)[:, None]
    if cell.reading == "text":
        return is_gap[:, None].astype(float)
    return np.column_stack([np.nan_to_num(coded), is_gap])


def _result(node: Node, operands: list[Numbers], cells: Mapping[str, Numbers]) -> Numbers:
    match node:
        case Constant():
            return node.values
        case Apply(function="add"):
            return reduce(np.add, operands)
        case Apply(function="select"):
            return np.where(operands[0], operands[1], operands[2])
        case Apply():
            return getattr(np, node.function)(*operands).astype(float, copy=False)
        case Interpolate():
            return np.interp(operands[0], node.knots, node.values)
        case Count():
            return np.searchsorted(node.borders, operands[0]).astype(float)
        case LookUp():
            return node.table[operands[0][:, 0].astype(np.intp)]
        case Dot():
            return operands[0] @ node.matrix
        case Take():
            return np.hstack(operands)[:, node.places]
        case Highest():
            return operands[0].max(axis=1, keepdims=True)
        case Words():
            return _sums_of_words(node, cells[node.columns[0]])
        case Bridge():
            return np.nan_to_num(bridged(np.where(operands[1], np.nan, operands[0])))
        case Fill():
            filled = operands[0].copy()
            fill_gaps(filled, operands[1] > 0, node.centre, node.axes)
            return filled
    raise TypeError(f"There is no operation {type(node).__name__}.")


def _sums_of_words(words: Words, coded: Numbers) -> Numbers:
    # A place without a token gets the index −1, which is that of an added row of zeros.
    tokens = np.nan_to_num(coded[:, 1:], nan=-1).astype(np.intp)
    sums = np.vstack([words.table, np.zeros(words.width)])[tokens].sum(axis=1)
    if not words.is_scaled:
        return sums
    counts = (tokens >= 0).sum(axis=1, keepdims=True).clip(1)
    return sums / np.sqrt(counts)
