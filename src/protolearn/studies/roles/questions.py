"""Which questions a table's scores should answer: those of rows like these, of a new subject, or of
a later time.

The probe says where the answer depends on the question. Names and rows say only which one leads.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...columns.coded import Coded
from ...columns.table import Table
from ...engine import Array
from ...fitting.copies import linked
from ...runtime.privacy import FEWEST_ROWS
from ...wording.decisions import SubjectEvidence, SubjectSign
from ..validation.folds import ROW_ORDER
from .groupings import FEWEST_GROUPS, Groups, groups_in, has_occasion
from .people import holds_addresses
from .probe import NO_GAP
from .replicates import near_copies
from .split_gaps import Gaps
from .subjects import MANY_GROUPS, Grouping, Subjects
from .time_orders import Order, orders_in

FEWEST_PROBED = 20  # rows
_SLIPS = 0.05  # of the rows; an identifier that repeats in fewer may be that of a row
_DRIFTS = 0.05  # of the variance, which a log must lose on later rows for those to lead
_UNTOLD = 0.2  # of the error, which an order must add if nothing says that it is time
_AS_FINE = 0.8  # of the subjects have a value of their own, in another name for them
_AS_MUCH = 0.5  # a grouping with this share of the largest gap is as likely to be its cause


@dataclass(frozen=True)
class Question:
    """The rows that a score is for: those of a new `group`, and those of a later `time`. With
    neither, it is for more rows like these."""

    group: str | None = None
    time: str | None = None

    def holds_out_more(self, other: "Question") -> bool:
        """In some respect. If not, its folds can give a lower score only by chance."""
        return self.group not in (None, other.group) or self.time not in (None, other.time)


@dataclass(frozen=True)
class Questions:
    """The question that leads, and a `second` one whose answer may differ.

    `subjects` says why a group leads, unless the user has named it. The model keeps `offsets` for
    the levels of that column. A table `drifts` if its later rows are harder than shuffled ones.
    """

    first: Question = field(default_factory=Question)
    second: Question | None = None
    subjects: Subjects | None = None
    offsets: str | None = None
    unnamed: tuple[str, ...] = ()  # further names of subjects or people, which are left out
    has_near_copies: bool = False
    drifts: bool = False
    is_time_guessed: bool = False


@dataclass(frozen=True)
class Allowed:
    """What the user leaves open. Of the `free` columns, those that are `fixed` stay as they are,
    and those `without_offsets` get none."""

    free: Collection[str]
    fixed: Collection[str]
    without_offsets: Collection[str]
    guesses_group: bool
    guesses_time: bool
    is_anonymous: bool


@dataclass(frozen=True)
class Inquiry:
    """`X`, `y` and `working`, which is what the columns should go with, are of the `labelled` rows
    of the `table`. `records` number those, alike for copies."""

    table: Table
    labelled: Array
    X: Coded
    y: Array
    working: Array
    records: Array
    allowed: Allowed
    asked: Order | None = None  # the time that the user has named

    @cached_property
    def _gaps(self) -> Gaps:
        return Gaps(self.X, self.working, self.records)

    @cached_property
    def _orders(self) -> list[Order]:
        return [self.asked] if self.asked else list(orders_in(self.X, self.y))

    @cached_property
    def _groups(self) -> list[Groups]:
        calendar = {order.name for order in self._orders if order.is_of_the_calendar}
        found = groups_in(self.table, self.labelled, self.working, self.allowed.free)
        return [groups for groups in found if groups.name not in calendar]

    def _calendar_of(self, grouping: Grouping) -> Order | None:
        """That of a panel, in which each group has a row for each time."""
        for order in self._orders:
            if order.is_of_the_calendar and has_occasion(grouping, order.grouping):
                return order
        return None

    @cached_property
    def _panels(self) -> dict[str, Order]:
        labels = (groups for groups in self._groups if not groups.is_measured)
        return {g.name: order for g in labels if (order := self._calendar_of(g.grouping))}

    @cached_property
    def _candidates(self) -> list[Groups]:
        if not self.allowed.guesses_group:
            return []
        return [
            groups
            for groups in self._groups
            if groups.is_candidate
            or (groups.name in self._panels and groups.grouping.count >= FEWEST_GROUPS)
        ]

    def _why_subjects(self, groups: Groups) -> SubjectEvidence | None:
        """Repeated measurements lead if that matters. So do groups whose names the model must not
        keep, as the score for a new one is then the model's own."""
        if not groups.is_label or groups.name in self.allowed.fixed:
            return None
        why = groups.as_subjects
        if calendar := self._panels.get(groups.name):
            why = SubjectEvidence(SubjectSign.OCCASIONS, [calendar.name])
        if why and (groups.are_individuals or self._gaps.of(groups).is_large):
            return why
        is_private = self.allowed.is_anonymous or groups.may_name_people
        if is_private and self._gaps.of(groups).is_clear:
            if groups.may_name_people:
                return SubjectEvidence(SubjectSign.MAY_NAME_PEOPLE)
            return SubjectEvidence(SubjectSign.MUST_BE_ANONYMOUS)
        return None

    def _keeps_offsets(self, groups: Groups) -> bool:
        if groups.name in self.allowed.without_offsets or groups.may_name_people:
            return False
        has_levels = (groups.grouping.sizes >= FEWEST_ROWS).sum() > 1
        return bool(has_levels and self.table.kinds[groups.name].name != "identifier")

    def _with_subjects(self, given: Questions) -> tuple[Questions, Grouping | None]:
        """With the subjects that lead, if the rows show any that no name has."""
        name = given.first.group
        named = Grouping.of(self.table, name, self.labelled) if name else None
        if named is not None and named.repeats > _SLIPS * len(self.y):
            return given, named
        whys = {groups: why for groups in self._candidates if (why := self._why_subjects(groups))}
        if not whys:
            return given, named
        # The finest; but of two columns for the same groups, the one that would name people.
        guess = max(whys, key=lambda groups: (groups.grouping.count, groups.may_name_people))
        found = replace(
            given,
            first=replace(given.first, group=guess.name),
            subjects=Subjects(guess.name, whys[guess]),
            offsets=guess.name if self._keeps_offsets(guess) else None,
        )
        return found, guess.grouping

    def _unnamed(self, subjects: Grouping | None) -> tuple[str, ...]:
        """Other names for the `subjects`, and the names of other people, such as their doctors'."""

        def is_alias(groups: Groups) -> bool:
            if subjects is None or not (groups.may_name_people or not groups.is_number):
                return False
            is_as_fine = groups.grouping.count > _AS_FINE * subjects.count >= MANY_GROUPS / 2
            return is_as_fine and subjects.is_nested_in(groups.grouping)

        def tells_of_people(groups: Groups) -> bool:
            if not (groups.is_candidate and groups.may_name_people):
                return False
            is_plain = self.allowed.is_anonymous or holds_addresses(self.table[groups.name])
            return is_plain or self._gaps.of(groups).is_clear

        spoken_for = {*self.allowed.fixed, subjects.name if subjects else None}
        found = (groups for groups in self._groups if groups.name not in spoken_for)
        return tuple(g.name for g in found if is_alias(g) or tells_of_people(g))

    def _mattering_most(self, subjects: Grouping | None) -> Groups | None:
        """Beyond the `subjects`. A label comes before a measurement that goes with it, and a
        street before the town that holds it."""
        found, gaps = self._candidates, self._gaps
        if subjects is not None:
            found = [g for g in found if g.is_label and not g.may_name_people]
            found = [g for g in found if gaps.beyond(subjects, g.grouping).is_clear]
        found = [groups for groups in found if gaps.of(groups).is_clear]
        most = max((gaps.of(groups).size for groups in found), default=0)
        found = [groups for groups in found if gaps.of(groups).size >= _AS_MUCH * most]
        return max(found, key=lambda g: (not g.has_a_scale, g.grouping.count), default=None)

    def _drift(self, subjects: Grouping | None, other: Groups | None) -> tuple[Order | None, bool]:
        """The order that matters most, a log's before any other; and whether it is to lead."""
        orders = self._orders if self.allowed.guesses_time else []
        if self._panels:  # the file lists one series after the other, or mixes them
            calendars = self._panels.values()
            orders = [replace(order, is_followed=True) for order in orders if order in calendars]
        gaps = {}
        for order in (order for order in orders if order.has_many_times):
            # A file that is sorted by its groups has no order of its own.
            is_of_groups = subjects is None and other and not order.is_of_the_calendar
            gap = self._gaps.along(order, other.grouping if other and is_of_groups else subjects)
            if gap.is_clear and (order.is_of_the_calendar or gap.size > _UNTOLD * gap.error):
                gaps[order] = gap.size
        if not gaps:
            return None, False
        order = max(gaps, key=lambda order: (order.is_a_log, order.is_a_date, gaps[order]))
        return order, order.is_a_log and gaps[order] > _DRIFTS

    def _with_second(self, found: Questions, groups: Groups | None) -> Questions:
        """With a second question about new `groups`."""
        if groups is None:
            return found
        is_plain = not (
            found.first.group or groups.has_a_scale or groups.name in self.allowed.fixed
        )
        offsets = groups.name if is_plain and self._keeps_offsets(groups) else found.offsets
        return replace(found, second=Question(group=groups.name), offsets=offsets)

    def _in_time(self, found: Questions, order: Order, subjects: Grouping | None) -> Questions:
        """The user asks about later rows. Those of subjects with offsets are of known ones."""
        if found.offsets:
            first, second = Question(time=order.name), Question(group=found.offsets)
            drifts = self._gaps.along(order).is_clear
            return replace(found, first=first, second=second, subjects=None, drifts=drifts)
        if self._gaps.along(order, subjects).is_clear:
            return replace(found, second=replace(found.first, time=None), drifts=True)
        return self._with_second(found, self._mattering_most(subjects))

    def questions(self, given: Questions) -> Questions:
        """From those that are `given` by the user or by a name."""
        found, subjects = self._with_subjects(given)
        if subjects is not None or self.allowed.guesses_group:
            found = replace(found, unnamed=self._unnamed(subjects))
        if self.asked:
            return self._in_time(found, self.asked, subjects)
        own = self._gaps.of_subjects(subjects, bool(found.offsets)) if subjects else NO_GAP
        years = self._calendar_of(subjects) if subjects and self.allowed.guesses_time else None
        if years:
            matters = own.is_large or self._gaps.along(years).is_clear
            return replace(found, second=Question(time=years.name) if matters else None)
        other = self._mattering_most(subjects)
        drift, leads = self._drift(subjects, other)
        later = replace(found.first, time=drift.name if drift else None)
        if leads:
            return replace(
                found, first=later, second=found.first, drifts=True, is_time_guessed=True
            )
        further = self._gaps.beyond(subjects, other.grouping) if subjects and other else NO_GAP
        if own.is_large and own.size > further.size:
            return replace(found, second=Question())
        is_ahead = drift and not (other and self._is_milder(drift, other))
        return replace(found, second=later) if is_ahead else self._with_second(found, other)

    def beside_near_copies(self, found: Questions) -> tuple[Questions, Array]:
        """With a number for each row that near copies share too, where nothing else leads."""
        if found.first != Question() or not self.allowed.guesses_group:
            return found, self.records
        name = found.second.group if found.second else None
        groups = Grouping.of(self.table, name, self.labelled) if name else None
        if (samples := near_copies(self.X, self.y, groups)) is None:
            return found, self.records
        # Copies that follow one another are why the file's order seemed to matter.
        second = None if found.second == Question(time=ROW_ORDER) else found.second
        found = replace(found, second=second, offsets=None, has_near_copies=True)
        return found, linked(self.records, samples)

    def _is_milder(self, order: Order, groups: Groups) -> bool:
        return self._gaps.along(order).size < self._gaps.of(groups).size
