"""What a user can say about a file, and how large a table may be."""

from collections.abc import Sequence
from dataclasses import dataclass

MOST_COLUMNS = 200_000
MOST_CLASSES = 1000
MOST_EXPANDED_BYTES = 4 * 2**30  # of a workbook, which must fit in memory
MOST_LINE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Options:
    """Each is worked out from the file unless given."""

    separator: str | None = None
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy", for dates such as 03/04/2021
    encoding: str | None = None
    header: bool | None = None
    missing: Sequence[str] = ()  # spellings of an empty cell, besides the usual ones
    sheet: str | None = None  # or the variable in a MATLAB or NumPy archive
    transpose: bool = False
    category: Sequence[str] = ()  # columns that are categories, whatever they look like
    number: Sequence[str] = ()  # columns that are numbers; a word in them is a gap
    as_text: Sequence[str] = ()  # columns to keep as typed, even if they look like numbers
    expected: Sequence[str] = ()  # names by which to recognise the header

    def for_samples(self) -> "Options":
        """For a table of samples, whose cells are spelled as the data's, in a layout of its own."""
        return Options(
            decimal=self.decimal,
            dates=self.dates,
            encoding=self.encoding,
            header=True,
            missing=self.missing,
        )
