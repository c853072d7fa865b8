"""A program's operations in batches, so that one operator does the same step for many columns.

The time for one row is nearly all in starting operators, so they should be few.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..program.operations import Apply, Cell, Constant, Interpolate, Node, Program, Take
from .onnx_readers import takes_doubles


@dataclass(eq=False)
class Batch:
    """The results of its `nodes`, one after the other: of any one node, or of some of width 1 that
    do the same. That of readers has one `part` of what each gives, such as whether it is a gap."""

    nodes: list[Node] = field(default_factory=list)
    part: int | None = None
    is_across_columns: bool = False

    @property
    def width(self) -> int:
        if self.part is None and len(self.nodes) == 1:
            return self.nodes[0].width
        return len(self.nodes)


class Place(NamedTuple):
    batch: Batch
    at: int


Term = Place | float


def batch_of(term: Term) -> Batch | None:
    """None for a constant."""
    return term.batch if isinstance(term, Place) else None


class Batches:
    """The `terms` of each node; and the batches `in_order`, each after those of its operands.

    The columns of doubles are read together. Nodes stay together for as long as they do the same to
    the same batches, so no operands need be joined for the sake of a batch.
    """

    def __init__(self, program: Program) -> None:
        self.terms: dict[Node, list[Term]] = {}
        self._batches: dict[object, Batch] = {}
        for node in program.nodes:
            self.terms[node] = self._terms_of(node)
        self.in_order = list(self._batches.values())

    def of(self, nodes: Sequence[Node]) -> list[Term]:
        return [term for node in nodes for term in self.terms[node]]

    def _terms_of(self, node: Node) -> list[Term]:
        operands = self.of(node.operands)
        match node:
            case Constant():
                return list(node.values.tolist())
            case Cell():
                return self.terms[node.operands[0]]
            case Take():
                return [operands[place] for place in node.places]
            case Apply() | Interpolate() if node.width == 1 and _are_across_columns(operands):
                step = node.function if isinstance(node, Apply) else Interpolate
                return [self._added(node, key=(step, *map(batch_of, operands)))]
        if takes_doubles(node):
            return [self._added(node, key=part, part=part) for part in range(node.width)]
        batch = Batch([node])
        self._batches[node] = batch
        return [Place(batch, at) for at in range(node.width)]

    def _added(self, node: Node, key: object, part: int | None = None) -> Place:
        batch = self._batches.setdefault(key, Batch(part=part, is_across_columns=True))
        batch.nodes.append(node)
        return Place(batch, len(batch.nodes) - 1)


def _are_across_columns(terms: Sequence[Term]) -> bool:
    batches = [term.batch for term in terms if isinstance(term, Place)]
    return bool(batches) and all(batch.is_across_columns for batch in batches)
