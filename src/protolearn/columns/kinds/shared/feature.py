"""What every kind of column offers.

A `Feature` reads a column's cells and writes them out again. It has four parts, each with one job:
its `Expansion`, `Summary`, `Lowering` and `Checks`. The classes here are those of a plain scale,
and a kind's own file overrides what differs.

A column has two numeric forms. *Coded*, it is one cell, or for a bag of words a few. *Expanded*,
it is the numbers that a plain distance can take, such as a 0/1 column for each level. NaN is a gap
in both. Methods take the coded cells of one column as (rows,), or as (rows, `width`) for a bag.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import polars as pl

from ....engine import Array
from ....program.formulas import Value, look_up
from ....program.operations import Node, node_of
from ...cells.column import Column
from ...detect.recognition import ColumnKind, TextCells
from .aspects import Aspect, of_scale
from .derivations import Derived
from .distribution import Distribution


class TableView(Protocol):
    """What a kind may ask of a `Table`. A table asks the kinds what its columns are, so they
    cannot import it."""

    @property
    def columns(self) -> list[Column]: ...

    @property
    def kinds(self) -> dict[str, ColumnKind]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, name: str) -> Column: ...

    def get(self, name: str) -> Column | None: ...

    def numbers(self, column: Column) -> Array: ...

    def words_in(self, column: Column) -> pl.Series: ...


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

    @classmethod
    def recognises(cls, cells: TextCells) -> bool:
        """Whether a column of text is of this kind by its spelling. One that no kind recognises
        is judged by how many values it has, in `recognition.py`."""
        return False

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Feature":
        """As learned from a column of the training table."""
        raise NotImplementedError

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

    def read(self, table: TableView, column: Column) -> Read:
        raise NotImplementedError

    def decoded(self, cells: Array) -> Array:
        """The values as a user's frame would hold them."""
        return cells

    def as_fine_as_seen(self, cells: Array) -> Array:
        """Guessed `cells`, rounded to what this kind of column can hold."""
        return cells

    def shown(self, cell: Array | float) -> str:
        """One row's value, which is no gap, as a user would write it."""
        return f"{cell:.10g}"

    def written(self, cell: Array | float) -> str:
        """As `shown`, but in full, so that it is read as the same value again."""
        return self.shown(cell)

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        """What a default model is to learn from, besides the cell of this, the column `at`."""
        return iter(())

    def anonymous(self, cells: Array, units: Array | None) -> tuple["Feature", Array]:
        """The column, knowing nothing that fewer than five rows or `units` have; and its `cells`
        as that column reads them."""
        return self, cells

    @property
    def expansion(self) -> "Expansion":
        return Expansion(self)

    @property
    def summary(self) -> "Summary":
        return Summary(self)

    @property
    def lowering(self) -> "Lowering":
        return Lowering(self)

    @property
    def checks(self) -> "Checks":
        return Checks(self)


@dataclass(frozen=True)
class Expansion:
    """Between a column's coded cells and the numbers that a plain distance can take."""

    feature: Feature

    @property
    def names(self) -> list[str]:
        """Of the expanded columns."""
        return [self.feature.name]

    @property
    def share_names(self) -> list[str]:
        """What each of `shares` is the share of."""
        return []

    @property
    def is_identity(self) -> bool:
        """Whether `expand` does no more than hold the cell within its `limits`."""
        return True

    @property
    def limits(self) -> tuple[float, float]:
        """Beyond these, `expand` holds a cell at the edge."""
        return -np.inf, np.inf

    def expand(self, cells: Array) -> Array:
        """(rows, `names`)."""
        return cells[:, None]

    def contract(self, expanded: Array) -> Array:
        """The inverse of `expand`; of a mixture, the likeliest case."""
        return expanded[:, 0]

    def shares(self, expanded: Array) -> Array:
        """The share of each of `share_names`, from the column's own expanded columns."""
        return expanded[..., :0]

    def lowered(self, cell: Value) -> list[Value]:
        """`expand`, as parts of a program."""
        return [cell]


@dataclass(frozen=True)
class Summary:
    """What a person is told of many rows' values in a column."""

    feature: Feature

    def readable(self, expanded: Array) -> float | str:
        """One expanded row, which may be a mixture of many, for a table that a person reads."""
        return float(expanded[0])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        """The typical case of some rows among `everyone`: coded, and expanded."""
        case = np.array([weighted_median(cells, weight)])
        return case, self.feature.expansion.expand(case)[0]

    def usual(self, cells: Array, everyone: Array) -> str | None:
        """In words, what some rows among `everyone` usually have."""
        return None

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        """How this, the column `at` of the coded rows `X`, is varied to show its effect."""
        cells = X[~np.isnan(X[:, at]), at]
        if self.feature.is_ordered and len(cells):
            yield of_scale(at, cells, self.feature.shown)


@dataclass(frozen=True)
class Lowering:
    """How a program reads a column, and so how the page's form and every export do."""

    feature: Feature

    def cell(self) -> Value:
        """`Feature.read` as part of a program: the first coded cell. By default it is a gap."""
        return Value(node_of(0), node_of(1))

    @property
    def has_words(self) -> bool:
        """Whether words may stand among its numbers."""
        return False

    def has_value(self, spelling: str) -> bool:
        """Whether a usual `spelling` of a gap, in lower case, was a value of its own in training,
        as "NA" may be among regions. A category need not say so, as its levels are tried first."""
        return False

    def token_sum(self, cell: Value, table: Array, is_scaled: bool) -> Node:
        """The sum of the rows of `table` for its tokens; a level is a single token."""
        with_row_for_gaps = np.vstack([table, 0 * table[0]])
        return look_up(cell.otherwise(len(table)), with_row_for_gaps)

    def typed(self, cell: Array | float) -> dict[str, str | float]:
        """One row's value, which is no gap, as a program's cells take it: by column."""
        return {self.feature.name: self.feature.written(cell)}

    def form_field(self) -> dict[str, object]:
        """What a page needs for the column's field, besides its name."""
        return {}


@dataclass(frozen=True)
class Checks:
    """Whether the cells of a new table are like those of training."""

    feature: Feature

    @property
    def can_shift(self) -> bool:
        """Whether it is worth a remark that the new values are spread otherwise."""
        return not self.feature.may_be_new

    def trouble(self, column: Column, cells: Array, is_leading: bool) -> str | None:
        """Why the `cells` of a new table cannot be what the model was trained on, if so."""
        return None

    def far_notes(self, cells: Array) -> dict[int, str]:
        """Words for each cell that is far outside the training range, by row."""
        return {}


@dataclass(frozen=True)
class Unused(Feature):
    """A column of a frame from which nothing is learned, such as an identifier."""

    kind: ClassVar = "unused"
    is_read: ClassVar = False

    def read(self, table: TableView, column: Column) -> Read:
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
