"""Some rows of a file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import Field, dataclass, field, replace
from typing import Any, ClassVar, Protocol, TypeVar

from ..engine import Array
from .raw_column import RawColumn


@dataclass(frozen=True)
class RawTable:
    """Columns, the place of each row in its file, and `notes` on what was skipped."""

    columns: list[RawColumn]
    lines: Array
    notes: list[str]
    headed: bool
    unit: str  # what `lines` count
    weights: Array | None = None  # of the rows, where the file gives any
    weighted_by: str | None = None  # the column of weights, where the file names one
    headers: dict[str, str] = field(default_factory=dict)  # as typed, by the tidied name
    sample: str | None = None  # the column of each row's sample, where the source tells it

    def __len__(self) -> int:
        return len(self.lines)


class _Noted(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def notes(self) -> list[str]: ...


_Block = TypeVar("_Block", bound=_Noted)


def starting_with(blocks: Iterable[RawTable], notes: list[str]) -> Iterator[RawTable]:
    """The first of the `blocks` gets these `notes` before its own."""
    for block in blocks:
        yield replace(block, notes=notes + block.notes)
        notes = []


def ending_with(blocks: Iterable[_Block], notes: Callable[[], list[str]]) -> Iterator[_Block]:
    """The last of the `blocks` gets `notes` that are known only when all have been read."""
    last = None
    for block in blocks:
        if last is not None:
            yield last
        last = block
    if last is not None:
        yield replace(last, notes=[*last.notes, *notes()])
