"""The one place that decides which column plays which role in a fit, and on what evidence."""

from dataclasses import dataclass, replace

import numpy as np

from ...columns.coded import Coded
from ...columns.column import Column
from ...columns.dates import Date
from ...columns.roles import choose_target
from ...columns.span import Span
from ...columns.table import Table
from ...engine import Array
from ...runtime.errors import InputError
from ...targets.base import Target, Truth
from ...targets.choice import target_in, task_of
from ...targets.follow_up import (
    FollowUp,
    follow_up_in,
    is_named_like_a_follow_up,
    is_named_like_an_event,
)
from ..common.sampling import ROWS_OF_A_LEVEL, Reading
from ..common.source import Source
from ..common.subjects import Subjects, find_subjects, is_constant_in_samples, samples_as_subjects
from .drift import ROW_ORDER, Drift, drift_in
from .options import FitOptions

AS_ASKED = "as asked"


@dataclass(frozen=True)
class Decision:
    """Which `value` a `role` has, the `evidence` for that, and the `option` that overrules it."""

    role: str
    value: str
    evidence: str
    option: str

    def __str__(self) -> str:
        return f"{self.role.capitalize()}: {self.value}, {self.evidence} ({self.option})."


@dataclass(frozen=True)
class Roles:
    """The target, and the columns of subjects, time and site; with the evidence for each guess."""

    target: Target
    why_target: str
    is_task_given: bool = False
    follow_up: FollowUp | None = None
    group: str | None = None
    guessed_group: Subjects | None = None
    time: str | None = None
    drift: Drift | None = None
    site: str | None = None

    def taken(self, table: Table) -> list[str | None]:
        """The columns that are no features. A date stays one, for its season and weekday."""
        is_column = self.time and table.get(self.time) and table.kinds[self.time].name != Date.kind
        return [*self.target.names, self.group, self.site, self.time if is_column else None]

    def kept(self, reading: Reading) -> Array | None:
        """Of a sample: the random rows, and the witnesses of any class that those hardly have."""
        if reading.is_drawn is None or not len(self.target.classes):
            return reading.is_drawn
        rows, truth = self.target.known(reading.table)
        drawn = np.bincount(truth.y, reading.is_drawn[rows])
        kept = reading.is_drawn.copy()
        kept[rows[drawn[truth.y] < ROWS_OF_A_LEVEL]] = True
        return kept

    def in_time(self, X: Coded, truth: Truth, groups: Array) -> "Roles":
        """With the time along which these rows drift, if they do."""
        drift = drift_in(X, truth.y, self.target.association(truth), groups)
        if self.time:
            return replace(self, drift=drift and replace(drift, is_doubtful=False))
        return replace(
            self, drift=drift, time=drift.time if drift and not drift.is_doubtful else None
        )

    @property
    def decisions(self) -> list[Decision]:
        """The target, the task, the subject, the time, and any follow-up time and site."""
        why_task = AS_ASKED if self.is_task_given else "by its values"
        found = [
            Decision("target", f'"{self.target.name}"', self.why_target, "--target"),
            Decision("task", self.target.description, why_task, "--task"),
        ]
        if (follow_up := self.follow_up) and not follow_up.is_doubtful:
            name = " to ".join(f'"{name}"' for name in follow_up.span.names)
            why = follow_up.why if follow_up.why == AS_ASKED else f"as {follow_up.why}"
            found.append(Decision("follow-up time", name, why, "--duration, --task classes"))
        found += [self._subject, self._time]
        if self.target.weight:
            found.append(
                Decision(
                    "weight", f'"{self.target.weight}"', "in training and in all scores", "--weight"
                )
            )
        if self.site:
            why = "each is predicted from the others, and scored within itself"
            found.append(Decision("site", f'"{self.site}"', why, "--site"))
        return found

    @property
    def _subject(self) -> Decision:
        if not self.group:
            return Decision("subject", "none", "so rows count as independent", "--group")
        why = f"as {self.guessed_group.why}" if self.guessed_group else AS_ASKED
        why += "; its rows stay in one fold, and it is no feature"
        return Decision("subject", f'"{self.group}"', why, "--group, --no-group")

    @property
    def _time(self) -> Decision:
        if not self.time:
            why = "so the folds are drawn at random"
            if self.drift:
                why = f"though neighbouring rows are alike, as in any sorted file; {why}"
            return Decision("time", "none", why, "--time")
        why = "as neighbouring rows are more alike than their columns explain"
        why = (why if self.drift else AS_ASKED) + "; later rows are predicted from earlier ones"
        name = "the order of the rows" if self.time == ROW_ORDER else f'"{self.time}"'
        return Decision("time", name, why, "--time, --no-time")


def _target_column(table: Table, options: FitOptions, taken: list[str]) -> tuple[Column, str]:
    """A table that ends with an event and its follow-up time, in either order, is about that."""
    column, why = choose_target(table, options.target, taken)
    is_open = options.target is None and options.task in (None, "event")
    if is_open and (options.duration or is_named_like_a_follow_up(column.name)):
        events = [c for c in table.columns if c.name not in taken and is_named_like_an_event(c)]
        if events:
            return events[-1], "because of its name"
    return column, why


def _follow_up(
    table: Table, event: Column, options: FitOptions, free: list[str]
) -> FollowUp | None:
    if duration := options.duration:
        names = [duration] if table.get(duration) else duration.split(",")[:2][::-1]
        return FollowUp(Span.of(table, *(name.strip() for name in names)), AS_ASKED)
    task = task_of(options)
    return follow_up_in(table, event, free, task == "event") if task in (None, "event") else None


def _subjects(table: Table, target: Target, taken: list[str], source: Source) -> Subjects | None:
    rows, truth = target.known(table)
    association = target.association(truth)
    outcome = np.full((len(table), association.shape[1]), np.nan)
    outcome[rows] = association
    features = {table[name].name for name in (*source.use, *source.options.number)}
    spoken_for = {*target.names, *taken}
    samples = samples_as_subjects(table, spoken_for | features)
    if samples and is_constant_in_samples(table, target.name):
        return samples
    return find_subjects(table, outcome, {*spoken_for, *table.of_samples}, features) or samples


def find_roles(source: Source, table: Table, options: FitOptions) -> Roles:
    """All roles but a time that is guessed, which `Roles.in_time` finds among the coded rows."""
    group, time, site = (
        table[name].name if isinstance(name, str) and name != ROW_ORDER else None
        for name in (options.group, options.time, options.site)
    )
    if time and site:
        raise InputError("Give either --time or --site, to say what the folds hold out.")
    spans = [name for name in (options.exposure, options.duration) if name and table.get(name)]
    weight = table[options.weight].name if options.weight else table.weighted_by
    taken = [
        table[name].name for name in (group, time, site, source.sequence, weight, *spans) if name
    ]
    ignored = [table[name].name for name in source.ignore]
    column, why = _target_column(table, options, [*ignored, *taken])
    if column.name in taken:
        raise InputError(f'"{column.name}" is the target, so it can have no other role.')
    free = [name for name in table.names if name not in {column.name, *taken, *ignored}]
    follow_up = _follow_up(table, column, options, free)
    if follow_up and options.task:
        follow_up = follow_up._replace(is_doubtful=False)
    span = follow_up.span if follow_up and not follow_up.is_doubtful else None
    target = target_in(table, column, options, span).given_at(options.at)
    target = replace(target, weight=weight)
    time = ROW_ORDER if options.time == ROW_ORDER else time
    roles = Roles(target, why, bool(task_of(options)), follow_up, group, time=time, site=site)
    if group or options.group is False:
        return roles
    guess = _subjects(table, target, taken, source)
    return replace(roles, group=guess and guess.name, guessed_group=guess)
