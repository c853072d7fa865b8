"""Columns whose values repeat in groups; and what their names and rows say that the groups are.

None of this says whether a grouping matters, which the probe does. It says only which of two true
scores comes first, and whether a model may keep the groups' names.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...columns.cells.date_spellings import MONTH_OF
from ...columns.detect.recognition import is_named_like_a_measurement
from ...columns.table import Table
from ...engine import Array
from ...io.column_names import words_of_name
from ...wording.role_decisions import SubjectEvidence, SubjectSign
from .people import may_name_people
from .subjects import MANY_GROUPS, Grouping, holds_row_names

_COMPARED = 60  # columns from the left of a wide table; a quarter as many are taken from the right
FEWEST_GROUPS = 5  # and only if the rows say that those are subjects
_REPEATED = 0.25  # of the rows must repeat a value, for a column to have groups
_SELDOM = 0.25  # of the repeats that chance would give, which an occasion has at most
_FEWEST_REPEATS = 12  # that chance would give, for their absence to show anything
_ALIKE = 0.5  # of a column's variance lies between the groups
_EVEN_WORDS = 3  # a column must amount to so many groups of equal size, or one level is all of it
_EVEN_NUMBERS = 7  # more for a number, as an amount that is mostly 0 has a few such groups too
_UNEVEN = 0.2  # the roots of an amount's counts spread by this share of their mean; codes' do less
_SMOOTH = 0.4  # and those of neighbouring values correlate at least so
_NEARLY_ALL = 0.9  # of the rows; a column with one value in so many is constant in any group
_BANDS = 6  # at most; enough to follow a bent effect, and too few to follow single values
_VALUES_OF_A_BAND = 5  # so that the effects of codes cancel within one
_ALONG_A_SCALE = 0.4  # of what a measurement's values tell of the target, a few bands of them do
_RUNS_OF_A_GROUP = 1.5  # on average, if the groups follow one another but for a few stray rows
_MOSTLY = 0.7  # of the rows take the next value of a cycle; the others start it anew, or skip one
_LOOKED_AT = 200  # values; enough to show that a column holds more than the names of months

_GROUPING_KINDS = "number", "category", "many levels", "identifier", "text"
_CYCLE = re.compile(r"\b(month|mon|mo|weekday|week|hour|hr|minute|quarter|qtr|season|yday|doy)\b")
_CYCLE_LENGTHS = (12, 24, 52, 53, 365, 366)  # months, hours, weeks, and days of the year
_SEX = re.compile(r"\b(sex|gender|male|female|woman|girl|boy)\b")


def share_between(groups: Grouping, values: Array) -> float:
    """Of the variance of (rows, outputs) `values`, beyond what chance puts between the groups."""
    is_known = (groups.codes >= 0) & ~np.isnan(values).any(axis=1)
    codes = groups.codes[is_known]
    values = values[is_known]
    sizes = np.bincount(codes)
    freedom = len(values) - np.count_nonzero(sizes)
    if freedom <= 0 or not np.ptp(values, axis=0).any():
        return 0.0
    sums = np.column_stack([np.bincount(codes, part) for part in values.T])
    means = sums / sizes.clip(1)[:, None]
    within = ((values - means[codes]) ** 2).sum() / freedom
    return float(1 - within / values.var(axis=0, ddof=1).sum())


def has_occasion(groups: Grouping, other: Grouping) -> bool:
    """Whether the values of `other`, which repeat in the table, seldom do within a group."""

    def pairs(sizes: Array) -> float:
        return float(sizes @ (sizes - 1.0) / 2)

    crossed = groups.crossed(other)
    in_all = max(pairs(np.array([len(groups.codes)])), 1)
    by_chance = pairs(groups.sizes) * pairs(other.sizes) / in_all
    is_filled = crossed.sum() > len(groups.codes) / 2
    return bool(is_filled and by_chance > _FEWEST_REPEATS and pairs(crossed) < _SELDOM * by_chance)


@dataclass(frozen=True, eq=False)
class Groups:
    """A `grouping` of a table's labelled rows, beside the `others` of its columns. `working` is
    what the columns should go with."""

    table: Table
    grouping: Grouping
    others: list[Grouping]
    working: Array

    @property
    def name(self) -> str:
        return self.grouping.name

    @property
    def is_number(self) -> bool:
        return self.table.kinds[self.name].name == "number"

    @cached_property
    def is_whole(self) -> bool:
        """Whether its values are words or whole numbers, each of which may have its own effect."""
        numbers = self.table[self.name].numbers
        return not (self.is_number and np.nan_to_num(numbers % 1, posinf=0).any())

    @cached_property
    def _comes_in_runs(self) -> bool:
        changes = np.count_nonzero(np.diff(self.grouping.codes))
        return bool(changes < _RUNS_OF_A_GROUP * self.grouping.count)

    @cached_property
    def is_measured(self) -> bool:
        """Whether it is an amount. Near values of one are about as common, which codes are not."""
        if not self.is_number:
            return False
        if not self.is_whole or is_named_like_a_measurement(self.name):
            return True
        roots = np.sqrt(self.grouping.sizes)
        apart = roots - roots.mean()
        is_uneven = roots.std() > _UNEVEN * roots.mean()
        return bool(is_uneven and apart[1:] @ apart[:-1] > _SMOOTH * apart @ apart)

    @cached_property
    def has_a_scale(self) -> bool:
        """Whether it is a number whose size says something, so that a new value is no stranger."""
        if not self.is_number or self.is_measured:
            return self.is_measured
        codes = self.grouping.codes
        sizes = self.grouping.sizes
        count = int(np.clip(len(sizes) // _VALUES_OF_A_BAND, 2, _BANDS))
        band = (sizes.cumsum() - sizes / 2) * count // sizes.sum()
        bands = Grouping.of_cells(self.name, np.where(codes < 0, np.nan, band[codes]))
        told_by_bands = share_between(bands, self.working)
        told_by_values = share_between(self.grouping, self.working)
        return told_by_bands > _ALONG_A_SCALE * told_by_values

    @cached_property
    def is_of_the_calendar(self) -> bool:
        """Whether it is a month, a week or an hour, of which no new ones can come."""
        if not self.is_number:
            values = self.table[self.name].categories.drop_nulls().unique().head(_LOOKED_AT)
            return values.str.to_lowercase().str.strip_chars(".").is_in(list(MONTH_OF)).all()
        if _CYCLE.search(words_of_name(self.name)):
            return True
        numbers = self.table[self.name].numbers
        count = self.grouping.count
        is_counted = np.nanmin(numbers) in (0, 1) and np.nanmax(numbers) <= count
        return bool(count in _CYCLE_LENGTHS and is_counted and self._cycles)

    @property
    def _cycles(self) -> bool:
        """Whether most rows have the value after that of the row before."""
        return bool((np.diff(self.grouping.codes) == 1).mean() > _MOSTLY)

    @cached_property
    def is_label(self) -> bool:
        """Whether its values may be names. Numbers that were dealt out in turn are, even if the
        first half of them went to the patients."""
        if not self.has_a_scale:
            return True
        numbers = self.table[self.name].numbers
        is_dealt = self._comes_in_runs and np.nanmax(numbers) - np.nanmin(numbers) < len(numbers)
        return is_dealt and self.is_whole and not is_named_like_a_measurement(self.name)

    @cached_property
    def _traits(self) -> list[str]:
        """The columns that stay the same within a group, but do not restate it, as a log does."""
        order = np.argsort(self.grouping.codes, kind="stable")
        order = order[self.grouping.codes[order] >= 0]
        traits = []
        for other in self.others:
            is_varied = other.count > 1 and other.sizes.max() < _NEARLY_ALL * other.sizes.sum()
            if not is_varied:
                continue
            steps = np.diff(other.codes[order])
            rises_and_falls = steps.min() < 0 < steps.max()
            if rises_and_falls and self.grouping.is_nested_in(other):
                traits.append(other.name)
        return traits

    @cached_property
    def may_name_people(self) -> bool:
        """By its name, by the form of its values, or as each of its groups has one sex."""
        are_subjects = self.has_one_target or bool(self._occasion) or len(self._traits) > 1
        have_one_sex = any(_SEX.search(words_of_name(name)) for name in self._traits)
        return self.is_label and may_name_people(self.table[self.name], are_subjects, have_one_sex)

    @property
    def are_individuals(self) -> bool:
        """Whether its groups may be people, with traits of their own or a row for each time."""
        return self.may_name_people and (len(self._traits) > 1 or bool(self._occasion))

    @cached_property
    def _occasion(self) -> str | None:
        """The first column of which each group has each value about once, such as a visit."""
        for other in self.others:
            if has_occasion(self.grouping, other):
                return other.name
        return None

    @cached_property
    def has_one_target(self) -> bool:
        return share_between(self.grouping, self.working) > 1 - 1e-9

    @cached_property
    def as_subjects(self) -> SubjectEvidence | None:
        """Why the rows of a group look like repeated measurements of one subject, if they do."""
        if not self.is_label:
            return None
        if self.has_one_target:
            return SubjectEvidence(SubjectSign.ONE_TARGET)
        if self._occasion:
            return SubjectEvidence(SubjectSign.OCCASIONS, [self._occasion])
        if self.are_individuals:
            return SubjectEvidence(SubjectSign.TRAITS, self._traits)
        varying = [other for other in self.others if not self.grouping.is_nested_in(other)]
        measured = [other for other in varying if self.table.kinds[other.name].name == "number"]
        ranks = (np.where(other.codes < 0, np.nan, other.codes)[:, None] for other in measured)
        shares = [share_between(self.grouping, part) for part in ranks]
        if len(shares) > 1 and np.median(shares) > _ALIKE:
            return SubjectEvidence(SubjectSign.ALIKE_ROWS)
        return None

    @property
    def is_candidate(self) -> bool:
        """A few groups are mostly all the kinds that there are, and then no new one can come. An
        amount has groups only where it stands for something that has other traits too."""
        sizes = self.grouping.sizes
        as_if_even = sizes.sum() ** 2 / (sizes**2.0).sum()  # an amount that is mostly 0 has few
        if len(sizes) >= MANY_GROUPS:
            is_spread = as_if_even >= (_EVEN_NUMBERS if self.is_number else _EVEN_WORDS)
            return bool(is_spread and (self.is_label or not self.is_measured or self._traits))
        return self.grouping.count >= FEWEST_GROUPS and self.is_label and self.has_one_target


def groups_in(table: Table, rows: Array, working: Array, free: Collection[str]) -> Iterator[Groups]:
    """Each of the `free` columns whose values repeat among these `rows`, but for the calendar's."""
    names = [name for name in table.names if name in free and not holds_row_names(table, name)]
    left, rest = names[:_COMPARED], names[_COMPARED:]
    kinds = {name: table.kinds[name].name for name in left + rest[-_COMPARED // 4 :]}
    groupings = [Grouping.of(table, name, rows) for name, kind in kinds.items() if kind != "empty"]
    for grouping in groupings:
        is_plain = kinds[grouping.name] in _GROUPING_KINDS
        if is_plain and grouping.count > 1 and grouping.repeats > _REPEATED * len(rows):
            others = [other for other in groupings if other is not grouping]
            groups = Groups(table, grouping, others, working)
            if not groups.is_of_the_calendar:
                yield groups
