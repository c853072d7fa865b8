"""A fit that is ready to run: its recipe, its rows and its splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.coded import Coded
from ...columns.column import value_numbers
from ...engine import Array
from ...fitting.splits import Split, copies, linked
from ...fitting.table_model import TableModel
from ...targets.answers import Answers
from ...targets.base import Truth
from ...targets.classes import positive_of
from ..common import remarks
from ..common.assessment import USUAL_COVERAGE, Assessment
from ..common.dataset import Dataset
from ..common.models import noting
from ..common.streaming import coded_blocks, on_disk
from .drift import drift_in
from .folds import random_splits, splits_by_site, splits_in_time, times_of
from .options import ModelOptions, recipe_of
from .roles import Roles, on_roles
from .validation import Labelled, Recipe, Validation, held_rows, validate

# A small table is validated again and again, until the mean of its score is steady or the repeats
# have taken about as many rows and cells as one validation of a table that needs none.
_MOST_REPEATS = 16
_ROWS_OF_ALL_REPEATS, _CELLS_OF_ALL_REPEATS = 1500, 40_000
_STEADY = 0.008  # the standard error of that mean, which leaves five seeds within about 0.03
_FEWEST_TO_JUDGE = 4  # repeats, unless the first two agree all but exactly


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
    sites: Array | None
    folds: int
    seed: int

    @classmethod
    def of(
        cls, data: Dataset, roles: Roles, options: ModelOptions, folds: int, may_drift: bool
    ) -> "Plan":
        table, target = data.table, roles.target
        labelled, truth = target.known(table)
        named = options.settings.get("positive", options.positive)
        positive = None if target.span else positive_of(target, truth.y, named)
        subjects = value_numbers(table[roles.group]) if roles.group else None
        items = np.arange(len(table)) if data.is_matrix else None
        rows = Labelled(data.X, Truth(np.zeros(len(table))), subjects, table.weights, None, items)
        rows = replace(rows.take(labelled) if len(labelled) < len(table) else rows, truth=truth)
        key = truth.y if truth.spans is None else truth.y + np.pi * truth.spans
        records = copies(rows.X.array if isinstance(rows.X, Coded) else rows.X, key)
        groups = linked(records, rows.subjects)
        if isinstance(rows.X, Coded) and not data.is_matrix and (may_drift or roles.time):
            drift = drift_in(rows.X, truth.y, target.association(truth), groups)
            roles = replace(roles, drift=drift, time=roles.time or (drift.time if drift else None))
        plan = cls(
            data=data,
            roles=roles,
            recipe=recipe_of(options, data, target, positive),
            positive=positive,
            coverage=options.coverage,
            labelled=labelled,
            rows=replace(rows, times=times_of(table, roles.time, labelled)) if roles.time else rows,
            groups=groups,
            sites=value_numbers(table[roles.site])[labelled] if roles.site else None,
            folds=folds,
            seed=options.seed,
        )
        data.remarks[:0] = on_roles(roles)
        data.remarks.extend(plan._remarks(records))
        return plan

    def splits_of(self, repeat: int) -> list[Split]:
        if self.rows.times is not None:
            gap = self.roles.drift.reach if self.roles.drift else 0
            return splits_in_time(self.rows.times, self.groups, self.folds, gap)
        if self.sites is not None:
            return splits_by_site(self.sites, self.groups)
        strata = self.roles.target.strata(self.rows.truth)
        return random_splits(strata, self.groups, self.folds, self.seed + _APART * repeat)

    @cached_property
    def splits(self) -> list[Split]:
        return self.splits_of(0)

    @property
    def is_random(self) -> bool:
        return self.rows.times is None and self.sites is None

    def shuffled(self) -> "Plan":
        """The same, for new rows of the same period."""
        roles = replace(self.roles, time=None, drift=None)
        return replace(self, roles=roles, rows=replace(self.rows, times=None))

    @property
    def unfitted(self) -> TableModel:
        target = self.roles.target
        return TableModel(
            self.data.schema,
            self.recipe.estimator,
            tuple(self.data.source.options.missing),
            target=target.feature,
            is_ordered=target.is_ordered,
            group=self.roles.group,
            coverage=self.coverage,
            span=target.span,
        )

    def carry_out(self, repeats: int | None) -> tuple[TableModel, int, list[Validation]]:
        """The final model, the count of the rows that it learned from, and each repeat's
        answers."""
        streams, level = self.data.source.streams, self.coverage or USUAL_COVERAGE
        with noting(self.data.remarks):
            done = [validate(self.recipe, self.rows, self.splits, level, with_final=not streams)]
            final, count = done[0].final, len(self.labelled)
            if streams:
                final, count = fit_on_all(self.recipe, self.data, self.roles)
            while self.is_random and self._goes_on(done, repeats):
                splits = self.splits_of(len(done))
                done.append(validate(self.recipe, self.rows, splits, level, "Validating again"))
        return self.unfitted.holding(final), count, done

    def _goes_on(self, done: list[Validation], repeats: int | None) -> bool:
        if repeats is not None:
            return len(done) < repeats
        rows, width = len(self.labelled), (*self.rows.X.shape, 1)[1]
        most = min(
            _MOST_REPEATS, _ROWS_OF_ALL_REPEATS // rows, _CELLS_OF_ALL_REPEATS // (rows * width)
        )
        if len(done) >= most or len(done) == 1:
            return len(done) < most
        merits = [self.roles.target.merit(self.rows.truth, own.answers).value for own in done]
        error = np.std(merits, ddof=1) / np.sqrt(len(done))
        return bool(error > (_STEADY if len(done) >= _FEWEST_TO_JUDGE else _STEADY / 8))

    def assessed(self, repeats: Sequence[Answers]) -> Assessment:
        """Each repeat's answers for the held rows, beside the truth."""
        rows, folds = held_rows(self.splits)
        # Rows that drift are no independent evidence, but whole periods nearly are.
        groups = folds if self.roles.drift and folds.any() else self.groups[rows]
        return Assessment(
            target=self.roles.target,
            table=self.data.table,
            rows=self.labelled[rows],
            truth=self.rows.truth.take(rows),
            answers=Answers.averaged(repeats) if len(repeats) > 1 else repeats[0],
            groups=groups,
            positive=self.positive,
            coverage=self.coverage or USUAL_COVERAGE,
            repeats=repeats,
            sites=None if self.sites is None else self.sites[rows],
        )

    def validated(self, task: str, repeats: int = 1, **changes: Recipe | Labelled) -> Assessment:
        """With another `recipe` or other `rows`, on the same folds."""
        other = replace(self, **changes)  # type: ignore[arg-type]
        splits = (self.splits_of(repeat) if repeat else self.splits for repeat in range(repeats))
        return self.assessed(
            [validate(other.recipe, other.rows, own, task=task).answers for own in splits]
        )

    def _remarks(self, records: Array) -> Iterator[str]:
        """`records` is equal for the copies of a record."""
        data, classes, y, count = (
            self.data,
            self.roles.target.classes,
            self.rows.truth.y,
            len(self.splits),
        )
        if data.is_sample:
            yield remarks.on_validated_sample(len(data.table), data.total)
        if isinstance(self.rows.X, Coded):
            yield from self.roles.target.remarks(
                y, self.rows.X, lambda row: data.table.place(self.labelled[row])
            )
        if lacking := len(data.table) - len(y):
            yield remarks.on_unlabelled_rows(lacking, data.is_sample)
        if repeats := len(records) - len(np.unique(records)):
            yield remarks.on_copies(repeats)
        if count < self.folds and self.sites is None:
            yield remarks.on_few_folds(count, bool(self.roles.time))
        if len(classes) and (is_rare := np.bincount(y, minlength=len(classes)) < count).any():
            yield remarks.on_rare_classes(classes[is_rare].tolist())


_APART = 1_000_003  # between the seeds of repeats, so that those of two fits never meet


def fit_on_all(recipe: Recipe, data: Dataset, roles: Roles) -> tuple[BaseEstimator, int]:
    """The model of all labelled rows, and their count."""
    truths, subjects, times = list[Truth](), list[Array](), list[Array]()

    def labelled() -> Iterator[Array]:
        for block, X in coded_blocks(data):
            rows, truth = roles.target.known(block)
            truths.append(truth)
            if roles.group:
                names = block[roles.group].text[rows].str.to_lowercase()
                places = pl.Series(block.lines[rows]).cast(str) + "\n"
                subjects.append(names.fill_null(places).hash().to_numpy())
            if roles.time in data.schema.columns.names:
                times.append(X[rows, data.schema.columns.names.index(roles.time)])
            elif roles.time:
                times.append(times_of(block, roles.time, rows))
            yield X[rows]

    with on_disk(data, labelled(), data.schema.columns) as X:
        spans = [truth.spans for truth in truths if truth.spans is not None]
        exposure, groups, time = (
            np.concatenate(own) if own else None for own in (spans, subjects, times)
        )
        truth = Truth(np.concatenate([truth.y for truth in truths]), exposure)
        return recipe.fit(Labelled(X, truth, groups, None, time)), len(X)
