"""The scalars of a program as formulas in text: what SQL and a spreadsheet have in common."""

from ..program.operations import Count, Interpolate, LookUp, Node, Program
from ..program.readers import Reader
from .scalars import Scalar, Scalars, Term

_LONGEST = 2500  # letters; a longer formula gets a name, as a spreadsheet's cell takes 8,192


class Formulas:
    """Writes scalars as text. One that is used twice, is long or has a label is computed once, as
    a step with a name."""

    templates: dict[str, str]  # for "if", and for each function but "less" and "select"
    repeating: tuple[str, ...]  # the operations that write an operand more than once

    def __init__(self, program: Program) -> None:
        self.scalars = Scalars(program)
        self.texts: dict[Scalar, str] = {}
        self._conditions: dict[str, str] = {}
        uses = self.scalars.uses.copy()
        for scalar in self.scalars.needed:
            if scalar.operation in self.repeating:
                uses.update(scalar.operands)
        for scalar in self.scalars.needed:
            text = self._formula(scalar, list(map(self.text_of, scalar.operands)))
            is_step = uses[scalar] > 1 or scalar.label or len(text) > _LONGEST
            self.texts[scalar] = self.step(scalar, text) if is_step else text

    def call(self, function: str, *operands: object) -> str:
        return self.templates[function].format(*operands)

    def flag(self, condition: str) -> str:
        """1 or 0. A choice by this flag is made by the condition itself."""
        text = self.call("if", condition, self.number(1.0), self.number(0.0))
        self._conditions[text] = condition
        return text

    def text_of(self, term: Term) -> str:
        return self.number(term) if isinstance(term, float) else self.texts[term]

    def result_of(self, node: Node) -> str:
        return self.text_of(self.scalars.of[node][0])

    def _formula(self, scalar: Scalar, operands: list[str]) -> str:
        node = scalar.node
        operation = scalar.operation
        if operation == "add":
            return f"({' + '.join(operands)})"
        if operation == "less":
            return self.flag(" < ".join(operands))
        if operation == "select":
            condition = self._conditions.get(operands[0], f"{operands[0]} > 0")
            return self.call("if", condition, *operands[1:])
        if operation in self.templates:
            return self.call(operation, *operands)
        if isinstance(node, Reader):
            return self.read(node, scalar.place)
        if isinstance(node, LookUp):
            return self.look_up(operands[0], node.table[:, scalar.place].tolist())
        if isinstance(node, Count):
            return self.count(operands[0], node.borders.tolist())
        assert isinstance(node, Interpolate)
        return self.interpolate(operands[0], node.knots.tolist(), node.values.tolist())

    def number(self, value: float) -> str:
        raise NotImplementedError

    def named(self, label: str, formula: str) -> str:
        """Note a step, and give the text that refers to it."""
        raise NotImplementedError

    def step(self, scalar: Scalar, formula: str) -> str:
        return self.named(scalar.label, formula)

    def read(self, reader: Reader, place: int) -> str:
        """One `place` of what the `reader` gives."""
        raise NotImplementedError

    def look_up(self, index: str, values: list[float]) -> str:
        """The one of the `values` at an `index` from 0."""
        raise NotImplementedError

    def count(self, x: str, borders: list[float]) -> str:
        """How many of the ascending `borders` lie below `x`."""
        raise NotImplementedError

    def interpolate(self, x: str, knots: list[float], values: list[float]) -> str:
        raise NotImplementedError
