"""What a model may store of its training rows.

All that an anonymous model stores rests on at least five rows, or subjects. So it takes its cases,
knots and limits from a *public* form of the rows, in which each value stands for so many. For any
other model, the rows are public as they are.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...columns.coded import Coded, Columns
from ...columns.kinds.shared.anonymity import aggregated
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.inputs import Tabular
from ...io.frames import library_of
from ...runtime.errors import InputError
from ...runtime.privacy import FEWEST_ROWS

_FEWEST_OF_A_LEVEL = 2  # the effect of a level that one row has would be that row's own target


@dataclass(frozen=True)
class Disclosure:
    """Gives the public form of whatever a fit may store."""

    is_anonymous: bool

    @property
    def fewest_of_a_level(self) -> int:
        """The rows or subjects that a level, or a gap, needs to have an effect of its own."""
        return FEWEST_ROWS if self.is_anonymous else _FEWEST_OF_A_LEVEL

    def recoded(self, X: Tabular, rows: Rows, columns: Columns) -> tuple[Rows, Columns]:
        """The `rows` that were read from `X`, under columns that know no rare value. A command's
        coded rows come so already."""
        if not self.is_anonymous:
            return rows, columns
        n_units = len(rows) if rows.groups is None else len(np.unique(rows.groups))
        if n_units < 2 * FEWEST_ROWS:
            raise InputError(f"An anonymous model needs {2 * FEWEST_ROWS} rows, or subjects.")
        if isinstance(X, Coded) or library_of(X) is None:
            return rows, columns
        if rows.is_lazy:
            raise InputError("An anonymous model needs its frame in memory, or the command.")
        table = Coded(rows.X, columns).anonymous(rows.groups)
        return replace(rows, X=table.array), table.columns

    def public_rows(self, rows: Rows, columns: Columns) -> Rows:
        """The coded rows from which cases and limits may be taken."""
        if not self.is_anonymous:
            return rows
        return replace(rows, X=Coded(rows.X, columns).aggregated(rows.groups).array)

    def public_inputs(self, rows: Rows, levels: Array) -> Array:
        """The inputs from which knots may be taken. `levels` has each one's count of them."""
        if not self.is_anonymous:
            return rows.X
        X = rows.X.astype(float)
        for j in np.flatnonzero(levels == 0):
            X[:, j] = aggregated(X[:, j], rows.groups)
        return X

    def public_targets(self, values: Array, subjects: Array | None = None) -> Array:
        """The targets from which the limits of the answers may be taken."""
        if self.is_anonymous and len(values) >= FEWEST_ROWS:
            return aggregated(values, subjects)
        return values
