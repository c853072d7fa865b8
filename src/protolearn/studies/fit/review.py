"""What a reviewer asks of a score: is it chance, is it one column or the site, and what of more
rows?"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import chdtrc
from sklearn.base import BaseEstimator

from ...auto.search.briefs import Brief, Detail
from ...auto.search.candidates import ADDITIVE
from ...columns.cells.column import value_numbers
from ...columns.coded import Coded
from ...engine import Array
from ...engine.ranks import ranks_of
from ...engine.thinning import thinned
from ...fitting.contracts import Relevances, offers
from ...fitting.inputs import column_index
from ...fitting.splits import Split
from ...runtime.notebook import showing_progress
from ...targets.scores import Score, Scores
from ..estimators import build, noting
from ..validation.assessment import Assessment
from ..validation.cross_validation import Run, Validation, run_on, side_by_side
from ..validation.recipe import Recipe
from .permutation_test import p_value
from .plan import Plan
from .variants import Outcome, Purpose, Variant, scored, scored_once

_BANDS = 6  # at most, of a number; enough to see an association that rises and falls
_ROWS_FOR_A_BAND = 20  # beyond the first two bands, so that a band's mean is not just noise
_MEASURED = 20_000  # rows; enough to choose one column and fit it, and more only cost time
_SITE = re.compile(
    r"(^|[\W_])(site|cent(er|re)|batch|hospital|clinic|lab|plate|scanner|cohort)([\W_]*(id|no|nr|name|code))?$",
    re.I,
)
_MOST_SITES = 100  # a column with more values is taken for something else
_ROWS_FOR_A_SITE = 10  # on average; so is one whose values have fewer
_PREDICTS = 0.01  # the p-value below which a site is taken to go with the target


def difference(ours: Assessment, theirs: Assessment) -> Score:
    """Our performance less theirs, on the same rows and folds."""
    ours = replace(ours, repeats=ours.repeats[: len(theirs.repeats)])
    if ours.performance.name != theirs.performance.name:
        # They have no probabilities, so the decisions are compared.
        decisions = [replace(repeat, probabilities=None) for repeat in ours.repeats]
        ours = replace(ours, repeats=decisions)
    return ours.performance.less(theirs.performance).score(ours.groups)


def _explained(index: Array, working: Array) -> tuple[float, int]:
    """The share of the variance of `working` that lies between the groups `index`, and the degrees
    of freedom."""
    index = np.unique(index, return_inverse=True)[1]
    working = working - working.mean(axis=0)
    between = sum(
        (np.bincount(index, target) ** 2 / np.bincount(index)).sum() for target in working.T
    )
    return float(between / ((working**2).sum() or 1)), int(index.max())


def _beyond_chance(index: Array, working: Array) -> float:
    share, freedom = _explained(index, working)
    return 1 - (1 - share) * (len(index) - 1) / max(len(index) - 1 - freedom, 1)


def _associations(X: Coded, working: Array) -> Array:
    """How much each column tells by itself; a text by its best word."""
    columns = X.columns
    cells = thinned(X.array, _MEASURED)
    working = thinned(working, _MEASURED)
    # The gaps get a rank far below the others, and so a band of their own.
    ranks = np.nan_to_num(ranks_of(cells[:, : len(columns)], axis=0), nan=-len(cells))
    n_bands = min(_BANDS, len(cells) // _ROWS_FOR_A_BAND + 2)
    bands = np.floor(ranks * n_bands / (len(cells) + 1))
    association = np.empty(len(columns))
    for j, feature in enumerate(columns.features):
        groupings = [cells[:, j] if feature.levels else bands[:, j]]
        if feature.width > 1:
            groupings = list(feature.expansion.expand(columns.values_of(cells, j)).T)
        association[j] = max(_beyond_chance(grouping, working) for grouping in groupings)
    return association


@dataclass(frozen=True)
class SingleColumn:
    """The best single column: the one that most folds chose, and the model's lead over it."""

    name: str
    scores: Scores
    performance: Score
    lead: Score

    def summary(self) -> dict[str, object]:
        return {"name": self.name, **self.scores.summary(), "lead": self.lead.summary()}


def _simple(plan: Plan) -> Recipe:
    """The default model. If it has to search, then only for a sum of effects."""
    target = plan.recipe.target
    settings = {"form": ADDITIVE, "max_prototypes": 1}
    model = build(target.default_model, target.models, settings, **target.settings)
    return Recipe(model, target)


def best_column(outcome: Outcome, held: Assessment) -> SingleColumn | None:
    """Each fold chooses its own column, from its training rows, and fits its kind of model."""
    plan = outcome.plan
    rows = plan.rows_for_others
    modeller = plan.recipe.target.modeller
    X = rows.inputs.variables
    if not plan.data.has_variables or len(X.columns) < 2:
        return None

    def job(split: Split, whole: Run) -> tuple[int, Run]:
        training = thinned(split.training, _MEASURED)
        working = modeller.association(rows.truth.take(training))
        best = int(_associations(X[training], working).argmax())
        finishes = whole.fitted.finishes if whole.fitted else ()
        brief = Brief(Detail.ANSWERS, [finish.taken.for_one_column for finish in finishes])
        run = run_on(_simple(plan), rows.with_columns([best]), Split(training, split.held), brief)
        return best, run

    jobs = [partial(job, *fold) for fold in zip(plan.splits, outcome.validations[0].runs)]
    chosen, runs = zip(*side_by_side(jobs, rows, "Validating the best column"))
    theirs = plan.assessed([Validation(plan.splits, runs).answers])
    name = X.columns.names[Counter(chosen).most_common(1)[0][0]]
    return SingleColumn(name, theirs.scores, theirs.performance_score, difference(held, theirs))


@dataclass(frozen=True)
class Added:
    """What the other columns add to the `named` ones, which by themselves have the performance
    `alone`."""

    named: list[str]
    alone: Score
    gain: Score
    relevances: dict[str, float]  # of the other columns, as shares of their sum


def added_value(plan: Plan, held: Assessment, theirs: Assessment, model: BaseEstimator) -> Added:
    """`theirs` are the answers from the columns that the plan's options name."""
    X = plan.rows.inputs.coded
    kept = sorted({column_index(X.columns, name) for name in plan.options.beyond})
    named = [X.columns.names[j] for j in kept]
    weights = model.relevances_.copy() if offers(model, Relevances) else np.zeros(len(X.columns))
    weights[kept] = 0
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    shares = {X.columns.names[j]: float(weights[j] / weights.sum()) for j in order}
    return Added(named, theirs.performance_score, difference(held, theirs), shares)


@dataclass(frozen=True)
class Sites:
    """The performance `within` the sites of a column, and the columns that `differ` by site: for
    each, the share of its variance that lies between the sites."""

    name: str
    within: Score
    differ: dict[str, float]

    def summary(self) -> dict[str, object]:
        return {"site": self.name, **self.within.summary()}


def _named_site(plan: Plan) -> str | None:
    """A column that is named like a site, and goes with the target."""
    table = plan.data.table
    working = plan.roles.target.modeller.association(plan.rows.truth)
    for name in filter(_SITE.search, table.names):
        if name in plan.roles.target.names:
            continue
        share, freedom = _explained(value_numbers(table[name])[plan.labelled], working)
        is_few = 0 < freedom < min(_MOST_SITES, len(working) / _ROWS_FOR_A_SITE)
        if is_few and chdtrc(freedom, share * len(working)) < _PREDICTS:
            return name
    return None


def sites_of(plan: Plan, held: Assessment) -> Sites | None:
    name = plan.roles.site or _named_site(plan)
    if not name:
        return None
    sites = value_numbers(plan.data.table[name])
    X = plan.rows.inputs.coded
    differ = {}
    for j, feature in enumerate(X.columns.features):
        cells = feature.expansion.expand(X.columns.values_of(X.array, j))
        rows = ~np.isnan(cells).any(axis=1)
        if feature.name != name and rows.any():
            share, freedom = _explained(sites[plan.labelled][rows], cells[rows])
            if chdtrc(freedom, share * rows.sum()) * len(X.columns) < _PREDICTS:
                differ[feature.name] = share
    within = replace(held, sites=sites[held.rows]).performance_score
    return Sites(name, within, dict(sorted(differ.items(), key=lambda pair: -pair[1])))


@dataclass(frozen=True)
class Checks:
    """Of an `outcome`, whose folds gave the answers `held`. Each runs when it is read."""

    outcome: Outcome
    held: Assessment
    variants: Sequence[Variant]

    @property
    def plan(self) -> Plan:
        return self.outcome.plan

    @property
    def performance_name(self) -> str:
        return self.held.performance.name

    @property
    def performance(self) -> Score:
        return self.held.performance_score

    @cached_property
    def single(self) -> SingleColumn | None:
        with noting([]), showing_progress():
            return best_column(self.outcome, self.held)

    @cached_property
    def added(self) -> Added | None:
        theirs = scored_once(self.variants, Purpose.NAMED_COLUMNS)
        if theirs is None:
            return None
        return added_value(self.plan, self.held, theirs, self.outcome.final.model)

    @cached_property
    def sites(self) -> Sites | None:
        return sites_of(self.plan, self.held)

    @property
    def permutations(self) -> int:
        return self.plan.options.permutations

    @cached_property
    def p_value(self) -> float | None:
        with noting([]), showing_progress():
            return p_value(self.plan, self.held, self.permutations) if self.permutations else None

    @cached_property
    def curve(self) -> dict[int, Score]:
        """The performance on the first repeat's folds, by the count of training rows."""
        points = {int(n): held for n, held in scored(self.variants, Purpose.FEWER_ROWS).items()}
        if points:
            points[len(self.plan.splits[0].training)] = self.plan.assessed(self.held.repeats[:1])
        return {rows: held.performance_score for rows, held in points.items()}

    def summary(self) -> dict[str, object]:
        single = self.single
        sites = self.sites
        return {
            "p_value": self.p_value,
            "added": self.added.gain.summary() if self.added else None,
            "best_column": single.summary() if single else None,
            "within_sites": sites.summary() if sites else None,
            "learning_curve": [
                {"rows": rows, **score.summary()} for rows, score in self.curve.items()
            ],
        }
