"""Finding the column that names each row's subject, such as a patient with several visits.

A subject's column has many small groups, and the rows of a group are repeated measurements: some
columns stay constant, an occasion such as the year never repeats, or the errors are alike. A place
that merely predicts well, such as a postcode, shows only the last of these.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ...columns.recognition import is_named_like_a_subject, is_unnamed_first
from ...columns.table import Table
from ...engine import Array
from ...runtime.wording import listed

_MANY = 10  # groups
_MOST_OCCASIONS = 50  # rows of a subject
_NESTED = 0.95  # of the samples must be of one patient, for the patient to hold them
_COMPARED = 60  # other columns
_CONSTANT = 0.95  # a likeness, which is 0 by chance and 1 where all rows of a group are equal
_ALIKE_ERRORS, _ALIKE_COLUMNS = 0.25, 0.5
_MOSTLY = 1 / 3  # of the other columns; where so many are constant, they describe the subject
_SELDOM = 0.25  # of the repeats that chance would give, which an occasion has at most
_BEYOND_CHANCE = 3.5  # standard errors
_REPEATS = "it is an identifier that repeats"


class Subjects(NamedTuple):
    """A column that is taken for the subjects, and why."""

    name: str
    why: str
    is_doubtful: bool = False


def unlikeness(values: Array, are_classes: bool) -> Array:
    """How much each value differs from the next, as a multiple of what any two do on average."""
    if are_classes:
        shares = np.unique(values, return_counts=True)[1] / len(values)
        return (values[1:] != values[:-1]) / (1 - shares @ shares or 1)
    return np.diff(values, axis=0) ** 2 / (2 * values.var(axis=0) + 1e-300)


def _equal_pairs(codes: Array) -> float:
    counts = np.unique(codes, return_counts=True)[1].astype(float)
    return float(counts @ (counts - 1) / 2)


def _codes(table: Table, name: str) -> Array:
    """A whole number for each value, rising with the values if they are numbers; -1 for a gap."""
    column = table[name]
    if table.kinds[name].name == "number" and not column.parsed.words.size:
        ranks = np.unique(column.numbers, return_inverse=True)[1]
        return np.where(np.isnan(column.numbers), -1, ranks)
    return column.categories.rank("dense").cast(int).fill_null(-1).to_numpy()


@dataclass(frozen=True)
class _Evidence:
    """The columns that a grouping of the rows is judged by, and what they leave of the target."""

    codes: dict[str, Array]
    is_number: dict[str, bool]
    outcome: Array  # (rows, outputs), with NaN in unlabelled rows

    @cached_property
    def errors(self) -> Array:
        """Of a ridge regression on the numbers' ranks and on the categories of few levels."""
        is_known, parts = ~np.isnan(self.outcome[:, 0]), [np.ones((len(self.outcome), 1))]
        for name, codes in self.codes.items():
            if self.is_number[name]:
                parts.append(rankdata(codes)[:, None] / len(codes))
            elif codes.max() < _MANY:
                parts.append(codes[:, None] == np.unique(codes))
        basis = np.hstack(parts)[:, : is_known.sum() // 4 + 1]
        known = basis[is_known]
        slopes = np.linalg.solve(
            known.T @ known + np.eye(basis.shape[1]), known.T @ self.outcome[is_known]
        )
        return self.outcome - basis @ slopes


class _Grouping:
    """The rows in the order of one column's values, so that neighbours are mostly of one group."""

    def __init__(self, name: str, codes: Array) -> None:
        self.name, self.codes = name, codes
        rows = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
        self.rows = rows[np.argsort(codes[rows], kind="stable")]
        self.is_same = np.diff(codes[self.rows]) == 0
        self.count = 1 + int((~self.is_same).sum())
        self.size = len(rows) / self.count

    def likeness(self, steps: Array) -> float:
        """How much less the rows of a group differ than those of neighbouring groups. Along a
        scale such as the age, neighbouring values are alike too, so that gives about 0."""
        within, between = steps[self.is_same], steps[~self.is_same]
        if not len(within) or not between.any():
            return 0.0
        return float(1 - within.mean() / between.mean())

    def has_occasion(self, other: Array) -> bool:
        """Whether the values of `other`, which repeat in the table, seldom do within a group."""
        subject_codes, other = self.codes[self.rows], other[self.rows] + 1
        by_chance = (
            _equal_pairs(subject_codes) * _equal_pairs(other) / _equal_pairs(0 * subject_codes)
        )
        found = _equal_pairs(subject_codes.astype(np.int64) * (other.max() + 1) + other)
        return bool(found < _SELDOM * by_chance and by_chance > _BEYOND_CHANCE**2)

    def has_alike(self, errors: Array) -> bool:
        steps = np.nan_to_num(unlikeness(np.nan_to_num(errors[self.rows]), False)).mean(axis=1)
        least = max(_ALIKE_ERRORS, _BEYOND_CHANCE / np.sqrt(self.is_same.sum()))
        return bool(1 - steps[self.is_same].mean() > least and self.likeness(steps) > least)

    def is_nested_in(self, outer: "_Grouping") -> bool:
        pairs = np.unique(np.column_stack([self.codes, outer.codes])[self.rows], axis=0)
        return self.count >= _NESTED * len(pairs)


def _by_the_rows(groups: _Grouping, evidence: _Evidence, is_label: bool) -> Subjects | None:
    """The column `is_label` if its values are words, or numbers that were dealt out in turn."""
    if groups.count < _MANY or not groups.is_same.sum() >= _MANY:
        return None
    constant, occasions, likenesses = [], [], []
    for name, codes in evidence.codes.items():
        if name == groups.name:
            continue
        ordered = codes[groups.rows]
        steps = np.diff(ordered)
        if (steps >= 0).all() or (steps <= 0).all():  # it only restates the column, as a log does
            continue
        if groups.likeness(unlikeness(ordered, True)) > _CONSTANT:
            constant.append(name)
        elif groups.has_occasion(codes):
            occasions.append(name)
        likenesses.append(groups.likeness(unlikeness(ordered, not evidence.is_number[name])))
    if not likenesses or groups.size > _MOST_OCCASIONS:
        return None
    has_errors = bool(np.nan_to_num(evidence.outcome).any()) and groups.has_alike(evidence.errors)
    found = [f"they keep the same {listed(constant, 3)}"] * bool(constant)
    found += ["their errors are alike"] * has_errors
    if occasions and found:
        why = f"its rows with one value each have another {listed(occasions[:1])}"
        return Subjects(groups.name, f"{why}, and {' and '.join(found)}")
    if (
        is_label
        and groups.size <= groups.count
        and len(constant) >= max(2, _MOSTLY * len(likenesses))
    ):
        return Subjects(groups.name, f"it has many small groups of rows, and {found[0]}", True)
    if has_errors and np.median(likenesses) > _ALIKE_COLUMNS:
        return Subjects(groups.name, "its rows with one value are alike, and so are their errors")
    return None


def _could_name_subjects(table: Table, name: str) -> bool:
    kind = table.kinds[name].name
    if name == table.names[0] and is_unnamed_first(name) and table.headed:
        return False
    if kind == "number":
        return not np.nan_to_num(table[name].numbers[:1000] % 1, posinf=0).any()
    return kind in ("identifier", "category", "many levels")


def find_subjects(
    table: Table, outcome: Array | None, spoken_for: Collection[str], features: Collection[str]
) -> Subjects | None:
    """The column of subjects, if there is one.

    Parameters
    ----------
    table : Table
    outcome : ndarray of shape (rows, outputs), optional
        What the columns should go with; NaN in unlabelled rows. Without it, only a name tells.
    spoken_for : collection of str
        Columns that have another role.
    features : collection of str
        Columns that are to stay features.
    """
    free = [name for name in table.names if name not in spoken_for]
    free = free[:_COMPARED] + free[_COMPARED:][-_COMPARED // 4 :]
    kinds = {name: table.kinds[name].name for name in free}
    codes = {name: _codes(table, name) for name in free if kinds[name] != "empty"}
    compared = {n: codes[n] for n in codes if kinds[n] not in ("identifier", "constant", "text")}
    is_number = {name: kinds[name] == "number" for name in compared}
    evidence = None if outcome is None else _Evidence(compared, is_number, outcome)
    found: list[tuple[_Grouping, Subjects]] = []
    for name in codes:
        if name in features or not _could_name_subjects(table, name):
            continue
        groups = _Grouping(name, codes[name])
        if groups.count < 2 or not groups.is_same.any():
            continue
        numbers = table[name].numbers[groups.rows]
        is_label = kinds[name] != "number" or np.ptp(numbers) < _MANY * groups.count
        if kinds[name] == "identifier" and is_named_like_a_subject(name):
            found.append((groups, Subjects(name, _REPEATS)))
        elif evidence and (subjects := _by_the_rows(groups, evidence, is_label)):
            found.append((groups, subjects))
    return _holding_the_others(found)


def samples_as_subjects(table: Table, spoken_for: Collection[str]) -> Subjects | None:
    """The samples of a folder or of a table of samples; or their donors, if some gave several."""
    if not table.sample or table.sample in spoken_for:
        return None
    count = table[table.sample].categories.n_unique()
    for name in table.sample_labels:
        is_key = table.kinds[name].name == "identifier" and is_named_like_a_subject(name)
        if is_key and name not in spoken_for and table[name].categories.n_unique() < count:
            return Subjects(name, _REPEATS)
    return Subjects(table.sample, "it names each row's sample") if count > 1 else None


def is_constant_in_samples(table: Table, name: str) -> bool:
    """Whether all rows of a sample have one value in this column."""
    samples = _Grouping(str(table.sample), _codes(table, str(table.sample)))
    return samples.is_nested_in(_Grouping(name, _codes(table, name)))


def _holding_the_others(found: list[tuple[_Grouping, Subjects]]) -> Subjects | None:
    """Of those that repeat much, the finest; or a coarser one that holds it, as a patient does his
    samples."""
    most = max((groups.is_same.sum() for groups, _ in found), default=0)
    often = [pair for pair in found if 4 * pair[0].is_same.sum() >= most]
    if not often:
        return None
    (chosen, subjects), *coarser = sorted(often, key=lambda pair: -pair[0].count)
    for groups, outer in coarser:
        is_subject = outer.why == _REPEATS or groups.count >= _NESTED * chosen.count
        if is_subject and groups.count >= _MANY and chosen.is_nested_in(groups):
            chosen, subjects = groups, outer
    return subjects
