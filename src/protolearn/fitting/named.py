"""Results with a row for each of the user's rows, and a column for each of the user's columns."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..columns.frames.coding import Frame, frame_of, index_of
from ..engine import Array
from ..io.column_names import unique_names
from ..io.frames import library_of

if TYPE_CHECKING:
    import pandas


class Named(NamedTuple):
    """The names of the user's columns, and the library and any index of their frame."""

    columns: Sequence[str]
    library: str | None
    row_index: "pandas.Index | None" = None

    @classmethod
    def of(cls, columns: Sequence[str], X: object) -> "Named":
        return cls(columns, library_of(X), index_of(X))

    def frame(self, first: Mapping[str, Array], values: Array) -> Frame:
        """The columns `first`, and then `values` under the user's names."""
        leading = unique_names([*self.columns, *first])[len(self.columns) :]
        cells = dict(zip(leading, first.values())) | dict(zip(self.columns, values.T))
        return frame_of(cells, self.library, self.row_index)
