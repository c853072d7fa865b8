"""Which questions a table's scores should answer: those of rows like these, of a new subject, or of
a later time.

The probe says where the answer depends on the question. Names and rows say only which one leads.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...columns.coded import Coded
from ...columns.table import Table
from ...engine import Array
from ...fitting.splits import kept_together
from ...runtime.privacy import FEWEST_ROWS
from ..common.subjects import Grouping, Subjects
from .groupings import Groups, groups_in, has_occasion
from .orders import Order, measurements, orders_in
from .probe import MOST_ROWS, Gap, Probe, at_random

FEWEST_PROBED = 20  # rows
_ROWS_OF_A_GROUP = 50  # that the probe gets of a large table, if the group has as many
_FEWEST_COUNTRIES = 5  # of a panel, for a new one to be a question
_SLIPS = 0.05  # of the rows; an identifier that repeats in fewer may be that of a row
_DRIFTS = 0.05  # of the variance, which a log must lose on later rows for those to lead
_UNTOLD = 0.2  # of the error, which an order must add if nothing says that it is time
_AS_MUCH = 0.5  # a grouping with this share of the largest gap is as likely to be its cause


@dataclass(frozen=True)
class Question:
    """The rows that a score is for: those of a new `group`, and those of a later `time`. With
    neither, it is for more rows like these."""

    group: str | None = None
    time: str | None = None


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
    drifts: bool = False
    is_time_guessed: bool = False


@dataclass(frozen=True)
class Allowed:
    """What the user leaves open. Of the `free` columns, those that are `fixed` stay as they are,
    and the `unnamed` ones may have no levels in the model."""

    free: Collection[str]
    fixed: Collection[str]
    unnamed: Collection[str]
    guesses_group: bool
    guesses_time: bool
    is_anonymous: bool


class Inquiry:
    """Puts the questions to the probe. `X`, `y` and `working`, which is what the columns should go
    with, are of the `labelled` rows of the `table`. `records` number those, alike for copies."""

    def __init__(
        self, table: Table, labelled: Array, X: Coded, y: Array, working: Array, records: Array
    ) -> None:
        self.table, self.labelled, self.X, self.y = table, labelled, X, y
        self.working, self.records = working, records
        self.probe = Probe.of(X, working, records)
        self._gaps: dict[str, Gap] = {}

    def _losses_apart(self, grouping: Grouping | None, probe: Probe) -> Array:
        if grouping is None:
            return probe.shuffled
        units = kept_together(probe.records, grouping.units[probe.rows])
        return probe.losses(at_random(units)) if units.any() else probe.shuffled

    def _probe_for(self, grouping: Grouping) -> Probe:
        """A random sample of a large table would hold few rows of each group."""
        units, rng = grouping.units, np.random.default_rng(3)
        if len(units) <= MOST_ROWS or grouping.count * _ROWS_OF_A_GROUP <= MOST_ROWS:
            return self.probe
        is_kept = rng.random(len(units)) < _ROWS_OF_A_GROUP / np.bincount(units)[units]
        lots = np.where(is_kept, rng.permutation(units.max() + 1)[units], np.inf)
        rows = np.sort(np.argsort(lots, kind="stable")[:MOST_ROWS])
        return Probe.of(self.X, self.working, self.records, rows)

    def gap_of(self, grouping: Grouping, has_offsets: bool, is_label: bool = True) -> Gap:
        """Between rows of known groups and those of new ones."""
        probe = self._probe_for(grouping) if is_label else self.probe
        units = grouping.units[probe.rows]
        known = probe.with_offsets(units) if has_offsets else probe.shuffled
        return Gap.between(known, self._losses_apart(grouping, probe), units)

    def _gap(self, groups: Groups) -> Gap:
        if groups.name not in self._gaps:
            is_label = not groups.has_a_scale or bool(groups.as_subjects)
            self._gaps[groups.name] = self.gap_of(groups.grouping, groups.is_whole, is_label)
        return self._gaps[groups.name]

    def _gap_in_time(self, order: Order, beyond: Grouping | None) -> Gap:
        """Between shuffled folds, which keep the groups `beyond` whole, and this order's."""
        probe = self.probe
        later = probe.losses(order.splits(probe.rows, probe.records))
        return Gap.between(self._losses_apart(beyond, probe), later, probe.records)

    @cached_property
    def _orders(self) -> list[Order]:
        return list(orders_in(self.X, self.y))

    def _calendar_of(self, grouping: Grouping) -> Order | None:
        """That of a panel, in which each group has a row for each time."""
        for order in self._orders:
            times = Grouping.of_cells(order.name, order.times)
            if order.is_of_the_calendar and has_occasion(grouping, times):
                return order
        return None

    def _why_subjects(self, groups: Groups, is_anonymous: bool) -> str | None:
        """Repeated measurements lead if that matters. So do groups whose names the model must not
        keep, as the score for a new one is then the model's own."""
        if not groups.is_label:
            return None
        is_private = is_anonymous or groups.may_name_people
        if groups.as_subjects and (groups.are_individuals or self._gap(groups).is_large):
            return groups.as_subjects
        if is_private and self._gap(groups).is_clear:
            return "it may name people, and the targets of its rows with one value are alike"
        return None

    def _mattering_most(self, candidates: list[Groups], known: Grouping | None) -> Groups | None:
        """Beyond the `known` subjects. A label comes before a measurement that goes with it, and
        a street before the town that holds it."""
        found = [groups for groups in candidates if self._gap(groups).is_clear]
        if known is not None:
            own = self._losses_apart(known, self.probe)
            found = [g for g in found if g.is_label and self._adds_to(own, g.grouping)]
        most = max((self._gap(groups).size for groups in found), default=0)
        found = [groups for groups in found if self._gap(groups).size >= _AS_MUCH * most]
        return max(found, key=lambda g: (not g.has_a_scale, g.grouping.count), default=None)

    def _adds_to(self, losses: Array, grouping: Grouping) -> bool:
        apart = self._losses_apart(grouping, self.probe)
        return Gap.between(losses, apart, grouping.units[self.probe.rows]).is_clear

    def _drift(self, orders: list[Order], beyond: Grouping | None) -> tuple[Order | None, bool]:
        """The order that matters most, a log's before any other; and whether it is to lead."""
        gaps = {order: self._gap_in_time(order, beyond) for order in orders if order.has_many_times}
        found = [
            order
            for order, gap in gaps.items()
            if gap.is_clear and (order.is_of_the_calendar or gap.size > _UNTOLD * gap.error)
        ]
        order = max(found, key=lambda o: (o.is_a_log, o.is_a_date, gaps[o].size), default=None)
        return order, bool(order and order.is_a_log and gaps[order].size > _DRIFTS)

    def _keeps_offsets(self, groups: Groups, allowed: Allowed) -> bool:
        is_kept = groups.name not in allowed.unnamed and not groups.may_name_people
        has_levels = (groups.grouping.sizes >= FEWEST_ROWS).sum() > 1
        return bool(is_kept and has_levels and self.table.kinds[groups.name].name != "identifier")

    def questions(self, given: Questions, times: Array | None, allowed: Allowed) -> Questions:
        """From those that are `given` by the user or by a name. `times` go with a given time."""
        everyone = list(groups_in(self.table, self.labelled, self.working, allowed.free))
        calendar = {order.name for order in self._orders if order.is_of_the_calendar}
        everyone = [groups for groups in everyone if groups.name not in calendar]
        asked = None
        if times is not None:
            asked = Order(str(given.first.time), times, measurements(self.X), True, is_a_date=True)
            self._orders = [asked]
        panels = {g.name: order for g in everyone if (order := self._calendar_of(g.grouping))}
        candidates = [
            groups
            for groups in everyone
            if allowed.guesses_group
            and groups.name != given.first.group
            and (
                groups.is_candidate
                or (groups.name in panels and groups.grouping.count >= _FEWEST_COUNTRIES)
            )
        ]
        found, subjects = self._with_subjects(given, candidates, allowed)
        if asked:
            return self._in_time(found, asked, subjects, candidates, allowed)
        orders = self._orders if allowed.guesses_time else []
        if subjects is not None and orders and (years := self._calendar_of(subjects)):
            is_open = self._own_gap(found, subjects).is_large
            is_open = is_open or self._gap_in_time(years, None).is_clear
            return replace(found, second=Question(time=years.name) if is_open else None)
        if panels:  # the file lists one series after the other, or mixes them
            orders = [
                replace(order, is_followed=True) for order in orders if order in panels.values()
            ]
        other = self._mattering_most(candidates, subjects)
        drift, leads = self._drift(
            orders, other.grouping if other and subjects is None else subjects
        )
        if drift and leads:
            first = replace(found.first, time=drift.name)
            return replace(
                found, first=first, second=found.first, drifts=True, is_time_guessed=True
            )
        if subjects is not None and self._own_gap(found, subjects).is_large:
            return replace(found, second=Question())
        if drift:
            return replace(found, second=replace(found.first, time=drift.name))
        return self._of_new(found, other, allowed) if other else found

    def _own_gap(self, found: Questions, subjects: Grouping) -> Gap:
        return self.gap_of(subjects, found.offsets is not None)

    def _with_subjects(
        self, given: Questions, candidates: list[Groups], allowed: Allowed
    ) -> tuple[Questions, Grouping | None]:
        """With the subjects that lead, if the rows show any that no name has."""
        name = given.first.group
        named = Grouping.of(self.table, name, self.labelled) if name else None
        if named is not None and named.repeats > _SLIPS * len(self.y):
            return given, named
        free = (groups for groups in candidates if groups.name not in allowed.fixed)
        whys = {g: why for g in free if (why := self._why_subjects(g, allowed.is_anonymous))}
        if not whys:
            return given, named
        # The finest; but of two columns for the same groups, the one that would name people.
        guess = max(whys, key=lambda groups: (groups.grouping.count, groups.may_name_people))
        found = replace(
            given,
            first=replace(given.first, group=guess.name),
            subjects=Subjects(guess.name, whys[guess]),
            offsets=guess.name if self._keeps_offsets(guess, allowed) else None,
        )
        return found, guess.grouping

    def _of_new(self, found: Questions, groups: Groups, allowed: Allowed) -> Questions:
        """With a second question about new `groups`."""
        is_plain = not (found.first.group or groups.has_a_scale or groups.name in allowed.fixed)
        keeps = is_plain and self._keeps_offsets(groups, allowed)
        offsets = groups.name if keeps else found.offsets
        return replace(found, second=Question(group=groups.name), offsets=offsets)

    def _in_time(
        self,
        found: Questions,
        order: Order,
        subjects: Grouping | None,
        candidates: list[Groups],
        allowed: Allowed,
    ) -> Questions:
        """The user asks about later rows. Those of subjects with offsets are of known ones."""
        found = replace(found, drifts=self._gap_in_time(order, subjects).is_clear)
        if found.offsets:
            first, second = Question(time=order.name), Question(group=found.offsets)
            return replace(found, first=first, second=second, subjects=None)
        if found.drifts:
            return replace(found, second=replace(found.first, time=None))
        other = self._mattering_most(candidates, subjects)
        return self._of_new(found, other, allowed) if other else found
