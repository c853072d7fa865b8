"""A predictor on the user's columns.

A `Predictor` knows only its scales and factors. Here it is joined to the way from coded rows to
those, and back from those to the columns.
"""

from collections.abc import Callable
from typing import NamedTuple

from ...columns.coded import Columns
from ...columns.kinds.shared.derivations import Difference, Filter, Step
from ...engine import Array
from ...engine.chunks.rows import Mapped, Rows
from ..inputs.derived import Inputs
from .predictor import Predictor
from .terms import Design


class CodedPredictor(NamedTuple):
    """The `predictor` reads the `inputs` that are derived from coded rows of these `columns`."""

    predictor: Predictor
    inputs: Inputs
    columns: Columns

    def design(self, X: Array) -> Design:
        """Coded rows, as the predictor sees them."""
        return self.predictor.scales.design(self.inputs(X, len(self.columns)))

    def map(self, rows: Rows, function: Callable[[Design], Mapped]) -> Mapped:
        """Join what `function` gives for the design of each chunk of coded `rows`."""
        n_inputs = rows.n_features + len(self.inputs.owners)
        width = 3 * self.predictor.n_sums + 2 * n_inputs
        return rows.map(lambda X: function(self.design(X)), width=width, work=width)

    def outputs(self, rows: Rows) -> Array:
        """`Predictor.outputs` for any number of coded rows."""
        return self.map(rows, self.predictor.outputs)

    @property
    def owners(self) -> Array:
        """The column of each scale and factor."""
        return self.inputs.columns_of(len(self.columns))[self.predictor.scales.grid.sources]

    @property
    def steps(self) -> list[Step | None]:
        """The step that derives each scale and factor; None for a column's own cell."""
        by_input = self.inputs.steps_by_input(self.columns.width)
        return [by_input.get(source) for source in self.predictor.scales.grid.sources.tolist()]

    @property
    def used_columns(self) -> list[str]:
        """The `owners`, and the other columns that their steps read."""
        sources = self.predictor.scales.grid.sources
        used = set(self.owners.tolist())
        for step, start in zip(self.inputs.steps, self.inputs.starts):
            if isinstance(step, Difference) and start in sources:
                used.add(step.other)
            if isinstance(step, Filter) and used & set(step.cells.tolist()):
                used |= set(step.cells.tolist())
        return [self.columns.names[j] for j in sorted(used)]
