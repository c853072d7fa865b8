"""A fit that is ready to run: its recipe, its rows and its splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...cluster.splitting import Split
from ...columns.coded import Coded
from ...columns.column import value_numbers
from ...engine import Array
from ...fitting.splits import copies, linked
from ...fitting.table_model import TableModel
from ..common import remarks
from ..common.answers import USUAL_COVERAGE, Answers, Assessment
from ..common.dataset import Dataset
from ..common.models import noting
from ..common.streaming import coded_blocks, on_disk
from ..common.targets import positive_of
from .folds import random_splits, splits_in_time, times_of
from .options import ModelOptions, recipe_of
from .roles import Roles
from .validation import Labelled, Recipe, Validation, held_rows, validate


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`rows` are the `labelled` rows of `data`; the `splits` of them keep `groups` whole."""

    data: Dataset
    roles: Roles
    recipe: Recipe
    positive: int | None
    coverage: float | None
    labelled: Array
    rows: Labelled
    groups: Array
    splits: list[Split]

    @classmethod
    def of(cls, data: Dataset, roles: Roles, options: ModelOptions, folds: int) -> "Plan":
        table = data.table
        labelled, y = roles.target.known(roles.values(table))
        positive = positive_of(roles.target, y, options.settings.get("positive", options.positive))
        recipe = recipe_of(options, data, roles.target, positive)
        subjects = value_numbers(table[roles.group]) if roles.group else None
        rows = Labelled(data.X, np.zeros(len(table)), subjects, table.weights)
        rows = replace(rows.take(labelled) if len(y) < len(table) else rows, y=y)

        records = copies(rows.X.array if isinstance(rows.X, Coded) else rows.X, y)
        groups = linked(records, rows.subjects)
        if roles.time:
            splits = splits_in_time(times_of(table, table[roles.time], labelled), groups, folds)
        else:
            splits = random_splits(y, groups, folds, options.seed)
        data.remarks.extend(_remarks(data, roles, y, records, len(splits), folds))
        return cls(
            data=data,
            roles=roles,
            recipe=recipe,
            positive=positive,
            coverage=options.coverage,
            labelled=labelled,
            rows=rows,
            groups=groups,
            splits=splits,
        )

    @property
    def unfitted(self) -> TableModel:
        return TableModel(
            self.data.schema,
            self.recipe.estimator,
            tuple(self.data.source.options.missing),
            target=self.roles.target.feature,
            is_ordered=self.roles.target.is_ordered,
            group=self.roles.group,
            coverage=self.coverage,
        )

    def carry_out(self) -> tuple[TableModel, int, Validation]:
        """The final model, the count of the rows that it learned from, and the folds' answers."""
        streams, level = self.data.source.streams, self.coverage or USUAL_COVERAGE
        with noting(self.data.remarks):
            validation = validate(
                self.recipe, self.rows, self.splits, level, with_final=not streams
            )
            final, count = validation.final, len(self.labelled)
            if streams:
                final, count = fit_on_all(self.recipe, self.data, self.roles)
        return self.unfitted.holding(final), count, validation

    def assessed(self, answers: Answers) -> Assessment:
        """`answers` for the held rows, in the order of the splits, beside the truth."""
        order = held_rows(self.splits)[0]
        return Assessment(
            target=self.roles.target,
            table=self.data.table,
            rows=self.labelled[order],
            y=self.rows.y[order],
            answers=answers,
            groups=self.groups[order],
            positive=self.positive,
            coverage=self.coverage or USUAL_COVERAGE,
        )


def _remarks(
    data: Dataset, roles: Roles, y: Array, records: Array, count: int, asked: int
) -> Iterator[str]:
    """`records` is equal for the copies of a record; `count` folds were made."""
    table, target = data.table, roles.target
    if data.is_sample:
        yield remarks.on_validated_sample(len(table), data.total)
    if lacking := len(table) - len(y):
        yield remarks.on_unlabelled_rows(lacking, data.is_sample)
    if repeats := len(records) - len(np.unique(records)):
        yield remarks.on_copies(repeats)
    if count < asked:
        yield remarks.on_few_folds(count, bool(roles.time))
    if not target.is_number:
        is_rare = np.bincount(y, minlength=len(target.classes)) < count
        if is_rare.any():
            yield remarks.on_rare_classes(target.classes[is_rare].tolist())


def fit_on_all(recipe: Recipe, data: Dataset, roles: Roles) -> tuple[BaseEstimator, int]:
    """The model of all labelled rows, and their count."""
    values, subjects = [], []

    def labelled() -> Iterator[Array]:
        for block, X in coded_blocks(data):
            rows, y = roles.target.known(roles.values(block))
            values.append(y)
            if roles.group:
                names = block[roles.group].text[rows].str.to_lowercase()
                subjects.append(
                    names.fill_null(pl.Series(block.lines[rows]).cast(str) + "\n").hash().to_numpy()
                )
            yield X[rows]

    with on_disk(data, labelled(), data.schema.columns) as X:
        groups = np.concatenate(subjects) if subjects else None
        return recipe.fit(Labelled(X, np.concatenate(values), groups)), len(X)
