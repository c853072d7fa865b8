"""Columns that say by their names that they hold each row's subject, such as `patient_id`."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...columns.detect.recognition import is_named_like_a_subject, is_unnamed_first
from ...columns.table import Table
from ...engine import Array
from ...wording.role_decisions import SubjectEvidence, SubjectSign

MANY_GROUPS = 10  # fewer are more often all the kinds that there are than a sample of subjects
_NESTED = 0.95  # of the samples must be of one patient, for the patient to hold them
_OFTEN = 0.25  # of the repeats of another column, below which an identifier's are mere slips


class Subjects(NamedTuple):
    """A column that is taken for the subjects, and why."""

    name: str
    why: SubjectEvidence


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows by their value in one column. `codes` count from 0, and rise with the values if those
    are numbers; a gap has -1."""

    name: str
    codes: Array

    @classmethod
    def of(cls, table: Table, name: str, rows: Array | slice = slice(None)) -> "Grouping":
        column = table[name]
        if table.kinds[name].name == "number" and not column.parsed.words.size:
            return cls.of_cells(name, column.numbers[rows])
        return cls.of_cells(name, column.categories.rank("dense").cast(float).to_numpy()[rows])

    @classmethod
    def of_cells(cls, name: str, cells: Array) -> "Grouping":
        return cls(name, np.where(np.isnan(cells), -1, np.unique(cells, return_inverse=True)[1]))

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def repeats(self) -> int:
        """The rows that have the value of an earlier one."""
        return int(self.sizes.sum()) - self.count

    @property
    def units(self) -> Array:
        """`codes`, with each gap as a group by itself."""
        return np.where(self.codes < 0, self.count + np.cumsum(self.codes < 0) - 1, self.codes)

    def crossed(self, other: "Grouping") -> Array:
        """How many rows each pair of values has, of those that occur."""
        has_both = (self.codes >= 0) & (other.codes >= 0)
        pairs = self.codes[has_both].astype(np.int64) * other.count + other.codes[has_both]
        return np.unique(pairs, return_counts=True)[1]

    def is_nested_in(self, outer: "Grouping") -> bool:
        """Whether the rows of each group have one value there."""
        present = len(np.unique(self.codes[(self.codes >= 0) & (outer.codes >= 0)]))
        return present > self.count / 2 and present >= _NESTED * len(self.crossed(outer))


def holds_row_names(table: Table, name: str) -> bool:
    return name == table.names[0] and is_unnamed_first(name) and table.headed


def named_subjects(table: Table, spoken_for: Collection[str]) -> Subjects | None:
    """Of the identifiers that repeat much, the finest; or a coarser one that holds it, as a patient
    does his samples. The columns that are `spoken_for` have another role."""
    names = [name for name, kind in table.kinds.items() if kind.name == "identifier"]
    names = [name for name in names if name not in spoken_for and not holds_row_names(table, name)]
    groupings = [Grouping.of(table, name) for name in names if is_named_like_a_subject(name)]
    repeating = [groups for groups in groupings if groups.count > 1 and groups.repeats]
    if not repeating:
        return None
    most = max(groups.repeats for groups in repeating)
    often = [groups for groups in repeating if groups.repeats >= _OFTEN * most]
    chosen, *coarser = sorted(often, key=lambda groups: -groups.count)
    for groups in coarser:
        if groups.count >= MANY_GROUPS and chosen.is_nested_in(groups):
            chosen = groups
    return Subjects(chosen.name, SubjectEvidence(SubjectSign.REPEATED_IDENTIFIER))


def samples_as_subjects(table: Table, spoken_for: Collection[str]) -> Subjects | None:
    """The samples of a folder or of a table of samples; or their donors, if some gave several."""
    if not table.sample or table.sample in spoken_for:
        return None
    count = table[table.sample].categories.n_unique()
    for name in table.sample_labels:
        is_key = table.kinds[name].name == "identifier" and is_named_like_a_subject(name)
        if is_key and name not in spoken_for and table[name].categories.n_unique() < count:
            return Subjects(name, SubjectEvidence(SubjectSign.REPEATED_IDENTIFIER))
    if count <= 1:
        return None
    return Subjects(table.sample, SubjectEvidence(SubjectSign.NAMES_SAMPLES))


def is_constant_in_samples(table: Table, name: str) -> bool:
    """Whether all rows of a sample have one value in this column."""
    return Grouping.of(table, str(table.sample)).is_nested_in(Grouping.of(table, name))
