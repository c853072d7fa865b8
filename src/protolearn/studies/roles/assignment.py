"""The one place that decides which column plays which role in a fit, and on what evidence."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...auto.default_model import DefaultModel
from ...auto.search.candidates import NEAREST
from ...columns.cells.column import Column
from ...columns.kinds.dates import Date
from ...columns.load.target_column import choose_target
from ...columns.span import Span
from ...columns.table import Table
from ...engine import Array
from ...runtime.errors import InputError
from ...targets.events import Event
from ...targets.follow_up import (
    FollowUp,
    FollowUpSign,
    OtherTimes,
    follow_up_in,
    is_named_like_a_follow_up,
    is_named_like_an_event,
    other_times,
)
from ...targets.target import Target
from ...targets.tasks import target_in, task_of
from ...wording import role_decisions
from ...wording.role_decisions import Decision
from ..data.sampling import ROWS_OF_A_LEVEL, Reading
from ..data.source import Source
from ..fit_options import FitOptions
from ..validation.folds import ROW_ORDER
from .questions import Allowed, Question, Questions
from .subjects import Subjects, is_constant_in_samples, named_subjects, samples_as_subjects


@dataclass(frozen=True)
class Roles:
    """The target, and the columns of subjects, time and site; with the evidence for each guess."""

    target: Target
    why_target: str
    is_task_given: bool = False
    follow_up: FollowUp | None = None
    other_times: OtherTimes = field(default_factory=OtherTimes)
    questions: Questions = field(default_factory=Questions)
    site: str | None = None

    @property
    def group(self) -> str | None:
        """The column of the subjects that the folds hold out whole."""
        return self.questions.first.group

    @property
    def time(self) -> str | None:
        """That along which the folds look forward."""
        return self.questions.first.time

    @property
    def suspect_times(self) -> list[str]:
        """The features that behave like a follow-up time."""
        if self.follow_up and self.follow_up.is_doubtful:
            return self.follow_up.span.names
        return list(self.other_times.suspects)

    def taken(self, table: Table) -> list[str | None]:
        """The columns that are no features. A date stays one, for its season and weekday; and no
        guess takes a column from the model, unless that may name people."""
        group = None if self.group == self.questions.offsets else self.group
        restating = [*self.other_times.same, *self.questions.unnamed]
        return [*self.target.names, *restating, group, self.site, self._taken_time(table)]

    def _taken_time(self, table: Table) -> str | None:
        if not self.time or not table.get(self.time) or self.questions.is_time_guessed:
            return None
        return None if table.kinds[self.time].name == Date.kind else self.time

    def kept(self, reading: Reading) -> Array | None:
        """Of a sample: the random rows, and the witnesses of any class that those hardly have."""
        if reading.is_drawn is None or not len(self.target.classes):
            return reading.is_drawn
        rows, truth = self.target.reader.known(reading.table)
        drawn = np.bincount(truth.y, reading.is_drawn[rows])
        kept = reading.is_drawn.copy()
        kept[rows[drawn[truth.y] < ROWS_OF_A_LEVEL]] = True
        return kept

    @property
    def decisions(self) -> list[Decision]:
        """The target, the task, the subject, the time, and any event, follow-up time and site."""
        target = self.target
        made = [
            role_decisions.on_target(target.name, self.why_target),
            role_decisions.on_task(target.description, self.is_task_given),
        ]
        if isinstance(target, Event) and self.follow_up:
            made.append(role_decisions.on_follow_up(self.follow_up))
            made.append(role_decisions.on_event(target.event, target.why))
        made += [self._subject, self._time]
        if target.weight:
            made.append(role_decisions.on_weight(target.weight))
        if self.site:
            made.append(role_decisions.on_site(self.site))
        return made

    @property
    def _subject(self) -> Decision:
        questions = self.questions
        if self.group:
            evidence = questions.subjects.why if questions.subjects else None
            is_feature = questions.offsets == self.group
            return role_decisions.on_subject(self.group, evidence, is_feature)
        if questions.second and questions.second.group:
            return role_decisions.on_possible_subject(questions.second.group)
        return role_decisions.NO_SUBJECT

    @property
    def _time(self) -> Decision:
        questions = self.questions
        if self.time:
            return role_decisions.on_time(_column_of(self.time), questions.is_time_guessed)
        if questions.second and questions.second.time:
            return role_decisions.on_possible_time(_column_of(questions.second.time))
        return role_decisions.NO_TIME


def _column_of(time: str) -> str | None:
    return None if time == ROW_ORDER else time


def _target_column(table: Table, options: FitOptions, taken: list[str]) -> tuple[Column, str]:
    """A table that ends with an event and its follow-up time, in either order, is about that."""
    column, why = choose_target(table, options.target, taken)
    is_open = options.target is None and options.task in (None, "event")
    if is_open and (options.duration or is_named_like_a_follow_up(column.name)):
        free = [other for other in table.columns if other.name not in taken]
        events = [other for other in free if is_named_like_an_event(other)]
        if events:
            return events[-1], role_decisions.BY_ITS_NAME
    return column, why


def _follow_up(
    table: Table, event: Column, options: FitOptions, free: list[str]
) -> FollowUp | None:
    if options.duration:
        return FollowUp(_asked_span(table, options.duration), FollowUpSign.ASKED)
    task = task_of(options)
    if task not in (None, "event", "classes"):
        return None
    follow_up = follow_up_in(table, event, free, task == "event")
    if follow_up and task == "classes":
        return follow_up._replace(is_doubtful=True)
    return follow_up


def _asked_span(table: Table, duration: str) -> Span:
    """`duration` is one column's name, or two as "START,END"."""
    if table.get(duration) or "," not in duration:
        return Span.of(table, duration.strip())
    start, end, *_ = duration.split(",")
    return Span.of(table, end.strip(), start.strip())


def _named_subjects(
    table: Table, target: Target, taken: list[str], source: Source
) -> Subjects | None:
    features = {table[name].name for name in (*source.use, *source.options.number)}
    spoken_for = {*target.names, *taken, *features}
    samples = samples_as_subjects(table, spoken_for)
    if samples and is_constant_in_samples(table, target.name):
        return samples
    return named_subjects(table, {*spoken_for, *table.of_samples}) or samples


def _asked_column(table: Table, option: str | bool | None) -> str | None:
    """The column that an option names, as the table spells it."""
    return table[option].name if isinstance(option, str) and option != ROW_ORDER else None


def find_roles(source: Source, table: Table, options: FitOptions) -> Roles:
    """The roles that options and names give. An `Inquiry` finds those that only the rows show."""
    group = _asked_column(table, options.group)
    time = _asked_column(table, options.time)
    site = _asked_column(table, options.site)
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
    span = follow_up.span if follow_up and not follow_up.is_doubtful else None
    target = target_in(table, column, options, span).given_at(options.at)
    target = replace(target, weight=weight)
    others = OtherTimes()
    if span:
        kept = {*span.names, *(table[name].name for name in source.use)}
        others = other_times(table, span, [name for name in free if name not in kept])
    subjects = None
    if not group and options.group is not False:
        subjects = _named_subjects(table, target, taken, source)
    first = Question(
        group=subjects.name if subjects else group,
        time=ROW_ORDER if options.time == ROW_ORDER else time,
    )
    return Roles(
        target=target,
        why_target=why,
        is_task_given=bool(task_of(options)),
        follow_up=follow_up,
        other_times=others,
        questions=Questions(first, subjects=subjects),
        site=site,
    )


def _setting(options: FitOptions, name: str) -> object:
    return options.settings.get(name, getattr(options.model, name, None))


def _has_room_for_offsets(options: FitOptions) -> bool:
    """A classical model would take each subject for a direction of its distance."""
    model = options.model or "auto"
    if isinstance(model, str):
        is_default = model.lower().startswith("auto")
    else:
        is_default = isinstance(model, DefaultModel)
    form = options.form or _setting(options, "form")
    return is_default and form != NEAREST


def left_open(source: Source, table: Table, roles: Roles, options: FitOptions) -> Allowed:
    """What the rows may yet decide."""
    taken = {*roles.taken(table), *table.of_samples, roles.time}
    free = [name for name in table.names if name not in taken]
    asked_for = (*source.use, *source.options.number, *(options.monotone or ()), *options.beyond)
    ignored = [table[name].name for name in source.ignore]
    is_private = source.anonymous or bool(_setting(options, "anonymous"))
    return Allowed(
        free=free,
        fixed=[column.name for name in asked_for if (column := table.get(str(name)))],
        without_offsets=ignored if _has_room_for_offsets(options) and not is_private else free,
        guesses_group=options.group is None,
        guesses_time=options.time is None and options.site is None,
        is_anonymous=is_private,
    )
