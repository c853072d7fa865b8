"""The span that goes with each row's target: an exposure, or a follow-up time."""

from dataclasses import dataclass

from ..engine import Array
from ..runtime.errors import InputError
from .dates import Date
from .feature import Feature
from .kinds import feature_of
from .table import Table


@dataclass(frozen=True)
class Span:
    """A column of numbers or durations; or the days from the date `start` to the date `end`."""

    end: Feature
    start: Feature | None = None

    @classmethod
    def of(cls, table: Table, end: str, start: str | None = None) -> "Span":
        features = [feature_of(table, table[name]) for name in (end, start) if name]
        for feature in features:
            if not feature.is_ordered or (feature.kind == Date.kind and not start):
                raise InputError(
                    f'"{feature.name}" holds no spans of time. Name a column of numbers, or a '
                    'start and an end date, as in "entered,left".'
                )
        return cls(*features)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in (self.start, self.end) if feature]

    @property
    def name(self) -> str:
        return f"days from {self.start.name} to {self.end.name}" if self.start else self.end.name

    def read(self, table: Table) -> Array:
        spans = self.end.read(table, table[self.end.name]).cells
        if self.start:
            spans = spans - self.start.read(table, table[self.start.name]).cells
        if (is_negative := spans < 0).any():
            row = int(is_negative.argmax())
            raise InputError(
                f'"{self.name}" is {spans[row]:.6g} on {table.place(row)}, but a span of time '
                f"cannot be negative. Mend it, or pass --missing={spans[row]:.6g} if it means a "
                "gap."
            )
        return spans
