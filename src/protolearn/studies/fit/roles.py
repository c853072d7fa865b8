"""Which column plays which role in a fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...columns.roles import choose_target
from ...columns.table import Table
from ...engine import Array
from ...runtime.errors import InputError
from ...runtime.wording import counted_as
from ..common.sampling import ROWS_OF_A_LEVEL, Reading
from ..common.source import Source
from ..common.targets import Target
from .subjects import find_subjects


@dataclass(frozen=True)
class Roles:
    """The target, and the columns of subjects and of time; with the reasons for those chosen."""

    target: Target
    why_target: str
    group: str | None
    why_group: str | None
    time: str | None

    @property
    def names(self) -> list[str | None]:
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


def find_roles(
    source: Source,
    table: Table,
    target: str | None,
    task: str | None,
    order: Sequence[str] | None,
    group: str | bool | None,
    time: str | None,
) -> Roles:
    """The arguments are those of `fit_study`."""
    subjects = table[group].name if isinstance(group, str) else None
    time = time and table[time].name
    taken = [table[name].name for name in (subjects, time, source.sequence) if name]
    column, why = choose_target(table, target, [*source.ignore, *taken])
    if column.name in taken:
        raise InputError(f'"{column.name}" is the target, so it can have no other role.')
    found = Target.of(table, column, task, order)
    if subjects or group is False:
        return Roles(found, why, subjects, None, time)
    features = {table[name].name for name in (*source.use, *source.options.number)}
    y = found.read(table, column)
    guess = find_subjects(table, y, not found.is_number, {column.name, *taken}, features)
    subjects, why_group = guess or (None, None)
    return Roles(found, why, subjects, why_group, time)


def on_roles(roles: Roles) -> Iterator[str]:
    target = roles.target
    sort = "a number" if target.is_number else counted_as(len(target.classes), "class", "classes")
    yield f'Took "{target.name}" as the target, {roles.why_target}: {sort}.'
    if roles.why_group:
        yield (
            f'Rows with the same "{roles.group}" were kept in one fold, and it is no feature: '
            f"{roles.why_group}. --group names another column, and --no-group none."
        )
    elif roles.group:
        yield f'Rows with the same "{roles.group}" were kept in the same fold.'
    if roles.time:
        yield (
            f'Each fold was predicted from rows that are earlier by "{roles.time}", so the first '
            "rows are not scored."
        )
