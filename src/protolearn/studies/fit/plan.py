"""A fit that is ready to run: its recipe, its rows and its splits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...auto.search.briefs import Brief
from ...columns.cells.column import value_numbers
from ...columns.remarks import on_left_out
from ...engine import Array
from ...fitting.conformal import USUAL_COVERAGE
from ...fitting.copies import kept_together
from ...fitting.splits import Split, splits_in_time
from ...runtime.errors import InputError
from ...store.table_model import TableModel
from ...targets.answers import Answers
from ...targets.classes import Classes, positive_of
from ...wording import remarks as wording
from ...wording.target_remarks import on_causes, on_far_targets
from ..data.dataset import Dataset
from ..data.labelled import Labelled
from ..data.source import Data
from ..fit_options import FitOptions
from ..roles.assignment import Roles
from ..roles.questions import Question
from ..validation.assessment import Assessment
from ..validation.cross_validation import Run, Validation, held_rows, run_on, side_by_side
from ..validation.folds import random_splits, splits_by_site, times_of
from ..validation.model_choice import recipe_of
from ..validation.recipe import FOR_A_SCORE, Recipe
from .setup import prepare

# The repeats of a small table's validation take at most about as many rows and cells as one
# validation of a table that needs none.
_MOST_REPEATS = 16
_ROWS_OF_ALL_REPEATS = 1500
_CELLS_OF_ALL_REPEATS = 40_000
# The second question needs only a rough score. No further fold is fitted once so many are held out.
_ROWS_FOR_A_SECOND = 2500
_GROUPS_FOR_A_SECOND = 100
_GAP = 0.03  # of drifting rows lie between those learned from and those held out
_APART = 1_000_003  # between the seeds of repeats, so that those of two fits never meet

Start = Brief | Run  # how a fold is to be fitted; or the run that it has had already


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`rows` are the `labelled` rows of `data`; the `splits` of them answer the `question`."""

    data: Dataset
    roles: Roles
    options: FitOptions
    recipe: Recipe
    positive: int | None
    labelled: Array
    rows: Labelled
    records: Array  # a number for each row, alike for copies and near copies
    question: Question
    sites: Array | None
    share_to_learn_from: float = 1.0  # of each random fold's training subjects

    @classmethod
    def read(cls, source: Data, options: FitOptions) -> "Plan":
        """Read a table, and decide how it is to be fitted and validated."""
        data, roles, options, records = prepare(source, options)
        table = data.table
        target = roles.target
        labelled, rows = Labelled.read(table, data.inputs, target)
        named = options.settings.get("positive", options.positive)
        positive = None if target.span else positive_of(target, rows.truth.y, named)
        if options.prevalence is not None:
            if positive is None or not isinstance(target, Classes):
                raise InputError("--prevalence is for two classes; for others, give a --weight.")
            target = replace(target, prevalence=(positive, options.prevalence))
            roles = replace(roles, target=target)
            _, truth = target.reader.known(table)
            rows = replace(rows, truth=truth)
        if records is None:
            records = rows.records()
        if roles.questions.has_near_copies:
            rows = replace(rows, subjects=records)
        elif roles.group:
            rows = replace(rows, subjects=value_numbers(table[roles.group])[labelled])
        if roles.time:
            times = times_of(table, roles.time, labelled, roles.questions.is_time_guessed)
            rows = replace(rows, times=times)
        return cls(
            data=data,
            roles=roles,
            options=options,
            recipe=recipe_of(options, data, target, positive),
            positive=positive,
            labelled=labelled,
            rows=rows,
            records=records,
            question=roles.questions.first,
            sites=value_numbers(table[roles.site])[labelled] if roles.site else None,
        )

    def asking(self, question: Question) -> "Plan":
        """The same model, on folds that answer another question."""
        rows = self.rows if question.time else replace(self.rows, times=None)
        return replace(self, question=question, rows=rows, sites=None)

    @cached_property
    def groups(self) -> Array:
        """A number for each row, alike for those that stay in one fold."""
        name = self.question.group
        subjects = value_numbers(self.data.table[name])[self.labelled] if name else None
        return kept_together(self.records, subjects)

    @property
    def _drifts(self) -> bool:
        """Only the user asks about later rows where those are like any others."""
        questions = self.roles.questions
        return bool(self.question.time) and (questions.drifts or self.question != questions.first)

    def splits_of(self, repeat: int) -> list[Split]:
        if name := self.question.time:
            times = times_of(self.data.table, name, self.labelled, allows_gaps=True)
            gap = int(_GAP * len(times)) if self.roles.questions.drifts else 0
            return splits_in_time(times, self.groups, self.options.folds, gap)
        if self.sites is not None:
            return splits_by_site(self.sites, self.groups)
        strata = self.roles.target.modeller.strata(self.rows.truth)
        seed = self.options.seed + _APART * repeat
        splits = random_splits(strata, self.groups, self.options.folds, seed)
        if self.share_to_learn_from < 1:
            return self._with_fewer_subjects(splits, seed)
        if self.question == self.roles.questions.first:
            return splits
        return self._enough_for_a_second(splits)

    def _with_fewer_subjects(self, splits: list[Split], seed: int) -> list[Split]:
        """Lots are drawn once, so all folds learn from the same subjects."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        n_groups = groups.max() + 1
        lots = np.random.default_rng(seed).permutation(n_groups) / n_groups
        is_kept = lots[groups] < self.share_to_learn_from
        return [Split(training[is_kept[training]], held) for training, held in splits]

    def _enough_for_a_second(self, splits: list[Split]) -> list[Split]:
        """The first folds, until they hold out enough rows and groups for a rough score."""
        rows = np.cumsum([len(split.held) for split in splits])
        groups = np.cumsum([len(np.unique(self.groups[split.held])) for split in splits])
        are_too_few = (rows < _ROWS_FOR_A_SECOND) | (groups < _GROUPS_FOR_A_SECOND)
        return splits[: np.count_nonzero(are_too_few) + 1]

    @cached_property
    def splits(self) -> list[Split]:
        return self.splits_of(0)

    @property
    def is_random(self) -> bool:
        return self.question.time is None and self.sites is None

    @property
    def most_repeats(self) -> int:
        """Of the validation, unless the user gives their number."""
        rows = len(self.rows)
        cells = math.prod(self.rows.X.shape)
        return min(_MOST_REPEATS, _ROWS_OF_ALL_REPEATS // rows, _CELLS_OF_ALL_REPEATS // cells)

    @property
    def rows_for_others(self) -> Labelled:
        """For a rival, or a single column. Subjects that the folds hold out would only mislead."""
        columns = self.rows.columns
        if not (self.question.group and len(columns) > 1):
            return self.rows
        kept = [j for j, feature in enumerate(columns.features) if not feature.may_be_new]
        return self.rows if len(kept) == len(columns) else self.rows.with_columns(kept)

    @property
    def unfitted(self) -> TableModel:
        return TableModel(
            self.data.schema,
            self.recipe.estimator,
            tuple(self.data.source.options.missing),
            target=self.roles.target,
            group=self.roles.group,
            coverage=self.options.coverage,
        )

    def assessed(self, repeats: Sequence[Answers]) -> Assessment:
        """Each repeat's answers for the held rows, beside the truth."""
        rows, folds = held_rows(self.splits)
        # Rows that drift are no independent evidence, but whole periods nearly are.
        groups = folds if self._drifts and folds.any() else self.groups[rows]
        return Assessment(
            target=self.roles.target,
            table=self.data.table,
            rows=self.labelled[rows],
            truth=self.rows.truth.take(rows),
            answers=Answers.averaged(repeats) if len(repeats) > 1 else repeats[0],
            groups=groups,
            positive=self.positive,
            coverage=self.options.coverage or USUAL_COVERAGE,
            repeats=repeats,
            sites=None if self.sites is None else self.sites[rows],
        )

    def validated(
        self,
        task: str,
        repeats: int = 1,
        brief: Brief = FOR_A_SCORE,
        starts: Mapping[tuple[int, int], Start] | None = None,
    ) -> Assessment:
        """The answers of folds that follow the `brief`, or their own `starts`. Those go by the
        repeat and the fold."""
        splits = [self.splits, *map(self.splits_of, range(1, repeats))]
        starts = starts or {}
        runs = {}
        jobs = {}
        for repeat, of_repeat in enumerate(splits):
            for fold, split in enumerate(of_repeat):
                start = starts.get((repeat, fold), brief)
                if isinstance(start, Run):
                    runs[repeat, fold] = start
                else:
                    jobs[repeat, fold] = partial(run_on, self.recipe, self.rows, split, start)
        runs |= zip(jobs, side_by_side(list(jobs.values()), self.rows, task))
        validations = [
            Validation(of_repeat, [runs[repeat, fold] for fold in range(len(of_repeat))])
            for repeat, of_repeat in enumerate(splits)
        ]
        return self.assessed([validation.answers for validation in validations])

    def remarks(self) -> Iterator[str]:
        """On the rows that are learned from, and on their folds."""
        data = self.data
        target = self.roles.target
        classes = target.classes
        y = self.rows.truth.y
        n_folds = len(self.splits)

        def place(row: int) -> str:
            return data.table.place(self.labelled[row])

        if self.options.scale == "none":
            yield wording.on_scaling(is_scaled=False)
        if data.is_sample:
            yield wording.on_validated_sample(len(data.table), data.total)
        if far := target.reader.far_values(y, self.rows.inputs.coded):
            yield from on_far_targets(far, target.name, place)
        yield from on_causes(target)
        if lacking := len(data.table) - len(y):
            hides_classes = data.source.anonymous and len(classes) > 0
            yield wording.on_unlabelled_rows(lacking, data.is_sample, hides_classes)
        if same := self.roles.other_times.same:
            yield from on_left_out(dict.fromkeys(same, wording.RESTATES_FOLLOW_UP))
        if unnamed := self.roles.questions.unnamed:
            yield from on_left_out(dict.fromkeys(unnamed, wording.MAY_NAME_PEOPLE))
        if repeated := len(y) - len(np.unique(self.records)):
            yield wording.on_copies(repeated)
        if n_folds < self.options.folds and self.sites is None:
            yield wording.on_few_folds(n_folds, bool(self.roles.time))
        if len(classes):
            is_rare = np.bincount(y, minlength=len(classes)) < n_folds
            if is_rare.any():
                yield wording.on_rare_classes(classes[is_rare].tolist())
