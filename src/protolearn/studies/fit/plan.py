"""A fit that is ready to run: its recipe, its rows and its splits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from ...auto.search.briefs import Brief
from ...columns.cells.column import value_numbers
from ...columns.coded import Coded
from ...columns.remarks import on_left_out
from ...columns.table import Table
from ...engine import Array
from ...engine.chunks.threads import single_threaded_blas
from ...engine.thinning import thinning
from ...fitting.census import Census, KeepsCensus
from ...fitting.conformal import USUAL_COVERAGE
from ...fitting.contracts import offers
from ...fitting.copies import copies, kept_together
from ...fitting.inputs import column_index
from ...fitting.splits import Split
from ...fitting.table_model import Features, TableModel
from ...runtime.errors import InputError
from ...targets.answers import Answers
from ...targets.classes import Classes, positive_of
from ...targets.target import Target
from ...targets.truth import Truth
from ...wording import remarks as wording
from ...wording.target_remarks import on_causes, on_far_targets
from ..data.dataset import Dataset
from ..data.dissimilarities import is_matrix, with_matrix
from ..data.sampling import Reading
from ..data.source import Data, Source
from ..data.streaming import coded_blocks, on_disk
from ..estimators import noting
from ..fit_options import FitOptions
from ..roles.assignment import Roles, find_roles, left_open
from ..roles.questions import FEWEST_PROBED, Inquiry, Question, Questions
from ..roles.time_orders import Order
from ..validation.assessment import Assessment
from ..validation.cross_validation import (
    FOR_A_FOLD,
    FOR_A_SCORE,
    Fitted,
    Labelled,
    Recipe,
    Run,
    Validation,
    held_rows,
    run_on,
    side_by_side,
)
from ..validation.folds import (
    random_splits,
    splits_by_site,
    splits_in_time,
    times_of,
    with_gaps_placed,
)
from ..validation.recipe import recipe_of

# A small table is validated again and again, until the mean of its score is steady or the repeats
# have taken about as many rows and cells as one validation of a table that needs none.
_MOST_REPEATS = 16
_ROWS_OF_ALL_REPEATS, _CELLS_OF_ALL_REPEATS = 1500, 40_000
_STEADY = 0.008  # the standard error of that mean, which leaves five seeds within about 0.03
_COUNTED = 100_000  # rows, which give the final model's shares to a third of a point
_ROWS_FOR_A_SECOND, _GROUPS_FOR_A_SECOND = 2500, 100  # held out; no further fold is fitted for it
_GAP = 0.03  # of drifting rows lie between those learned from and those held out
_FEWEST_TO_JUDGE = 4  # repeats, unless the first two agree all but exactly

Start = Brief | Run  # how a fold is to be fitted; or the run that it has had already


def _records(X: Features, truth: Truth) -> Array:
    key = truth.y if truth.spans is None else truth.y + np.pi * truth.spans
    return copies(X.array if isinstance(X, Coded) else X, key)


def _as_public(source: Source, table: Table, roles: Roles, target: Target) -> Roles:
    """With this `target`; for an anonymous model, as far as five rows or subjects share it."""
    if not source.anonymous:
        return roles
    units = value_numbers(table[roles.group]) if roles.group else None
    return replace(roles, target=target.anonymous(table, units))


def _dataset(source: Source, reading: Reading, roles: Roles) -> Dataset:
    taken, offsets = roles.taken(reading.table), roles.questions.offsets
    return Dataset.of(
        source, reading, taken, roles.kept(reading), group=roles.group, offsets=offsets
    )


@single_threaded_blas()
def _questions(data: Dataset, roles: Roles, options: FitOptions) -> tuple[Questions, Array | None]:
    """With those that only the rows show; and a number for each labelled row, alike for copies."""
    table, target = data.table, roles.target
    labelled, truth = target.reader.known(table)
    if len(labelled) < FEWEST_PROBED:
        return roles.questions, None
    X = data.coded[labelled] if len(labelled) < len(table) else data.coded
    asked = (
        Order.as_asked(roles.time, times_of(table, roles.time, labelled)) if roles.time else None
    )
    working, allowed = (
        target.modeller.association(truth),
        left_open(data.source, table, roles, options),
    )
    if data.canvas:  # the shades of a pixel repeat, but name nobody
        pixels = set(data.canvas.pixels)
        allowed = replace(allowed, free=[name for name in allowed.free if name not in pixels])
    inquiry = Inquiry(table, labelled, X, truth.y, working, _records(X, truth), allowed, asked)
    found, records = inquiry.beside_near_copies(inquiry.questions(roles.questions))
    if roles.site and found.second and not found.second.holds_out_more(found.first):
        found = replace(found, second=None)
    return found, records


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
        source = Source.of(source).keeping_text(options.target).grouped_by(options.group)
        reading = source.read(options.seed)
        table = reading.table
        if options.matrix is None and is_matrix(table):
            raise InputError(
                "This is a matrix of dissimilarities; give the labels too: fit TABLE --matrix FILE."
            )
        roles = find_roles(source, table, options)
        by, beyond = (
            [table[name].name for name in ([names] if isinstance(names, str) else names)]
            for names in (options.by, options.beyond)
        )
        options = replace(options, by=by, beyond=beyond)
        plain, records = roles.target, None
        roles = _as_public(source, table, roles, plain)
        if options.matrix is None:
            data = _dataset(source, reading, roles)
            if data.is_dense:
                questions, records = _questions(data, roles, options)
                before, roles = roles, replace(roles, questions=questions)
                if roles.group != before.group:
                    roles, records = _as_public(source, table, roles, plain), None
                if roles.group != before.group or questions.offsets or questions.unnamed:
                    data = _dataset(source, reading, roles)
        elif source.anonymous:
            raise InputError("--anonymous needs a table; a matrix names each of its items.")
        elif beyond or not len(roles.target.classes):
            raise InputError(
                "With --matrix, the target must be classes, and --beyond has no columns."
            )
        else:
            data = with_matrix(source, table, options.matrix)
            settings = {"kernel": "precomputed", **options.settings}
            model = options.model or "relationalglvq"
            options = replace(options, model=model, settings=settings, compare=True)
        if (options.compare or beyond) and not data.is_dense:
            raise InputError(
                "--compare and --beyond need a table, and no sequences or svmlight file."
            )
        for name in beyond:
            column_index(data.schema.columns, name)
        return cls._of(data, roles, options, records)

    @classmethod
    def _of(cls, data: Dataset, roles: Roles, options: FitOptions, records: Array | None) -> "Plan":
        table, target = data.table, roles.target
        labelled, truth = target.reader.known(table)
        named = options.settings.get("positive", options.positive)
        positive = None if target.span else positive_of(target, truth.y, named)
        sampled = truth.weights
        if options.prevalence is not None:
            if positive is None or not isinstance(target, Classes):
                raise InputError("--prevalence is for two classes; for others, give a --weight.")
            target = replace(target, prevalence=(positive, options.prevalence))
            roles, truth = replace(roles, target=target), target.reader.known(table)[1]
        subjects = value_numbers(table[roles.group]) if roles.group else None
        items = np.arange(len(table)) if data.is_matrix else None
        rows = Labelled(data.X, Truth(np.zeros(len(table))), subjects, None, None, items)
        rows = replace(
            rows.take(labelled) if len(labelled) < len(table) else rows,
            truth=truth,
            weights=sampled,
        )
        records = _records(rows.X, truth) if records is None else records
        if roles.questions.has_near_copies:
            rows = replace(rows, subjects=records)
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
        name, table = self.question.group, self.data.table
        return kept_together(
            self.records, value_numbers(table[name])[self.labelled] if name else None
        )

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
            groups = np.unique(self.groups, return_inverse=True)[1]
            lots = np.random.default_rng(seed).permutation(groups.max() + 1) / (groups.max() + 1)
            is_kept = lots[groups] < self.share_to_learn_from
            return [Split(training[is_kept[training]], held) for training, held in splits]
        if self.question == self.roles.questions.first:
            return splits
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
    def rows_for_others(self) -> Labelled:
        """For a rival, or a single column. Subjects that the folds hold out would only mislead."""
        X = self.rows.X
        if not (isinstance(X, Coded) and self.question.group and len(X.columns) > 1):
            return self.rows
        kept = [j for j, feature in enumerate(X.columns.features) if not feature.may_be_new]
        return self.rows if len(kept) == len(X.columns) else self.rows.with_columns(kept)

    @property
    def unfitted(self) -> TableModel:
        target = self.roles.target
        return TableModel(
            self.data.schema,
            self.recipe.estimator,
            tuple(self.data.source.options.missing),
            target=target.feature,
            group=self.roles.group,
            coverage=self.options.coverage,
            span=target.span,
            competing=target.competing,
            at=target.answer_times,
            weight=target.weight,
        )

    def carry_out(self, remarks: list[str]) -> tuple[Fitted, int, list[Validation]]:
        """The final model, the count of the rows that it learned from, and each repeat's
        answers. The estimator's warnings go to `remarks`."""
        repeats = self.options.repeats or (1 if self.options.time_limit else None)
        level, count = self.options.coverage or USUAL_COVERAGE, len(self.labelled)

        def jobs_of(splits: list[Split]) -> list[Callable[[], Run]]:
            run = partial(run_on, self.recipe, self.rows, brief=FOR_A_FOLD, coverage=level)
            return [partial(run, split) for split in splits]

        with noting(remarks):
            if self.data.source.streams:
                runs = side_by_side(jobs_of(self.splits), self.rows, "Validating")
                final, count = fit_on_all(self.recipe, self.data, self.roles)
            else:
                jobs = [partial(self.recipe.fitted, self.rows), *jobs_of(self.splits)]
                final, *runs = side_by_side(jobs, self.rows, "Validating")  # type: ignore
            done = [Validation(self.splits, runs)]
            while self.is_random and self._goes_on(done, repeats):
                splits = self.splits_of(len(done))
                runs = side_by_side(jobs_of(splits), self.rows, "Validating again")
                done.append(Validation(splits, runs))
        if offers(model := final.model, KeepsCensus):
            some = thinning(len(self.labelled), _COUNTED)
            model.census_ = Census.of(model, self.rows.X[some], self.rows.truth.weight[some])
        return final, count, done

    def _goes_on(self, done: list[Validation], repeats: int | None) -> bool:
        if repeats is not None:
            return len(done) < repeats
        rows, width = len(self.labelled), (*self.rows.X.shape, 1)[1]
        most = min(
            _MOST_REPEATS, _ROWS_OF_ALL_REPEATS // rows, _CELLS_OF_ALL_REPEATS // (rows * width)
        )
        if len(done) >= most or len(done) == 1:
            return len(done) < most
        performances = [
            self.roles.target.scorer.performance(self.rows.truth, repeat.answers).value
            for repeat in done
        ]
        error = np.std(performances, ddof=1) / np.sqrt(len(done))
        return bool(error > (_STEADY if len(done) >= _FEWEST_TO_JUDGE else _STEADY / 8))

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
        runs, jobs = {}, {}
        for repeat, of_repeat in enumerate(splits):
            for fold, split in enumerate(of_repeat):
                start = (starts or {}).get((repeat, fold), brief)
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

    def _place(self, row: int) -> str:
        """Where one of the labelled rows is in its file."""
        return self.data.table.place(self.labelled[row])

    def remarks(self) -> Iterator[str]:
        """On the rows that are learned from, and on their folds."""
        data = self.data
        target = self.roles.target
        classes = target.classes
        y = self.rows.truth.y
        count = len(self.splits)
        if self.options.scale == "none":
            yield wording.on_scaling(False)
        if data.is_sample:
            yield wording.on_validated_sample(len(data.table), data.total)
        if isinstance(self.rows.X, Coded):
            if far := target.reader.far_values(y, self.rows.X):
                yield from on_far_targets(far, target.name, self._place)
            yield from on_causes(target)
        if lacking := len(data.table) - len(y):
            yield wording.on_unlabelled_rows(lacking, data.is_sample)
        if same := self.roles.other_times.same:
            yield from on_left_out(dict.fromkeys(same, wording.RESTATES_FOLLOW_UP))
        if unnamed := self.roles.questions.unnamed:
            yield from on_left_out(dict.fromkeys(unnamed, wording.MAY_NAME_PEOPLE))
        if repeated := len(y) - len(np.unique(self.records)):
            yield wording.on_copies(repeated)
        if count < self.options.folds and self.sites is None:
            yield wording.on_few_folds(count, bool(self.roles.time))
        if len(classes) and (is_rare := np.bincount(y, minlength=len(classes)) < count).any():
            yield wording.on_rare_classes(classes[is_rare].tolist())


_APART = 1_000_003  # between the seeds of repeats, so that those of two fits never meet


def fit_on_all(recipe: Recipe, data: Dataset, roles: Roles) -> tuple[Fitted, int]:
    """The model of all labelled rows, and their count."""
    truths, subjects, times = list[Truth](), list[Array](), list[Array]()

    def labelled() -> Iterator[Array]:
        for block, X in coded_blocks(data):
            rows, truth = roles.target.reader.known(block)
            if truth.weights is not None:  # each block's have a mean of 1
                truth = truth._replace(weights=roles.target.reader.weights_in(block)[rows])
            truths.append(truth)
            if roles.group:
                names = block[roles.group].text[rows].str.to_lowercase()
                places = pl.Series(block.lines[rows]).cast(str) + "\n"
                subjects.append(names.fill_null(places).hash().to_numpy())
            if roles.time in data.schema.columns.names:
                times.append(X[rows, data.schema.columns.names.index(roles.time)])
            elif roles.time:
                times.append(times_of(block, roles.time, rows, roles.questions.is_time_guessed))
            yield X[rows]

    with on_disk(data, labelled(), data.schema.columns) as X:
        groups, time = (np.concatenate(parts) if parts else None for parts in (subjects, times))
        time = None if time is None else with_gaps_placed(time)
        y, *others = zip(*truths)
        truth = Truth(
            np.concatenate(y), *(None if p[0] is None else np.concatenate(p) for p in others)
        )
        return recipe.fitted(Labelled(X, truth, groups, truth.weights, time)), len(X)
