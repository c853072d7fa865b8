"""What a user can say about a file, and how large a table may be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..runtime.errors import InputError

MOST_COLUMNS = 200_000  # each costs an object and some calls in Python, however few the rows are
MOST_CLASSES = 1000  # each needs prototypes of its own; a target with more is likely a mistake
MOST_EXPANDED_BYTES = 4 * 2**30  # of a workbook, which must fit in memory
MOST_LINE_BYTES = 64 * 2**20  # so that a file without line ends cannot fill the memory
BLOCK_CELLS = 2**22  # of a binary file that are read at a time, which are 32 MiB as doubles
_DWARFED = 4  # a sheet that another has this many times the cells of is taken for a cover page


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

    def chosen_part(self, sizes: Mapping[str, int], what: str) -> str:
        """The sheet or matrix that `sheet` gives by name or number; by default the first that is
        not dwarfed by another."""
        for number, (name, size) in enumerate(sizes.items(), 1):
            if self.sheet:
                is_chosen = self.sheet.casefold() in (name.casefold(), str(number))
            else:
                is_chosen = _DWARFED * size > max(sizes.values())
            if is_chosen:
                return name
        names = ", ".join(sizes) or "none"
        raise InputError(f"There is no {what} {self.sheet or 'with data'}; there are: {names}.")
