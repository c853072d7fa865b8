"""What is predicted: classes, perhaps in an order, or a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...columns.category import Category
from ...columns.column import Column
from ...columns.distribution import Distribution
from ...columns.feature import Feature
from ...columns.number import Number
from ...columns.roles import check_classes, holds_classes
from ...columns.spelling import positions
from ...columns.table import Table
from ...engine import Array
from ...fitting.decisions import positive_index
from ...runtime.errors import InputError
from ...runtime.wording import listed

TASKS = ("classes", "number")


@dataclass(frozen=True)
class Target:
    """Its values are floats, NaN where a row has none: the number, or the index of the class."""

    feature: Feature
    is_ordered: bool = False

    @classmethod
    def of(
        cls, table: Table, column: Column, task: str | None, order: Sequence[str] | None
    ) -> "Target":
        if task not in (None, *TASKS):
            raise InputError(f'--task must be "classes" or "number", not "{task}".')
        if order and task == "number":
            raise InputError("--order is for classes, so it does not go with --task number.")
        order = order or (column.order if task != "number" else None)
        if task == "number" or not (task or order or holds_classes(table, column)):
            if len(set(Distribution.of(table.numbers(column)).extremes)) < 2:
                raise InputError(
                    f'Column "{column.name}" does not vary, so there is nothing to learn.'
                )
            return cls(Number(column.name))
        labels = column.labels.drop_nulls()
        classes = labels.unique().sort().to_list()
        check_classes(column.name, classes, len(labels))
        if order:
            classes = _in_order(classes, [str(label).strip() for label in order], not column.order)
        return cls(Category(column.name, tuple(classes)), bool(order) and len(classes) > 2)

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def classes(self) -> Array:
        return np.array(self.feature.levels, str)

    @property
    def is_number(self) -> bool:
        return not self.feature.levels

    def read(self, table: Table, column: Column) -> Array:
        """Each row's value."""
        return self.feature.read(table, column).cells

    def known(self, values: Array) -> tuple[Array, Array]:
        """The rows that have a value; and those values, as integers if they are classes."""
        rows = np.flatnonzero(~np.isnan(values))
        return rows, values[rows] if self.is_number else values[rows].astype(np.int16)

    def labels(self, y: Array) -> Array | pl.Series:
        """`y` as an estimator is given it. An Enum keeps the classes' order, and is small."""
        if self.is_number:
            return y
        names = list(self.feature.levels)
        return pl.Series(names, dtype=pl.Enum(names)).gather(y)


def _in_order(classes: list[str], order: list[str], all_must_occur: bool) -> list[str]:
    found = positions(order, classes)
    if all_must_occur and -1 in found:
        raise InputError(
            f'--order names "{order[found.index(-1)]}", but the classes are {listed(classes, 20)}.'
        )
    found = [index for index in found if index >= 0]
    if sorted(found) != list(range(len(classes))):
        raise InputError(f"--order must name each class once: {listed(classes, 20)}.")
    return [classes[index] for index in found] if len(classes) > 2 else classes


def positive_of(target: Target, y: Array, named: object) -> int | None:
    """Of two classes, the one that is looked for."""
    if named is None and len(target.classes) != 2:
        return None
    if target.is_number:
        raise InputError(f'"{target.name}" is a number, so it has no positive class.')
    return positive_index(target.classes, np.bincount(y, minlength=2), named)  # type: ignore[arg-type]
