"""Results with a row for each of the user's rows, and a column for each of the user's columns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..columns.frames import Frame, frame_of
from ..engine import Array
from ..io.names import unique_names


class Named(NamedTuple):
    """The names of the user's columns, and the library of the frame that they came in."""

    columns: Sequence[str]
    library: str | None

    def frame(self, first: Mapping[str, Array], values: Array) -> Frame:
        """The columns `first`, and then `values` under the user's names."""
        leading = unique_names([*self.columns, *first])[len(self.columns) :]
        cells = dict(zip(leading, first.values())) | dict(zip(self.columns, values.T))
        return frame_of(cells, self.library)
