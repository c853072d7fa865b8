"""A fit that is ready to run: its recipe, its rows and its splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from ..engine import Array
from ..fitting.splits import copies, linked
from ..frames import Coded
from ..shaped.estimator import Shaped
from ..tables import TableModel
from ..tables.model import Features
from . import remarks
from .answers import USUAL_COVERAGE, Answers, Assessment
from .casting import Cast
from .dataset import Dataset
from .folds import Split, random_splits, splits_in_time, times_of
from .models import noting
from .recipes import Wishes, positive_of, recipe_of
from .streaming import fit_on_all
from .subjects import numbered
from .validation import Labelled, Recipe, Validation, held_rows, validate


def features_for(estimator: BaseEstimator, data: Dataset) -> Features:
    """The default models set slips aside by themselves; the others get gaps for them."""
    return data.tamed if data.is_dense and not isinstance(estimator, Shaped) else data.X


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`rows` are the `labelled` rows of `data`; the `splits` of them keep `groups` whole."""

    data: Dataset
    cast: Cast
    recipe: Recipe
    positive: int | None
    coverage: float | None
    labelled: Array
    rows: Labelled
    groups: Array
    splits: list[Split]

    @classmethod
    def of(cls, data: Dataset, cast: Cast, wishes: Wishes, folds: int) -> "Plan":
        table = data.table
        labelled, y = cast.target.known(cast.values(table))
        positive = positive_of(cast.target, y, wishes.settings.get("positive", wishes.positive))
        recipe = recipe_of(wishes, data, cast.target, positive)
        subjects = numbered(table[cast.group]) if cast.group else None
        rows = Labelled(
            features_for(recipe.estimator, data), np.zeros(len(table)), subjects, table.weights
        )
        rows = replace(rows.take(labelled) if len(y) < len(table) else rows, y=y)

        records = copies(rows.X.array if isinstance(rows.X, Coded) else rows.X, y)
        groups = linked(records, rows.subjects)
        if cast.time:
            splits = splits_in_time(times_of(table, table[cast.time], labelled), groups, folds)
        else:
            splits = random_splits(y, groups, folds, wishes.seed)
        data.remarks.extend(_remarks(data, cast, y, records, len(splits), folds))
        return cls(
            data=data,
            cast=cast,
            recipe=recipe,
            positive=positive,
            coverage=wishes.coverage,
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
            target=self.cast.target.feature,
            is_ordered=self.cast.target.is_ordered,
            group=self.cast.group,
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
                final, count = fit_on_all(self.recipe, self.data, self.cast)
        return self.unfitted.holding(final), count, validation

    def assessed(self, answers: Answers) -> Assessment:
        """`answers` for the held rows, in the order of the splits, beside the truth."""
        order = held_rows(self.splits)[0]
        return Assessment(
            target=self.cast.target,
            table=self.data.table,
            rows=self.labelled[order],
            y=self.rows.y[order],
            answers=answers,
            groups=self.groups[order],
            positive=self.positive,
            coverage=self.coverage or USUAL_COVERAGE,
        )


def _remarks(
    data: Dataset, cast: Cast, y: Array, records: Array, count: int, asked: int
) -> Iterator[str]:
    """`records` is equal for the copies of a record; `count` folds were made."""
    table, target = data.table, cast.target
    if data.is_sample:
        yield remarks.on_validated_sample(len(table), data.total)
    if target.is_number:
        is_wild = np.isnan(cast.values(table)) & ~np.isnan(table[target.name].numbers)
        yield from remarks.on_wild_targets(table, target.name, np.flatnonzero(is_wild).tolist())
    if lacking := len(table) - len(y):
        yield remarks.on_unlabelled_rows(lacking, data.is_sample)
    if repeats := len(records) - len(np.unique(records)):
        yield remarks.on_copies(repeats)
    if count < asked:
        yield remarks.on_few_folds(count, bool(cast.time))
    if not target.is_number:
        is_rare = np.bincount(y, minlength=len(target.classes)) < count
        if is_rare.any():
            yield remarks.on_rare_classes(target.classes[is_rare].tolist())
