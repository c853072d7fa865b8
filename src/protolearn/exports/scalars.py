"""A program as single numbers, for languages that have no vectors: SQL and a spreadsheet."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..program.operations import (
    Apply,
    Cell,
    Constant,
    Count,
    Dot,
    Highest,
    Interpolate,
    LookUp,
    Node,
    Program,
    Take,
)
from ..program.readers import Reader

_MOST_TERMS = 40  # of one sum, since databases limit the depth of an expression
# What works a function out at once, where all its operands are constants.
_FOLDED: dict[str, Callable[..., float]] = {
    "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv,
    "minimum": min, "maximum": max, "less": operator.lt, "abs": abs, "square": lambda x: x * x,
    "sqrt": math.sqrt, "exp": math.exp, "log": math.log, "floor": math.floor, "cos": math.cos,
}  # fmt: skip


@dataclass(eq=False)
class Scalar:
    """One `place` of a node's result. `operation` is a function, or the node's class."""

    operation: str
    operands: tuple["Term", ...]
    node: Node
    place: int = 0
    label: str = ""


Term = Scalar | float


class Scalars:
    """Those that a program's outputs need, each after its operands."""

    def __init__(self, program: Program) -> None:
        self._made: dict[tuple[object, ...], Scalar] = {}
        self.of: dict[Node, list[Term]] = {}
        for node in program.nodes:
            self.of[node] = self._split(node, [self.of[operand] for operand in node.operands])
            for place, term in enumerate(self.of[node]):
                if node.label and isinstance(term, Scalar) and not term.label:
                    term.label = f"{node.label} {place}" if node.width > 1 else node.label
        self.uses = Counter(self.of[node][0] for node in program.ends)
        for scalar in reversed(self._made.values()):
            if self.uses[scalar]:
                self.uses.update(scalar.operands)
        self.needed = [scalar for scalar in self._made.values() if self.uses[scalar]]

    def _scalar(self, operation: str, terms: Sequence[Term], node: Node, place: int = 0) -> Scalar:
        """One for all that are alike. A function rests on its `terms` alone, and any other
        operation on its node's tables too."""
        is_function = operation.islower()
        source = None if is_function else (node, place)
        key = operation, *terms, source
        return self._made.setdefault(key, Scalar(operation, tuple(terms), node, place))

    def _sum(self, terms: Sequence[Term], node: Node) -> Term:
        constant = sum(term for term in terms if isinstance(term, float))
        terms = [term for term in terms if isinstance(term, Scalar)]
        if constant:
            terms = [*terms, constant]
        if len(terms) > _MOST_TERMS:
            starts = range(0, len(terms), _MOST_TERMS)
            return self._sum([self._sum(terms[j : j + _MOST_TERMS], node) for j in starts], node)
        if len(terms) > 1:
            return self._scalar("add", terms, node)
        return terms[0] if terms else 0.0

    def _applied(self, function: str, terms: Sequence[Term], node: Node) -> Term:
        first, last = terms[0], terms[-1]
        if function == "add":
            return self._sum(terms, node)
        if function == "select" and isinstance(first, float):
            return terms[1] if first else last
        if all(isinstance(term, float) for term in terms):
            return float(_FOLDED[function](*terms))
        if function == "multiply" and 0.0 in terms:
            return 0.0
        if function == "multiply" and 1.0 in terms:
            return last if first == 1.0 else first
        if (function, last) in (("subtract", 0.0), ("divide", 1.0)):
            return first
        return self._scalar(function, terms, node)

    def _highest(self, terms: Sequence[Term], node: Node) -> Term:
        if len(terms) == 1:
            return terms[0]
        halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
        return self._applied("maximum", [self._highest(half, node) for half in halves], node)

    def _weighted_sum(self, weights: Sequence[float], terms: Sequence[Term], node: Node) -> Term:
        products = [self._applied("multiply", pair, node) for pair in zip(weights, terms)]
        return self._sum(products, node)

    def _looked_up(self, index: Term, node: LookUp, place: int) -> Term:
        column = node.table[:, place]
        if isinstance(index, float):
            return float(column[int(index)])
        if not np.ptp(column):
            return float(column[0])
        return self._scalar("LookUp", [index], node, place)

    def _split(self, node: Node, operands: list[list[Term]]) -> list[Term]:
        """A term for each place of the node's result."""
        places = range(node.width)
        match node:
            case Constant():
                return list(node.values.tolist())
            case Take():
                every = [term for terms in operands for term in terms]
                return [every[place] for place in node.places]
            case Apply():  # an operand of width 1 stands for all places
                each = ([terms[j % len(terms)] for terms in operands] for j in places)
                return [self._applied(node.function, terms, node) for terms in each]
            case Dot():
                columns = node.matrix.T.tolist()
                return [self._weighted_sum(weights, operands[0], node) for weights in columns]
            case Highest():
                return [self._highest(operands[0], node)]
            case LookUp():
                return [self._looked_up(operands[0][0], node, place) for place in places]
            case Cell():
                return operands[0]
            case Reader():
                return [self._scalar("Reader", (), node, place) for place in places]
            case Interpolate() | Count():
                return [self._scalar(type(node).__name__, [x], node) for x in operands[0]]
        raise TypeError(f"A {type(node).__name__} is no single number.")
