"""Which column plays which role in a fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...columns.column import Column
from ...columns.dates import Date
from ...columns.roles import choose_target
from ...columns.table import Table
from ...engine import Array
from ...runtime.errors import InputError
from ...targets.base import Target
from ...targets.choice import TargetOptions, follow_up_in, is_named_like_an_event, target_in
from ..common.sampling import ROWS_OF_A_LEVEL, Reading
from ..common.source import Source
from ..common.subjects import Subjects, find_subjects
from .drift import ROW_ORDER, Drift


@dataclass(frozen=True)
class Roles:
    """The target, and the columns of subjects, time and site; with the reasons for those chosen."""

    target: Target
    why_target: str
    group: str | None = None
    guessed_group: Subjects | None = None
    time: str | None = None
    drift: Drift | None = None
    site: str | None = None

    def taken(self, table: Table) -> list[str | None]:
        """The columns that are no features. A date stays one, for its season and weekday."""
        is_date = self.time and table.kinds[self.time].name == Date.kind
        return [*self.target.names, self.group, self.site, None if is_date else self.time]

    def kept(self, reading: Reading) -> Array | None:
        """Of a sample: the random rows, and the witnesses of any class that those hardly have."""
        if reading.is_drawn is None or not len(self.target.classes):
            return reading.is_drawn
        rows, (y, _) = self.target.known(reading.table)
        drawn = np.bincount(y, reading.is_drawn[rows])
        kept = reading.is_drawn.copy()
        kept[rows[drawn[y] < ROWS_OF_A_LEVEL]] = True
        return kept


def _target_column(
    table: Table, name: str | None, asked: TargetOptions, taken: list[str]
) -> tuple[Column, str]:
    """A table that ends with an event and its follow-up time, in either order, is about that."""
    column, why = choose_target(table, name, taken)
    is_open = name is None and asked.task in (None, "event")
    if is_open and (asked.duration or follow_up_in(table, [column.name])):
        events = [
            c for c in table.columns if c.name not in taken and is_named_like_an_event(table, c)
        ]
        if events:
            return events[-1], "because of its name"
    return column, why


def find_roles(
    source: Source,
    table: Table,
    target: str | None,
    asked: TargetOptions,
    group: str | bool | None,
    time: str | bool | None,
    site: str | None,
) -> Roles:
    """The arguments are those of `fit_study`."""
    group_name, time_name, site_name = (
        table[name].name if isinstance(name, str) else None for name in (group, time, site)
    )
    if time_name and site_name:
        raise InputError("Give either --time or --site, to say what the folds hold out.")
    spans = [name for name in (asked.exposure, asked.duration) if name and table.get(name)]
    given = (group_name, time_name, site_name, source.sequence, *spans)
    taken = [table[name].name for name in given if name]
    ignored = [table[name].name for name in source.ignore]
    column, why = _target_column(table, target, asked, [*ignored, *taken])
    if column.name in taken:
        raise InputError(f'"{column.name}" is the target, so it can have no other role.')
    spoken_for = {column.name, *taken, *ignored}
    found = target_in(table, column, asked, [n for n in table.names if n not in spoken_for])
    roles = Roles(found, why, group_name, time=time_name, site=site_name)
    if group_name or group is False:
        return roles
    features = {table[name].name for name in (*source.use, *source.options.number)}
    guess = find_subjects(table, found.read(table).y, found, {*found.names, *taken}, features)
    return replace(roles, group=guess and guess.name, guessed_group=guess)


def on_roles(roles: Roles) -> Iterator[str]:
    target = roles.target
    yield f'Took "{target.name}" as the target, {roles.why_target}: {target.description}.'
    if roles.guessed_group:
        yield (
            f'Rows with the same "{roles.group}" were kept in one fold, and it is no feature: '
            f"{roles.guessed_group.why}. --group names another column, and --no-group none."
        )
    elif roles.group:
        yield f'Rows with the same "{roles.group}" were kept in the same fold.'
    if roles.site:
        yield f'Each "{roles.site}" was predicted from the others, and scored within itself.'
    if roles.time:
        along = "in the file" if roles.time == ROW_ORDER else f'by "{roles.time}"'
        said = (
            f"Each fold was predicted from rows that are earlier {along}, so the first rows are "
            "not scored."
        )
        if roles.drift:
            said = f"The rows drift: neighbours are more alike than their columns explain. {said}"
            said += " --no-time validates for new rows of the same period."
        yield said
