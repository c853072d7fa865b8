"""A program as an ONNX graph of standard operators.

Inputs and outputs are (rows, 1). Between them a tensor is (width, rows), since ONNX Runtime is
fast only along a long last axis.
"""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import groupby

import numpy as np
from onnx import ValueInfoProto, helper

from ..io.column_names import unique_names
from ..program.operations import (
    Apply,
    Count,
    Dot,
    Highest,
    Interpolate,
    LookUp,
    Numbers,
    Output,
    Program,
)
from ..program.readers import Reader
from ..runtime.version import VERSION
from .lowering import check_plain
from .onnx_batches import Batch, Batches, Place, Term, batch_of
from .onnx_blocks import cells_of_block, over_blocks
from .onnx_nodes import DOUBLE, INDEX, ML_DOMAIN, SHORT_INDEX, STRING, Nodes
from .onnx_readers import read, read_doubles, takes_doubles

_OPSET = 20  # the first that has regular expressions
_IR_VERSION = 9  # the one that came with that set
_ML_OPSET = 2  # the first whose LabelEncoder takes keys and values
_OPERATORS = {
    "subtract": "Sub", "multiply": "Mul", "divide": "Div", "minimum": "Min",
    "maximum": "Max", "abs": "Abs", "sqrt": "Sqrt", "exp": "Exp", "log": "Log", "floor": "Floor",
}  # fmt: skip
_NO_WHOLE_NUMBER = -1.0  # in place of NaN, which whole numbers lack


def _stacked(tables: Sequence[Numbers], width: int, filling: float) -> Numbers:
    """(tables, `width`)."""
    return np.array([np.r_[table, np.full(width - len(table), filling)] for table in tables])


class _Block(Nodes):
    """The program's work on one block of rows."""

    def __init__(self, program: Program, columns: Sequence[str]) -> None:
        super().__init__("/block")
        self.cells = cells_of_block(self, columns)
        self.batches = Batches(program)
        self.tensors: dict[Batch, str] = {}
        self.varying: set[Batch] = set()  # those with a value for each row, and not one for all
        for batch in self.batches.in_order:
            self.tensors[batch] = self._result(batch)
            first = batch.nodes[0]
            sources = map(batch_of, self.batches.of(first.operands))
            if isinstance(first, Reader) or self.varying.intersection(sources):
                self.varying.add(batch)

    def _per_row(self, x: str, batch: Batch | None) -> str:
        """The tensor `x` of a `batch`, repeated for each row if it has one value for all."""
        if batch in self.varying or not self.cells:
            return x
        return self.op("Expand", x, self.op("Shape", next(iter(self.cells.values())), end=1))

    def _part(self, terms: Sequence[Term]) -> str:
        """Of terms that are all of one batch, or all constants."""
        batch = batch_of(terms[0])
        if batch is None:
            return self.constant(np.c_[terms])
        places = [term.at for term in terms if isinstance(term, Place)]
        if places == list(range(batch.width)):
            return self.tensors[batch]
        return self.op("Gather", self.tensors[batch], self.constant(places, np.int64))

    def _tensor(self, terms: Sequence[Term]) -> str:
        runs = [(batch, self._part(list(run))) for batch, run in groupby(terms, batch_of)]
        if len(runs) == 1:
            return runs[0][1]
        if self.varying.intersection(batch for batch, _ in runs):
            return self.op("Concat", *(self._per_row(x, batch) for batch, x in runs), axis=0)
        return self.op("Concat", *(x for _, x in runs), axis=0)

    def _total(self, terms: Sequence[Term]) -> str:
        """Those of one batch are summed where they lie."""
        parts = []
        across = self.constant([0], np.int64)
        for _, run in groupby((term for term in terms if term != 0.0), batch_of):
            together = list(run)
            part = self._part(together)
            parts.append(self.op("ReduceSum", part, across) if len(together) > 1 else part)
        return self._sum(parts or [self.constant([[0.0]])])

    def _sum(self, parts: Sequence[str]) -> str:
        """One by one, since Sum would keep them all in memory at once."""
        return reduce(partial(self.op, "Add"), parts)

    def _entries(self, tables: Numbers, at: str) -> str:
        """Of each of the `tables`, by its own line of indices. Gather is several times slower."""
        return self.op("GatherElements", self.constant(tables), at, axis=1)

    def _count(self, x: str, borders: Sequence[Numbers]) -> str:
        """How many of its own `borders` lie below each line of `x`, by bisection."""
        steps = max(*map(len, borders), 1).bit_length()
        padded = _stacked(borders, 2**steps, np.inf)

        def advance(border: str, step: int) -> str:
            """By a product, since Where is slow on a condition that it cannot foresee."""
            is_below = self.op("Cast", self.op("Less", border, x), to=SHORT_INDEX)
            if step == 1:
                return is_below
            return self.op("Mul", is_below, self.constant([[step]], np.int32))

        half, *smaller = (2**power for power in reversed(range(steps)))
        count = advance(self.constant(padded[:, [half - 1]]), half)
        for step in smaller:
            border = self._entries(padded[:, step - 1 :], count)
            count = self.op("Add", count, advance(border, step))
        return count

    def _interpolate(self, x: str, curves: Sequence[Interpolate]) -> str:
        """Each line of `x` on its own curve."""
        knots = [curve.knots for curve in curves]
        values = [curve.values for curve in curves]
        slopes = [np.diff(curve.values) / np.diff(curve.knots) for curve in curves]
        x = self.op("Max", x, self.constant([each[:1] for each in knots]))
        x = self.op("Min", x, self.constant([each[-1:] for each in knots]))
        at = self._count(x, [each[1:-1] for each in knots])
        most = max(map(len, knots))
        start, low, slope = (
            self._entries(_stacked(tables, most, 0.0), at) for tables in (values, knots, slopes)
        )
        return self.op("Add", start, self.op("Mul", self.op("Sub", x, low), slope))

    def _look_up(self, index: str, table: Numbers) -> str:
        at = self.op("Cast", index, to=SHORT_INDEX)
        width = table.shape[1]
        if width > 1:
            at = self.op("Expand", at, self.constant([width, 1], np.int64))
        return self._entries(table.T, at)

    def _applied(self, function: str, operands: list[str]) -> str:
        match function:
            case "select":
                return self.op("Where", self.is_positive(operands[0]), *operands[1:])
            case "less":
                return self.flag(self.op("Less", *operands))
            case "square":
                return self.op("Mul", *operands, *operands)
            case "cos":  # ONNX Runtime has the sine of doubles, but not their cosine
                return self.op("Sin", self.op("Add", operands[0], np.pi / 2))
            case "add":
                return self._sum(operands)
        return self.op(_OPERATORS[function], *operands)

    def _result(self, batch: Batch) -> str:
        nodes = batch.nodes
        node = nodes[0]
        if batch.part is not None:
            columns = [self.cells[reader.column] for reader in nodes if isinstance(reader, Reader)]
            return read_doubles(self, self.op("Transpose", self.joined(*columns)))[batch.part]
        if isinstance(node, Reader):
            return self.op("Transpose", self.joined(*read(self, node, self.cells[node.column])))
        if isinstance(node, Apply) and node.function == "add" and batch.width == 1:
            return self._total(self.batches.of(node.operands))
        by_place = zip(*(each.operands for each in nodes))  # all first operands, all second ones
        operands = [self._tensor(self.batches.of(alike)) for alike in by_place]
        match node:
            case Apply():
                return self._applied(node.function, operands)
            case Interpolate():
                curves = [curve for curve in nodes if isinstance(curve, Interpolate)]
                return self._interpolate(operands[0], curves * node.width)
            case Count():
                return self.double(self._count(operands[0], [node.borders] * node.width))
            case LookUp():
                return self._look_up(operands[0], node.table)
            case Dot():
                return self.op("MatMul", self.constant(node.matrix.T), operands[0])
            case Highest():
                return self.op("ReduceMax", operands[0], self.constant([0], np.int64))
        raise TypeError(f"There is no operation {type(node).__name__}.")

    def answer(self, output: Output) -> str:
        """As doubles; of a label, its index."""
        terms = self.batches.terms[output.node]
        answer = self._per_row(self._tensor(terms), batch_of(terms[0]))
        if not output.unless:
            return answer
        is_withheld = self.is_positive(self._tensor(self.batches.terms[output.unless]))
        none = _NO_WHOLE_NUMBER if output.labels or output.is_whole else np.nan
        return self.op("Where", is_withheld, none, answer)


def _inputs_of(program: Program) -> dict[str, ValueInfoProto]:
    return {
        node.column: helper.make_tensor_value_info(
            node.column, DOUBLE if takes_doubles(node) else STRING, ["rows", 1]
        )
        for node in program.nodes
        if isinstance(node, Reader)
    }


def _typed(graph: Nodes, output: Output, answer: str, name: str) -> ValueInfoProto:
    kind = DOUBLE
    if output.labels or output.is_whole:
        answer = graph.op("Cast", answer, to=INDEX)
        kind = INDEX
    if output.labels:  # the index −1 is that of the last
        labels = graph.constant([*output.labels, ""], object)
        answer = graph.op("Gather", labels, answer)
        kind = STRING
    graph.op("Identity", answer, to_name=name)
    return helper.make_tensor_value_info(name, kind, ["rows", 1])


def graph_of(program: Program) -> bytes:
    check_plain(program, "ONNX")
    program = program.withholding()
    inputs = _inputs_of(program)
    block = _Block(program, list(inputs))
    answers = list(map(block.answer, program.outputs))
    graph: Nodes = block
    if inputs:  # without any, there is one answer for all rows
        graph = Nodes()
        answers = over_blocks(graph, block, list(inputs), answers)
    names = unique_names([*inputs, *(output.name for output in program.outputs)])
    outputs = [
        _typed(graph, output, answer, name)
        for output, answer, name in zip(program.outputs, answers, names[len(inputs) :])
    ]
    nodes, constants = graph.needed_for(output.name for output in outputs)
    model = helper.make_model(
        helper.make_graph(nodes, "protolearn", [*inputs.values()], outputs, constants),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(ML_DOMAIN, _ML_OPSET)],
        ir_version=_IR_VERSION,
        producer_name="protolearn",
        producer_version=VERSION,
    )
    return model.SerializeToString()
