"""Which column plays which role in a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..tables import Table
from ..tables.roles import choose_target
from .sampling import ROWS_OF_A_LEVEL, Reading
from .source import Source
from .subjects import find_subjects
from .targets import Target


@dataclass(frozen=True)
class Cast:
    """The target, and the columns of subjects and of time; with the reasons for those chosen."""

    target: Target
    why_target: str
    group: str | None
    why_group: str | None
    time: str | None

    @property
    def roles(self) -> list[str | None]:
        return [self.target.name, self.group, self.time]

    def values(self, table: Table) -> Array:
        return self.target.read(table, table[self.target.name])

    def kept(self, reading: Reading) -> Array | None:
        """Of a sample: the random rows, and the witnesses of any class that those hardly have."""
        if reading.is_drawn is None or self.target.is_number:
            return reading.is_drawn
        rows, y = self.target.known(self.values(reading.table))
        drawn = np.bincount(y, reading.is_drawn[rows])
        kept = reading.is_drawn.copy()
        kept[rows[drawn[y] < ROWS_OF_A_LEVEL]] = True
        return kept


def cast_roles(
    source: Source,
    table: Table,
    target: str | None,
    task: str | None,
    order: Sequence[str] | None,
    group: str | bool | None,
    time: str | None,
) -> Cast:
    """The arguments are those of `fit_study`."""
    subjects = table[group].name if isinstance(group, str) else None
    time = time and table[time].name
    taken = [table[name].name for name in (subjects, time, source.sequence) if name]
    column, why = choose_target(table, target, [*source.ignore, *taken])
    if column.name in taken:
        raise InputError(f'"{column.name}" is the target, so it can have no other role.')
    found = Target.of(table, column, task, order)
    if subjects or group is False:
        return Cast(found, why, subjects, None, time)
    features = {table[name].name for name in (*source.use, *source.options.number)}
    y = found.read(table, column)
    guess = find_subjects(table, y, not found.is_number, {column.name, *taken}, features)
    subjects, why_group = guess or (None, None)
    return Cast(found, why, subjects, why_group, time)
