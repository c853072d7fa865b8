"""The operations. Each gives a short vector of numbers for a row.

No operation knows of gaps: a cell says beside its value whether it is empty, and the program goes
on from that. So beside the `readers`, an interpreter needs nothing but finite arithmetic.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers: TypeAlias = NDArray[np.float64]
Operand: TypeAlias = "Node | ArrayLike"
Function: TypeAlias = Literal[
    "add", "subtract", "multiply", "divide", "minimum", "maximum", "less", "select",
    "abs", "square", "sqrt", "exp", "log", "floor", "cos",
]  # fmt: skip

WORD = 2.0**100  # beyond any measurement, and exact in single precision

Reading: TypeAlias = Literal["number", "level", "date", "time", "duration", "text"]


@dataclass(frozen=True, eq=False)
class Node:
    """One operation on the results of its `operands`. One of width 1 stands for all places."""

    operands: tuple["Node", ...] = field(default=(), kw_only=True)
    label: str = field(default="", kw_only=True)  # what a reader of an export would call it

    __array_ufunc__ = None  # so that NumPy leaves `array * node` to the node

    @cached_property
    def width(self) -> int:
        return max(operand.width for operand in self.operands)

    def named(self, label: str) -> Self:
        return replace(self, label=label)

    def __getitem__(self, places: int | slice | ArrayLike) -> "Node":
        taken = np.arange(self.width)[places]  # type: ignore[index]
        return Take(np.atleast_1d(taken), operands=(self,))

    def __matmul__(self, matrix: ArrayLike) -> "Node":
        return Dot(np.asarray(matrix, float).reshape(self.width, -1), operands=(self,))

    def __add__(self, other: Operand) -> "Node":
        return apply("add", self, other)

    def __sub__(self, other: Operand) -> "Node":
        return apply("subtract", self, other)

    def __rsub__(self, other: Operand) -> "Node":
        return apply("subtract", other, self)

    def __mul__(self, other: Operand) -> "Node":
        return apply("multiply", self, other)

    def __truediv__(self, other: Operand) -> "Node":
        return apply("divide", self, other)

    def __neg__(self) -> "Node":
        return self * -1.0

    __radd__ = __add__
    __rmul__ = __mul__


@dataclass(frozen=True, eq=False)
class Cell(Node):
    """A row's cell in one column: its number, and whether it is a gap.

    Dates, times and durations are in days. A text gives only whether it is a gap. A level gives
    only its index among the `levels`; any other value, or none, gets the index after the last.

    NumPy is given coded cells. An export takes the first operand, which reads the raw cell, and
    gives the row no answer where the second is not 0.
    """

    column: str
    reading: Reading
    levels: tuple[str, ...] = ()

    @cached_property
    def width(self) -> int:
        return 1 if self.reading in ("level", "text") else 2

    @property
    def is_unread(self) -> Node:
        return self.operands[1]


@dataclass(frozen=True, eq=False)
class Constant(Node):
    values: Numbers

    @cached_property
    def width(self) -> int:
        return len(self.values)


@dataclass(frozen=True, eq=False)
class Apply(Node):
    """A `function` of each place. "add" takes any number of operands, "less" gives 1 or 0, and
    "select" gives its second operand where the first is not 0, and else its third."""

    function: Function


@dataclass(frozen=True, eq=False)
class Interpolate(Node):
    """The line through the `values` at the ascending `knots`, which is level beyond the ends."""

    knots: Numbers
    values: Numbers


@dataclass(frozen=True, eq=False)
class Count(Node):
    """How many of the ascending `borders` lie below its operand."""

    borders: Numbers


@dataclass(frozen=True, eq=False)
class LookUp(Node):
    """The row of the `table` that its operand names."""

    table: Numbers

    @cached_property
    def width(self) -> int:
        return int(self.table.shape[1])


@dataclass(frozen=True, eq=False)
class Dot(Node):
    """Its operand times a `matrix`."""

    matrix: Numbers

    @cached_property
    def width(self) -> int:
        return int(self.matrix.shape[1])


@dataclass(frozen=True, eq=False)
class Take(Node):
    """Some `places` of its operands, which stand one after the other."""

    places: NDArray[np.intp]

    @cached_property
    def width(self) -> int:
        return len(self.places)


@dataclass(frozen=True, eq=False)
class Highest(Node):
    """The highest place of its operand."""

    @cached_property
    def width(self) -> int:
        return 1


@dataclass(frozen=True, eq=False)
class Native(Node):
    """An operation with loops, which only NumPy and JavaScript can run; `columns` need it."""

    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Words(Native):
    """The sum of the rows of `table` for the first `most` tokens of a text that the `vocabulary`
    has; if `is_scaled`, over the root of their count. `splitting` says what its tokens are."""

    splitting: dict[str, object]
    vocabulary: tuple[str, ...]
    most: int
    table: Numbers
    is_scaled: bool

    @cached_property
    def width(self) -> int:
        return int(self.table.shape[1])


@dataclass(frozen=True, eq=False)
class Bridge(Native):
    """A curve, with the places that its second operand marks taken from their neighbours."""


@dataclass(frozen=True, eq=False)
class Fill(Native):
    """Its first operand, with the places that the second marks as the likeliest given the others,
    for rows that lie about a `centre` along some `axes`."""

    centre: Numbers
    axes: Numbers


class Output(NamedTuple):
    """A column of the results: a number, or the index of one of some `labels`. It is empty where
    `unless` is not 0."""

    name: str
    node: Node
    labels: tuple[str, ...] = ()
    unless: Node | None = None
    is_whole: bool = False


@dataclass(frozen=True)
class Program:
    """The `outputs`, with all that leads to them."""

    outputs: Sequence[Output]

    @property
    def ends(self) -> list[Node]:
        return [node for output in self.outputs for node in (output.node, output.unless) if node]

    @cached_property
    def nodes(self) -> list[Node]:
        """Each after its operands."""
        return in_order(self.ends)

    @property
    def cells(self) -> list[Cell]:
        return [node for node in self.nodes if isinstance(node, Cell)]

    def changed(self, change: Callable[[Node], Node]) -> "Program":
        """After a `change` to each of its nodes."""
        new = dict(zip(self.ends, rebuilt(self.ends, change)))
        outputs = []
        for output in self.outputs:
            unless = new[output.unless] if output.unless else None
            outputs.append(output._replace(node=new[output.node], unless=unless))
        return Program(outputs)

    def withholding(self) -> "Program":
        """With all its outputs empty for a row that has an unread cell."""
        unread = apply("add", 0.0, *(cell.is_unread for cell in self.cells)).named("unread cells")
        outputs = []
        for output in self.outputs:
            unless = unread + output.unless if output.unless else unread
            outputs.append(output._replace(unless=unless))
        return Program(outputs)


def in_order(ends: Sequence[Node], within_cells: bool = True) -> list[Node]:
    """The nodes that lead to the `ends`, each after its operands."""
    ordered: dict[Node, None] = {}
    waiting = list(reversed(ends))
    while waiting:
        is_leaf = isinstance(waiting[-1], Cell) and not within_cells
        operands = () if is_leaf else waiting[-1].operands
        if lacking := [node for node in operands if node not in ordered]:
            waiting += lacking[::-1]
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def rebuilt(ends: Sequence[Node], change: Callable[[Node], Node]) -> list[Node]:
    """The `ends`, after a `change` to each node that leads to them."""
    new: dict[Node, Node] = {}
    for node in in_order(ends):
        operands = tuple(new[operand] for operand in node.operands)
        new[node] = change(replace(node, operands=operands))
    return [new[end] for end in ends]


def cell_of(column: str, reading: Reading, parts: Iterable[Operand], is_unread: Operand) -> Cell:
    """A cell that an export reads as these `parts`."""
    return Cell(column, reading, operands=(joined(parts), node_of(is_unread)))


def node_of(operand: Operand) -> Node:
    return operand if isinstance(operand, Node) else Constant(np.ravel(operand).astype(float))


def apply(function: Function, *operands: Operand) -> Node:
    return Apply(function, operands=tuple(map(node_of, operands)))


def joined(parts: Iterable[Operand]) -> Node:
    nodes = tuple(map(node_of, parts))
    return Take(np.arange(sum(node.width for node in nodes)), operands=nodes)
