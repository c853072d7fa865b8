"""The span that goes with each row's target: an exposure, or a follow-up time."""

from dataclasses import dataclass

from ..engine import Array
from ..runtime.errors import InputError
from .kinds.dates import Date
from .kinds.registry import feature_of
from .kinds.shared.feature import Feature
from .table import Table


@dataclass(frozen=True)
class Span:
    """A column of numbers or durations; or the days from the date `start` to the date `end`;
    or two numbers, between which a row is at risk."""

    end: Feature
    start: Feature | None = None

    @classmethod
    def of(cls, table: Table, end: str, start: str | None = None) -> "Span":
        features = [feature_of(table, table[name]) for name in (end, start) if name]
        is_between_dates = bool(start) and isinstance(features[0], Date)
        for feature in features:
            if not feature.is_ordered or isinstance(feature, Date) != is_between_dates:
                raise InputError(
                    f'"{feature.name}" holds no spans of time. Name a column of numbers, or a '
                    'start and an end, as in "entered,left".'
                )
        return cls(*features)

    def anonymous(self, table: Table, units: Array | None) -> "Span":
        def anonymous(feature: Feature) -> Feature:
            public, _ = feature.anonymous(_cells_of(feature, table), units)
            return public

        return Span(anonymous(self.end), anonymous(self.start) if self.start else None)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in (self.start, self.end) if feature]

    @property
    def name(self) -> str:
        if self.start and self.is_between_dates:
            return f"days from {self.start.name} to {self.end.name}"
        return self.end.name

    @property
    def is_between_dates(self) -> bool:
        return isinstance(self.end, Date)

    def entries(self, table: Table) -> Array | None:
        """When each row came to be at risk, if `start` is a number on the clock of `end`."""
        if self.start is None or self.is_between_dates:
            return None
        entries = _cells_of(self.start, table)
        is_wrong = self.read(table) < entries
        if is_wrong.any():
            raise InputError(
                f'"{self.end.name}" is before "{self.start.name}" on '
                f"{table.place(int(is_wrong.argmax()))}; mend that row."
            )
        return entries

    def lengths(self, table: Table) -> Array:
        """For how long each row was followed."""
        entries = self.entries(table)
        return self.read(table) - (0 if entries is None else entries)

    def read(self, table: Table) -> Array:
        spans = _cells_of(self.end, table)
        if self.start and self.is_between_dates:
            spans = spans - _cells_of(self.start, table)
        is_negative = spans < 0
        if is_negative.any():
            row = int(is_negative.argmax())
            raise InputError(
                f'"{self.name}" is {spans[row]:.6g} on {table.place(row)}, but a span of time '
                f"cannot be negative. Mend it, or pass --missing={spans[row]:.6g} if it means a "
                "gap."
            )
        return spans


def _cells_of(feature: Feature, table: Table) -> Array:
    return feature.read(table, table[feature.name]).cells
