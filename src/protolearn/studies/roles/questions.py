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
from ...wording.role_decisions import SubjectEvidence, SubjectSign
from ..validation.folds import ROW_ORDER
from .groupings import FEWEST_GROUPS, Groups, groups_in, has_occasion
from .people import holds_addresses
from .probe import NO_GAP, Gap
from .replicates import near_copies
from .split_gaps import Gaps
from .subjects import MANY_GROUPS, Grouping, Subjects
from .time_orders import Order, orders_in

FEWEST_PROBED = 20  # fewer rows leave the probe's folds too small to show a gap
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
class _Drift:
    """An `order` along which the rows are harder than shuffled ones, by a gap of this `size`."""

    order: Order
    size: float

    @property
    def leads(self) -> bool:
        return self.order.is_a_log and self.size > _DRIFTS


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

    def questions(self, given: Questions) -> Questions:
        """From those that are `given` by the user or by a name: first the subjects, then the
        columns that would name people, and last the time and the second question."""
        questions, subjects = self._with_subjects(given)
        if subjects is not None or self.allowed.guesses_group:
            questions = replace(questions, unnamed=self._unnamed(subjects))
        if self.asked:
            return self._in_asked_time(questions, self.asked, subjects)
        if subjects and self.allowed.guesses_time:
            calendar = self._calendar_of(subjects)
            if calendar:
                return self._of_panel(questions, subjects, calendar)
        return self._by_largest_gap(questions, subjects)

    def beside_near_copies(self, questions: Questions) -> tuple[Questions, Array]:
        """With a number for each row that near copies share too, where nothing else leads."""
        if questions.first != Question() or not self.allowed.guesses_group:
            return questions, self.records
        second = questions.second
        groups = self._grouping(second.group) if second else None
        samples = near_copies(self.X, self.y, groups)
        if samples is None:
            return questions, self.records
        if second == Question(time=ROW_ORDER):
            second = None  # copies that follow one another are why the file's order mattered
        questions = replace(questions, second=second, offsets=None, has_near_copies=True)
        return questions, linked(self.records, samples)

    # What the table has: orders, groups, and panels of both.

    def _grouping(self, name: str | None) -> Grouping | None:
        return Grouping.of(self.table, name, self.labelled) if name else None

    @cached_property
    def _orders(self) -> list[Order]:
        return [self.asked] if self.asked else list(orders_in(self.X, self.y))

    @cached_property
    def _groups(self) -> list[Groups]:
        calendar = {order.name for order in self._orders if order.is_of_the_calendar}
        repeating = groups_in(self.table, self.labelled, self.working, self.allowed.free)
        return [groups for groups in repeating if groups.name not in calendar]

    def _calendar_of(self, grouping: Grouping) -> Order | None:
        """That of a panel, in which each group has a row for each time."""
        for order in self._orders:
            if order.is_of_the_calendar and has_occasion(grouping, order.grouping):
                return order
        return None

    @cached_property
    def _panels(self) -> dict[str, Order]:
        """The calendar of each column whose groups have one."""
        panels = {}
        for groups in self._groups:
            if not groups.is_measured and (calendar := self._calendar_of(groups.grouping)):
                panels[groups.name] = calendar
        return panels

    @cached_property
    def _candidates(self) -> list[Groups]:
        """The groups of which new ones may come."""
        if not self.allowed.guesses_group:
            return []
        return [
            groups
            for groups in self._groups
            if groups.is_candidate
            or (groups.name in self._panels and groups.grouping.count >= FEWEST_GROUPS)
        ]

    # Which groups are the subjects, and whose names the model may keep.

    def _with_subjects(self, given: Questions) -> tuple[Questions, Grouping | None]:
        """With the subjects that lead, if the rows show any that no name has."""
        named = self._grouping(given.first.group)
        if named is not None and named.repeats > _SLIPS * len(self.y):
            return given, named
        evidence = {}
        for groups in self._candidates:
            if why := self._why_subjects(groups):
                evidence[groups] = why
        if not evidence:
            return given, named
        # The finest; but of two columns for the same groups, the one that would name people.
        guess = max(evidence, key=lambda groups: (groups.grouping.count, groups.may_name_people))
        questions = replace(
            given,
            first=replace(given.first, group=guess.name),
            subjects=Subjects(guess.name, evidence[guess]),
            offsets=guess.name if self._keeps_offsets(guess) else None,
        )
        return questions, guess.grouping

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

    def _unnamed(self, subjects: Grouping | None) -> tuple[str, ...]:
        """Other names for the `subjects`, and the names of other people, such as their doctors'."""
        spoken_for = set(self.allowed.fixed)
        if subjects:
            spoken_for.add(subjects.name)
        others = [groups for groups in self._groups if groups.name not in spoken_for]
        return tuple(
            groups.name
            for groups in others
            if _is_alias(groups, subjects) or self._tells_of_people(groups)
        )

    def _tells_of_people(self, groups: Groups) -> bool:
        if not (groups.is_candidate and groups.may_name_people):
            return False
        if self.allowed.is_anonymous or holds_addresses(self.table[groups.name]):
            return True
        return self._gaps.of(groups).is_clear

    # Whether time leads, and which question comes second.

    def _in_asked_time(
        self, questions: Questions, order: Order, subjects: Grouping | None
    ) -> Questions:
        """The user asks about later rows. Those of subjects with offsets are of known ones."""
        if questions.offsets:
            return replace(
                questions,
                first=Question(time=order.name),
                second=Question(group=questions.offsets),
                subjects=None,
                drifts=self._gaps.along(order).is_clear,
            )
        if self._gaps.along(order, subjects).is_clear:
            return replace(questions, second=replace(questions.first, time=None), drifts=True)
        return self._with_new_groups_second(questions, self._mattering_most(subjects))

    def _of_panel(self, questions: Questions, subjects: Grouping, calendar: Order) -> Questions:
        """New subjects lead. A later time of the known ones is second, if either split matters."""
        matters = (
            self._gap_to_known(questions, subjects).is_large or self._gaps.along(calendar).is_clear
        )
        return replace(questions, second=Question(time=calendar.name) if matters else None)

    def _by_largest_gap(self, questions: Questions, subjects: Grouping | None) -> Questions:
        """Later rows lead in a log that drifts. Otherwise the second question is about known
        subjects, later rows, or new groups of another column."""
        other = self._mattering_most(subjects)
        drift = self._drift(subjects, other)
        if drift and drift.leads:
            return replace(
                questions,
                first=replace(questions.first, time=drift.order.name),
                second=questions.first,
                drifts=True,
                is_time_guessed=True,
            )
        if subjects and self._are_known_subjects_second(questions, subjects, other):
            return replace(questions, second=Question())
        if drift and not self._is_milder(drift.order, other):
            return replace(questions, second=replace(questions.first, time=drift.order.name))
        return self._with_new_groups_second(questions, other)

    def _gap_to_known(self, questions: Questions, subjects: Grouping) -> Gap:
        return self._gaps.of_subjects(subjects, has_offsets=bool(questions.offsets))

    def _are_known_subjects_second(
        self, questions: Questions, subjects: Grouping, other: Groups | None
    ) -> bool:
        """Whether knowing a subject gains more than a new one of the `other` groups loses."""
        to_known = self._gap_to_known(questions, subjects)
        to_other = self._gaps.beyond(subjects, other.grouping) if other else NO_GAP
        return to_known.is_large and to_known.size > to_other.size

    def _is_milder(self, order: Order, other: Groups | None) -> bool:
        return other is not None and self._gaps.along(order).size < self._gaps.of(other).size

    def _with_new_groups_second(self, questions: Questions, groups: Groups | None) -> Questions:
        if groups is None:
            return questions
        questions = replace(questions, second=Question(group=groups.name))
        if questions.first.group or groups.has_a_scale or groups.name in self.allowed.fixed:
            return questions
        return replace(questions, offsets=groups.name) if self._keeps_offsets(groups) else questions

    def _mattering_most(self, subjects: Grouping | None) -> Groups | None:
        """Beyond the `subjects`. A label comes before a measurement that goes with it, and a
        street before the town that holds it."""
        gaps = self._gaps
        candidates = self._candidates
        if subjects is not None:
            candidates = [
                groups
                for groups in candidates
                if groups.is_label
                and not groups.may_name_people
                and gaps.beyond(subjects, groups.grouping).is_clear
            ]
        clear = [groups for groups in candidates if gaps.of(groups).is_clear]
        if not clear:
            return None
        largest = max(gaps.of(groups).size for groups in clear)
        causes = [groups for groups in clear if gaps.of(groups).size >= _AS_MUCH * largest]
        return max(causes, key=lambda groups: (not groups.has_a_scale, groups.grouping.count))

    def _orders_to_try(self) -> list[Order]:
        if not self.allowed.guesses_time:
            return []
        orders = self._orders
        if self._panels:  # the file lists one series after the other, or mixes them
            calendars = self._panels.values()
            orders = [replace(order, is_followed=True) for order in orders if order in calendars]
        return [order for order in orders if order.has_many_times]

    def _drift(self, subjects: Grouping | None, other: Groups | None) -> _Drift | None:
        """Along the order that matters most, a log's before any other."""
        drifts = []
        for order in self._orders_to_try():
            kept_whole = subjects
            if subjects is None and other and not order.is_of_the_calendar:
                kept_whole = other.grouping  # a file that is sorted by them has no order of its own
            gap = self._gaps.along(order, kept_whole)
            if gap.is_clear and (order.is_of_the_calendar or gap.size > _UNTOLD * gap.error):
                drifts.append(_Drift(order, gap.size))
        return max(
            drifts,
            key=lambda drift: (drift.order.is_a_log, drift.order.is_a_date, drift.size),
            default=None,
        )


def _is_alias(groups: Groups, subjects: Grouping | None) -> bool:
    """Whether a column is another name for the `subjects`. A plain number is a trait instead."""
    if subjects is None or (groups.is_number and not groups.may_name_people):
        return False
    fewest = _AS_FINE * subjects.count
    if fewest < MANY_GROUPS / 2:  # any trait may tell so few subjects apart
        return False
    return groups.grouping.count > fewest and subjects.is_nested_in(groups.grouping)
