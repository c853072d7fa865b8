"""What every kind of column offers. Each kind has a file of its own beside this one.

A column has two numeric forms. *Coded*, it is one cell, or for a bag of words a few. *Expanded*,
it is the numbers that a plain distance can take, such as a 0/1 column for each level. NaN is a gap
in both. Methods take the coded cells of one column as (rows,), or as (rows, `width`) for a bag.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from ...engine import Array
from ...program.formulas import Value, look_up
from ...program.operations import Node, node_of
from ..cells.column import Column
from ..table import Table
from .aspects import Aspect, of_scale
from .derivations import Derived
from .distribution import Distribution


class Read(NamedTuple):
    """A column's coded cells; and the values that training had not, with their counts."""

    cells: Array
    unseen: Mapping[str, int]


class Evidence(NamedTuple):
    """The training rows, from which a column works out its inputs."""

    features: Sequence["Feature"]
    cells_of: Callable[[int], Array]  # where the cells of a column are in a coded row
    X: Array  # coded
    working: Array  # (rows, outputs): the target, or each class's indicator, centred
    weight: Array
    folds: Array  # of each row, for what must be learned out of fold


@dataclass(frozen=True)
class Feature:
    """A column that a model knows. `seen` is what its training values were like, if known."""

    kind: ClassVar[str]
    is_typed: ClassVar[bool] = True  # whether a new file must keep its cells as typed
    is_ordered: ClassVar[bool] = False  # whether its cells lie on a scale
    has_cycles: ClassVar[bool] = False  # whether its `inputs` are parts of the calendar or the day
    is_read: ClassVar[bool] = True  # whether new rows need it
    may_be_new: ClassVar[bool] = False  # whether a gap, or no such column, means a new subject

    name: str
    seen: Distribution | None = field(default=None, kw_only=True, compare=False, repr=False)

    @property
    def levels(self) -> tuple[str, ...]:
        """The values of which its cell is an index; none if it is no category."""
        return ()

    @property
    def sources(self) -> tuple[str, ...]:
        """The table's columns that it is read from."""
        return (self.name,)

    @property
    def width(self) -> int:
        """Its coded cells."""
        return 1

    @property
    def names(self) -> list[str]:
        """The names of its expanded columns."""
        return [self.name]

    @property
    def is_usable(self) -> bool:
        """Whether it knows enough values to learn from."""
        return bool(self.names)

    @property
    def is_its_own_expansion(self) -> bool:
        return True

    @property
    def has_words(self) -> bool:
        """Whether words may stand among its numbers."""
        return False

    @property
    def limits(self) -> tuple[float, float]:
        """Beyond these, `expand` holds a cell at the edge."""
        return -np.inf, np.inf

    @property
    def share_names(self) -> list[str]:
        """What each of `shares` is the share of."""
        return []

    def read(self, table: Table, column: Column) -> Read:
        raise NotImplementedError

    def as_it_is(self, value: object) -> float | None:
        """The cell of a value that needs no reading, if it is one."""
        return None

    is_diluted = False

    def diluted(self) -> "Feature":
        """For a model that takes a row at any dilution."""
        return self

    def expand(self, cells: Array) -> Array:
        """(rows, `names`)."""
        return cells[:, None]

    def contract(self, expanded: Array) -> Array:
        """The inverse of `expand`; of a mixture, the likeliest case."""
        return expanded[:, 0]

    def shares(self, expanded: Array) -> Array:
        """The share of each of `share_names`, from the column's own expanded columns."""
        return expanded[..., :0]

    def decoded(self, cells: Array) -> Array:
        """The values as a user's frame would hold them."""
        return cells

    def as_fine_as_seen(self, cells: Array) -> Array:
        """Guessed `cells`, rounded to what this kind of column can hold."""
        return cells

    def shown(self, cell: Array | float) -> str:
        """One row's value, which is no gap, as a user would write it."""
        return f"{cell:.10g}"

    def readable(self, expanded: Array) -> float | str:
        """One expanded row, which may be a mixture of many, for a table that a person reads."""
        return float(expanded[0])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        """The typical case of some rows among `everyone`: coded, and expanded."""
        case = np.array([weighted_median(cells, weight)])
        return case, self.expand(case)[0]

    def usual(self, cells: Array, everyone: Array) -> str | None:
        """In words, what some rows among `everyone` usually have."""
        return None

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        """What a default model is to learn from, besides the cell of this, the column `at`."""
        return iter(())

    def aspects(self, at: int, X: Array, features: Sequence["Feature"]) -> Iterator[Aspect]:
        """How this, the column `at` of the coded rows `X`, is varied to show its effect."""
        cells = X[~np.isnan(X[:, at]), at]
        if self.is_ordered and len(cells):
            yield of_scale(at, cells, self.shown)

    def lowered(self) -> Value:
        """Its first coded cell, as part of a program."""
        return Value(node_of(0), node_of(1))

    def has_value(self, spelling: str) -> bool:
        """Whether a usual `spelling` of a gap, in lower case, was a value of its own in training,
        as "NA" may be among regions. A category need not say so, as its levels are tried first."""
        return False

    def token_sum(self, cell: Value, table: Array, is_scaled: bool) -> Node:
        """The sum of the rows of `table` for its tokens; a level is a single token."""
        return look_up(cell.otherwise(len(table)), np.vstack([table, 0 * table[0]]))

    def lowered_expansion(self, cell: Value) -> list[Value]:
        """`expand`, as parts of a program."""
        return [cell]

    def written(self, cell: Array | float) -> str:
        """As `shown`, but in full, so that it is read as the same value again."""
        return self.shown(cell)

    def typed(self, cell: Array | float) -> dict[str, str | float]:
        """One row's value, which is no gap, as a program's cells take it: by column."""
        return {self.name: self.written(cell)}

    def form_field(self) -> dict[str, object] | None:
        """What a page needs for the column's field; None if it cannot be typed."""
        return None

    def anonymous(self, cells: Array, units: Array | None) -> tuple["Feature", Array]:
        """The column, knowing nothing that fewer than five rows or `units` have; and its `cells`
        as that column reads them."""
        return self, cells

    def trouble(self, column: Column, cells: Array, is_leading: bool) -> str | None:
        """Why the `cells` of a new table cannot be what the model was trained on, if so."""
        return None

    def notes(self, cells: Array) -> dict[int, str]:
        """Words for each cell that is far outside the training range, by row."""
        return {}


@dataclass(frozen=True)
class Unused(Feature):
    """A column of a frame from which nothing is learned, such as an identifier."""

    kind: ClassVar = "unused"
    is_read: ClassVar = False

    def read(self, table: Table, column: Column) -> Read:
        return Read(np.full(len(column), np.nan), {})


@dataclass(frozen=True)
class Sequences(Feature):
    """Sequences of letters, such as DNA, which a kernel compares as they are."""

    kind: ClassVar = "sequence"


def weighted_median(values: Array, weight: Array) -> float:
    """Of the values that are no gap; the lower one, if two share the middle."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(order):
        return np.nan
    reached = weight[order].cumsum()
    return float(values[order[np.searchsorted(reached, reached[-1] / 2)]])
