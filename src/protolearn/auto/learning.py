"""The course of a default model's fit: from its settings and coded rows to what it has learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..columns.channels import Channels
from ..columns.coded import Columns
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import Seed, check_choice, check_count, check_number, generator
from ..runtime.errors import InputError
from ..targets.objective import Objective
from .explain.case_distances import Prototypes, with_cases
from .explain.column_relevances import relevances_of
from .explain.shapley import background_of
from .explain.typical_cases import Cases, with_final_prototypes
from .explain.unlike_rows import Pattern, plain_numbers
from .inputs.binning import Binning
from .inputs.derived import Inputs
from .inputs.disclosure import Disclosure
from .inputs.held_rows import last_rows, representative
from .model.coded_predictor import CodedPredictor
from .model.predictor import Predictor
from .model.terms import Design
from .preparation import Preparation
from .search.briefs import Detail, Finish, current_brief, wanted_detail
from .search.candidates import FORMS, NEAREST
from .search.job import Found, Job, Trial
from .search.offsets import Offsets
from .search.standings import Limits

_SEARCHED = 20_000  # rows; every candidate is fitted in every fold, so more would be slow
_HELD_CELLS = 2**22  # bounds the memory of the rows that the last descent draws from
_DESCRIBED = 5000  # rows; enough for relevances and a background, and more only cost time
MOST_ROWS_FOR_LANDMARKS = 100_000  # among more, a thousand landmarks are too sparse to help
_FREE_PROTOTYPES = 16  # who allows fewer wants a small model, and so no landmarks either


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The parameters that the three default models have in common; see `AutoLVQ`."""

    form: str
    anonymous: bool
    max_prototypes: int
    max_landmarks: int
    max_columns: int | None
    monotone: Mapping[str | int, int] | None
    tolerance: float
    time_limit: float | None
    random_state: Seed

    def limits(self, n_rows: int) -> Limits:
        """Check the settings, and give those of a search among so many rows."""
        check_count("max_prototypes", self.max_prototypes)
        check_count("max_landmarks", self.max_landmarks, least=0)
        check_number("tolerance", self.tolerance)
        if self.max_columns is not None:
            check_count("max_columns", self.max_columns)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, strict=True)
        check_choice("form", self.form, ("auto", *FORMS))
        if self.form == NEAREST and self.monotone:
            raise InputError("A direction cannot be kept in the nearest form; choose another form.")
        is_free = self.max_prototypes >= _FREE_PROTOTYPES and n_rows <= MOST_ROWS_FOR_LANDMARKS
        return Limits(
            form=self.form,
            prototypes=self.max_prototypes,
            landmarks=self.max_landmarks if is_free else 0,
            columns=self.max_columns,
            tolerance=self.tolerance,
            seconds=self.time_limit or np.inf,
        )


@dataclass(frozen=True, kw_only=True)
class Overview:
    """What the model rests on, and how the search came to it."""

    relevances: Array
    history: Array  # of the loss
    trials: list[Trial]
    chosen: Trial


@dataclass(frozen=True, kw_only=True)
class Portrait:
    """What the training rows are like, to explain and to doubt new ones by."""

    cases: Prototypes
    shares: Array  # of the rows that each prototype stands for
    pattern: Pattern | None
    background: Design
    reach: float
    is_whole: Array  # by column


@dataclass(frozen=True, kw_only=True)
class Learned:
    """A fitted model. A study that only scores it may ask for less `Detail`, and then it has no
    `portrait`, or not even an `overview`."""

    found: Found  # says how the model did when held out
    curves: Sequence[Channels]
    inputs: Inputs
    grid: Binning
    predictor: Predictor
    overview: Overview | None
    portrait: Portrait | None


def learn(
    settings: Settings,
    rows: Rows,
    columns: Columns,
    directions: Array,
    objectives: Sequence[Objective],
) -> Learned:
    """Choose a model, fit it on all `rows`, and describe it as far as the current brief asks."""
    prepared, found = _search(settings, rows, columns, directions, objectives)
    public = representative(prepared.public, columns.levels, _SEARCHED)
    cases = Cases(public, columns, prepared.inputs, found.predictor.scales)
    predictor = with_final_prototypes(found.predictor, cases, settings.max_prototypes)
    model = CodedPredictor(predictor, prepared.inputs, columns)

    overview = None
    portrait = None
    detail = wanted_detail()
    if detail > Detail.ANSWERS:
        described = representative(public, columns.levels, _DESCRIBED)
        design = cases.design if described is public else model.design(described.X)
        if detail == Detail.ALL:
            answers = found.best.objective.answers
            predictor, prototypes = with_cases(
                predictor, cases, settings.max_prototypes, prepared.curves, answers
            )
            model = CodedPredictor(predictor, prepared.inputs, columns)
            portrait = _portrait(settings, model, prototypes, public, described, design)
        relevances = relevances_of(model, design, np.asarray(described.weight), prepared.curves)
        overview = _overview(found, predictor, relevances, len(prepared.rows))
    return Learned(
        found=found,
        curves=prepared.curves,
        inputs=prepared.inputs,
        grid=prepared.problem.grid,
        predictor=predictor,
        overview=overview,
        portrait=portrait,
    )


def _search(
    settings: Settings,
    rows: Rows,
    columns: Columns,
    directions: Array,
    objectives: Sequence[Objective],
) -> tuple[Preparation, Found]:
    """Race the candidates on the rows that fit in memory, and train the winner on all."""
    limits = settings.limits(len(rows))
    seed = int(generator(settings.random_state).integers(2**31))
    cells = columns.width if rows.is_lazy else len(columns)  # a text has many
    most_held = max(_HELD_CELLS // cells, _SEARCHED)
    held = representative(rows, columns.levels, most_held)
    subjects = held.groups
    offsets = Offsets.among(columns)
    if offsets:  # the search is for known subjects
        held = replace(held, groups=None)

    prepared = Preparation.of(held, columns, directions, objectives, Disclosure(settings.anonymous))
    everyone = last_rows(rows, most_held, prepared.inputs, columns)
    brief, finishes = current_brief()
    job = Job(
        problem=prepared.problem,
        rows=prepared.rows,
        levels=prepared.levels,
        limits=limits,
        seed=seed,
        everyone=None if everyone is None else prepared.filled(everyone),
        most_searched=_SEARCHED,
        precedent=brief.precedents[len(finishes)] if brief.precedents else None,
    )
    found = offsets.run(job, subjects) if offsets else job.run()
    finishes.append(Finish.of(found.best.candidate, found.tried, limits.tolerance))
    return prepared, found


def _portrait(
    settings: Settings,
    model: CodedPredictor,
    cases: Prototypes,
    public: Rows,
    described: Rows,
    design: Design,
) -> Portrait:
    """The shares are of all `public` rows. The rest is of those `described`, as a `design`."""
    predictor = model.predictor
    columns = model.columns
    X, _, weight = described.chunk()
    # Under `max_columns`, new rows need only the columns that the model reads.
    needed = columns.names if settings.max_columns is None else model.used_columns
    serving = predictor.given(model.design(public.X))
    served = np.bincount(serving, public.weight, len(predictor.labels))
    return Portrait(
        cases=cases,
        shares=served / served.sum(),
        pattern=Pattern.of(X, plain_numbers(columns, needed)),
        background=background_of(design, weight, predictor),
        reach=cases.reach(predictor, design),
        is_whole=(np.nan_to_num(X[:, : len(columns)]) % 1 == 0).all(axis=0),
    )


def _overview(found: Found, predictor: Predictor, relevances: Array, n_held: int) -> Overview:
    return Overview(
        relevances=relevances,
        history=np.array(found.ground.history or [found.best.loss]),
        trials=[Trial.of(result, n_held) for result in found.tried],
        chosen=replace(
            Trial.of(found.best, n_held),
            n_prototypes=len(predictor.labels),
            n_landmarks=predictor.n_landmarks,
        ),
    )


def as_repeats(rows: Rows) -> Rows:
    """Rows with whole weights as that many rows each, unless there would be too many to search.

    Folds can then part the rows that are equal by chance, as they would in the table itself.
    """
    if rows.is_lazy or (rows.weight % 1).any() or rows.weight.sum() > _SEARCHED:
        return rows
    repeated = rows.take(np.arange(len(rows)).repeat(rows.weight.astype(int)))
    return replace(repeated, weight=np.ones(len(repeated)))
