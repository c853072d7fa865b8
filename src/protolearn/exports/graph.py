"""A program as an ONNX graph of standard operators, on tensors of shape (rows, width)."""

import re
from collections.abc import Mapping
from functools import reduce
from itertools import count

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from ..io.names import unique_names
from ..program.operations import (
    WORD,
    Apply,
    Cell,
    Constant,
    Count,
    Dot,
    Highest,
    Interpolate,
    LookUp,
    Node,
    Numbers,
    Output,
    Program,
    Take,
)
from ..runtime.version import VERSION
from .lowering import check_plain

_OPSET, _IR_VERSION = 20, 9  # the first that can split a string, as a date needs
_OPERATORS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "minimum": "Min",
    "maximum": "Max", "abs": "Abs", "sqrt": "Sqrt", "exp": "Exp", "log": "Log", "floor": "Floor",
}  # fmt: skip
_DOUBLE, _STRING, _INDEX = TensorProto.DOUBLE, TensorProto.STRING, TensorProto.INT64
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ZONE = r"Z|[-+]\d\d(:?\d\d)?"
_MOST_IN_A_PATTERN = 1000  # spellings; RE2 refuses a pattern that is too large


class _Graph:
    def __init__(self, program: Program) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: dict[str, ValueInfoProto] = {}
        self.numbers = count()
        self.values: dict[Node, str] = {}
        self.is_row: set[Node] = set()  # whether it has a value for each row, or one for all
        for node in program.nodes:
            self.values[node] = self._result(node, [self.values[x] for x in node.operands])
            if isinstance(node, Cell) or self.is_row.intersection(node.operands):
                self.is_row.add(node)

    def constant(self, values: ArrayLike, dtype: type = np.float64) -> str:
        name = f"/constant{next(self.numbers)}"
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def op(self, operator: str, *inputs: str | float, **attributes: object) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        outputs = [
            f"/{operator}{next(self.numbers)}" for _ in range(1 + (operator == "StringSplit"))
        ]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))  # type: ignore[arg-type]
        return outputs[0]

    def _double(self, x: str) -> str:
        return self.op("Cast", x, to=_DOUBLE)

    def _text(self, text: str) -> str:
        return self.constant(text, object)

    def _places(self, x: str, places: ArrayLike) -> str:
        return self.op("Gather", x, self.constant(places, np.int64), axis=1)

    def _flat(self, x: str) -> str:
        return self.op("Flatten", x, axis=1)

    def per_row(self, node: Node) -> str:
        if node in self.is_row or not self.inputs:
            return self.values[node]
        return self.op("Expand", self.values[node], self.op("Shape", next(iter(self.inputs))))

    def _level(self, cell: Cell, text: str) -> str:
        """From 1; 0 for none. Counting tokens is the standard operator that looks a string up."""
        forms = {
            form(spelling): k
            for spelling, k in cell.spellings.items()
            for form in (str.lower, str.upper, str.title, str.capitalize)
        }
        known: Mapping[str, int] = forms | {level: k for k, level in enumerate(cell.levels)}
        lengths = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0}
        flags = self.op(
            "TfIdfVectorizer", text, mode="TF", pool_strings=list(known), ngram_counts=[0],
            ngram_indexes=list(known.values()), **lengths,
        )  # fmt: skip
        numbers = self.constant(np.arange(1, len(cell.levels) + 1)[:, None], np.float32)
        level = self._double(self.op("MatMul", flags, numbers))
        if not 0 < len(cell.spellings) <= _MOST_IN_A_PATTERN:
            return level
        return self.op("Where", self.op("Less", level, 0.5), self._in_any_case(cell, text), level)

    def _in_any_case(self, cell: Cell, text: str) -> str:
        """As `_level`, with a pattern for each binary digit. The operator that lowers a string
        needs a locale, which many machines lack."""
        digits = []
        for bit in range(len(cell.levels).bit_length()):
            if having := [re.escape(s) for s, k in cell.spellings.items() if (k + 1) >> bit & 1]:
                pattern = rf"(?i)\s*({'|'.join(having)})\s*"
                matches = self._double(self.op("RegexFullMatch", text, pattern=pattern))
                digits.append(self.op("Mul", matches, 2.0**bit))
        return self.op("Sum", *digits)

    def _matching(self, text: str, pattern: str, stand_in: str) -> tuple[str, str]:
        """The text, or the `stand_in` where it is not of the `pattern`; and 1 there."""
        matches = self.op("RegexFullMatch", text, pattern=pattern)
        return self.op("Where", matches, text, self._text(stand_in)), self._double(
            self.op("Not", matches)
        )

    def _split(self, text: str, mark: str, filler: str, parts: int) -> str:
        """The first `parts`, of which the `filler` supplies any that are lacking."""
        padded = self.op("StringConcat", text, self._text((mark + filler) * (parts - 1)))
        return self._places(
            self._flat(self.op("StringSplit", padded, delimiter=mark)), range(parts)
        )

    def _seconds(self, clock: str) -> str:
        parts = self._double(self._split(clock, ":", "0", 3))
        return self.op("MatMul", parts, self.constant([[3600], [60], [1]]))

    def _date(self, cell: Cell, text: str) -> str:
        ordered = r"|\d\d?[-/.]\d\d?[-/.]\d{4}" * bool(cell.order)
        text, is_gap = self._matching(
            text, rf"(\d{{4}}-\d\d?-\d\d?{ordered})([T ]{_CLOCK}({_ZONE})?)?", "1970-1-1"
        )
        for mark, parts, joint in (("T", 2, " "), ("/", 3, "-"), (".", 3, "-")):
            # No standard operator replaces a letter, so the text is split there and joined again.
            pieces = self._split(text, mark, "", parts)
            joined = self._places(pieces, [0])
            for j in range(1, parts):
                joined = self.op(
                    "StringConcat",
                    self.op("StringConcat", joined, self._text(joint)),
                    self._places(pieces, [j]),
                )
            has_mark = self.op("RegexFullMatch", text, pattern=rf"[^ :]*[{mark}].*")
            text = self.op("Where", has_mark, joined, text)
        halves = self._split(text, " ", "0", 2)
        day = self._double(self._split(self._places(halves, [0]), "-", "1", 3))
        if cell.order:
            turned = self._places(day, [2, 1, 0] if cell.order == "dmy" else [2, 0, 1])
            day = self.op("Where", self.op("Less", self._places(day, [0]), 32.0), turned, day)
        clock = self._places(halves, [1])
        for mark in "Z+-":  # the clock is taken as it is written
            clock = self._split(clock, mark, "", 1)
        return self.op("Concat", day, self._seconds(clock), is_gap, axis=1)

    def _cell(self, cell: Cell) -> str:
        name, is_number = cell.column, cell.reading == "number" and not cell.levels
        self.inputs[name] = helper.make_tensor_value_info(
            name, _DOUBLE if is_number else _STRING, ["rows", 1]
        )
        if is_number:
            is_finite = self.op("Less", self.op("Abs", name), np.inf)
            parts = self.op("Where", is_finite, name, 0.0), self._double(self.op("Not", is_finite))
        elif cell.reading == "level":
            level = self._level(cell, name)
            return self.op(
                "Where",
                self.op("Less", level, 0.5),
                float(len(cell.levels)),
                self.op("Sub", level, 1.0),
            )
        elif cell.reading == "text":
            return self._double(self.op("Equal", name, self._text("")))
        elif cell.reading == "date":
            return self._date(cell, name)
        elif cell.reading == "time":
            clock, is_gap = self._matching(name, _CLOCK, "0")
            parts = self.op("Div", self._seconds(clock), 86_400.0), is_gap
        else:
            (number, is_other), word = self._matching(name, _NUMBER, "0"), self._level(cell, name)
            is_gap = self.op("Mul", is_other, self._double(self.op("Less", word, 0.5)))
            parts = self.op("Add", self._double(number), self.op("Mul", word, WORD)), is_gap
        return self.op("Concat", *parts, axis=1)

    def _count(self, x: str, borders: Numbers) -> str:
        """As whole numbers, by bisection."""
        steps = len(borders).bit_length()
        padded = np.r_[borders, np.full(2**steps - len(borders), np.inf)]
        found = self.constant([[0]], np.int64)
        for step in 2 ** np.arange(steps)[::-1]:
            is_below = self.op(
                "Less", self.op("Gather", self.constant(padded[step - 1 :]), found), x
            )
            found = self.op(
                "Where", is_below, self.op("Add", found, self.constant(step, np.int64)), found
            )
        return found

    def _interpolate(self, x: str, knots: Numbers, values: Numbers) -> str:
        x = self.op("Min", self.op("Max", x, float(knots[0])), float(knots[-1]))
        at, slopes = self._count(x, knots[1:-1]), np.diff(values) / np.diff(knots)
        start, low, slope = (
            self.op("Gather", self.constant(part), at) for part in (values, knots, slopes)
        )
        return self.op("Add", start, self.op("Mul", self.op("Sub", x, low), slope))

    def _cos(self, x: str) -> str:
        """ONNX Runtime has the sine of doubles, but not their cosine."""
        return self.op("Sin", self.op("Add", x, np.pi / 2))

    def _result(self, node: Node, operands: list[str]) -> str:
        match node:
            case Cell():
                return self._cell(node)
            case Constant():
                return self.constant(node.values[None])
            case Apply(function="select"):
                return self.op("Where", self.op("Greater", operands[0], 0.0), *operands[1:])
            case Apply(function="less"):
                return self._double(self.op("Less", *operands))
            case Apply(function="square"):
                return self.op("Mul", *operands, *operands)
            case Apply(function="cos"):
                return self._cos(operands[0])
            case Apply(function="add"):
                return reduce(lambda a, b: self.op("Add", a, b), operands)
            case Apply():
                return self.op(_OPERATORS[node.function], *operands)
            case Interpolate():
                return self._interpolate(operands[0], node.knots, node.values)
            case Count():
                return self._double(self._count(operands[0], node.borders))
            case LookUp():
                index = self.op("Cast", operands[0], to=_INDEX)
                return self._flat(self.op("Gather", self.constant(node.table), index))
            case Dot():
                return self.op("MatMul", operands[0], self.constant(node.matrix))
            case Highest():
                return self.op("ReduceMax", operands[0], self.constant([1], np.int64))
            case Take():
                return self._take(node, operands)
        raise TypeError(f"There is no operation {type(node).__name__}.")

    def _take(self, node: Take, operands: list[str]) -> str:
        if self.is_row.intersection(node.operands):
            operands = list(map(self.per_row, node.operands))
        every = self.op("Concat", *operands, axis=1) if len(operands) > 1 else operands[0]
        is_whole = np.array_equal(node.places, np.arange(sum(x.width for x in node.operands)))
        return every if is_whole else self._places(every, node.places)

    def output(self, output: Output, name: str) -> ValueInfoProto:
        found, kind = self.per_row(output.node), _DOUBLE
        if output.unless:
            found = self.op(
                "Where", self.op("Greater", self.values[output.unless], 0.0), np.nan, found
            )
        if output.labels or output.is_whole:
            found, kind = self.op("Cast", found, to=_INDEX), _INDEX
        if output.labels:
            found, kind = self.op("Gather", self.constant(output.labels, object), found), _STRING
        self.nodes.append(helper.make_node("Identity", [found], [name]))
        return helper.make_tensor_value_info(name, kind, ["rows", 1])


def graph_of(program: Program) -> bytes:
    check_plain(program, "ONNX")
    graph = _Graph(program)
    names = unique_names([*graph.inputs, *(output.name for output in program.outputs)])
    outputs = list(map(graph.output, program.outputs, names[len(graph.inputs) :]))
    model = helper.make_model(
        helper.make_graph(
            graph.nodes, "protolearn", [*graph.inputs.values()], outputs, graph.constants
        ),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="protolearn",
        producer_version=VERSION,
    )
    return model.SerializeToString()
