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
from ...runtime.progress import track
from ...targets.scores import Score, Scores
from ..estimators import build, noting
from ..validation.assessment import Assessment
from ..validation.cross_validation import Run, Validation, run_on, side_by_side
from ..validation.recipe import Recipe
from .plan import Plan
from .variants import Outcome, Purpose, Variant, scored

_BANDS = 6  # of a number, in measuring its association
_MEASURED = 20_000  # rows
_SITE = re.compile(
    r"(^|[\W_])(site|cent(er|re)|batch|hospital|clinic|lab|plate|scanner|cohort)([\W_]*(id|no|nr|name|code))?$",
    re.I,
)
_MOST_SITES = 100
_PREDICTS = 0.01  # the p-value below which a site is taken to go with the target


def difference(ours: Assessment, theirs: Assessment) -> Score:
    """Our performance less theirs, on the same rows and folds."""
    ours = replace(ours, repeats=ours.repeats[: len(theirs.repeats)])
    if (
        ours.performance.name != theirs.performance.name
    ):  # they have no probabilities, so compare decisions
        ours = replace(
            ours, repeats=[replace(repeat, probabilities=None) for repeat in ours.repeats]
        )
    return ours.performance.less(theirs.performance).score(ours.groups)


def _explained(index: Array, working: Array) -> tuple[float, int]:
    """The share of the variance of `working` that lies between the groups `index`, and the degrees
    of freedom."""
    index, working = np.unique(index, return_inverse=True)[1], working - working.mean(axis=0)
    between = sum(
        (np.bincount(index, target) ** 2 / np.bincount(index)).sum() for target in working.T
    )
    return float(between / ((working**2).sum() or 1)), int(index.max())


def _beyond_chance(index: Array, working: Array) -> float:
    share, freedom = _explained(index, working)
    return 1 - (1 - share) * (len(index) - 1) / max(len(index) - 1 - freedom, 1)


def _associations(X: Coded, working: Array) -> Array:
    """How much each column tells by itself; a text by its best word."""
    step, columns = len(X) // _MEASURED + 1, X.columns
    cells, working = X.array[::step], working[::step]
    ranks = np.nan_to_num(ranks_of(cells[:, : len(columns)], axis=0), nan=-len(cells))
    bands = np.floor(ranks * min(_BANDS, len(cells) // 20 + 2) / (len(cells) + 1))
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


def _simple(plan: Plan) -> Recipe:
    """The default model. If it has to search, then only for a sum of effects."""
    target = plan.recipe.target
    settings = {"form": ADDITIVE, "max_prototypes": 1}
    model = build(target.default_model, target.models, settings, **target.settings)
    return Recipe(model, target)


def best_column(outcome: Outcome, held: Assessment) -> SingleColumn | None:
    """Each fold chooses its own column, from its training rows, and fits its kind of model."""
    plan = outcome.plan
    rows, target = plan.rows_for_others, plan.recipe.target
    X = rows.inputs.variables
    if not plan.data.has_variables or len(X.columns) < 2:
        return None

    def job(split: Split, whole: Run) -> tuple[int, Run]:
        some = thinned(split.training, _MEASURED)
        best = int(
            _associations(X[some], target.modeller.association(rows.truth.take(some))).argmax()
        )
        finishes = whole.fitted.finishes if whole.fitted else ()
        brief = Brief(Detail.ANSWERS, [finish.taken.for_one_column for finish in finishes])
        return best, run_on(
            _simple(plan), rows.with_columns([best]), Split(some, split.held), brief
        )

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


def _named_site(plan: Plan) -> str | None:
    """A column that is named like a site, and goes with the target."""
    table, working = plan.data.table, plan.roles.target.modeller.association(plan.rows.truth)
    for name in filter(_SITE.search, table.names):
        if name in plan.roles.target.names:
            continue
        share, freedom = _explained(value_numbers(table[name])[plan.labelled], working)
        is_few = 0 < freedom < min(_MOST_SITES, len(working) / 10)
        if is_few and chdtrc(freedom, share * len(working)) < _PREDICTS:
            return name
    return None


def sites_of(plan: Plan, held: Assessment) -> Sites | None:
    if not (name := plan.roles.site or _named_site(plan)):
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


def _permutation(plan: Plan, rng: np.random.Generator) -> Array:
    """For each row, the row whose label it gets. Labels move with their subjects, and within their
    site. Rows in time keep their order, and are shifted round."""
    truth, source = plan.rows.truth, np.arange(len(plan.groups))
    if plan.rows.times is not None:
        order = np.argsort(plan.rows.times, kind="stable")
        source[order] = np.roll(
            order, rng.integers(len(order) // 10, len(order) - len(order) // 10)
        )
        return source
    order = np.argsort(plan.groups, kind="stable")
    units = np.split(order, np.flatnonzero(np.diff(plan.groups[order])) + 1)
    has_one_label = all((truth.y[rows] == truth.y[rows[0]]).all() for rows in units)
    alike: dict[tuple[int, int], list[Array]] = {}
    for rows in units:
        site = 0 if plan.sites is None else int(plan.sites[rows[0]])
        alike.setdefault((site, 0 if has_one_label else len(rows)), []).append(rows)
    for members in alike.values():
        for rows, other in zip(members, rng.permutation(len(members))):
            source[rows] = np.resize(members[other], len(rows))
    return source


def p_value(plan: Plan, held: Assessment, count: int) -> float:
    """The share of the permuted tables, with this one, on which the whole procedure does at least
    as well. Each is validated once, and is compared with the first validation of this one."""
    rng, ours, as_good = (
        np.random.default_rng(plan.options.seed),
        held.performance_of(held.repeats[0]).value,
        0,
    )
    for _ in track(range(count), "Permuting"):
        truth = plan.rows.truth.take(_permutation(plan, rng))
        other = replace(plan, rows=replace(plan.rows, truth=truth))
        as_good += other.validated("Validating permuted labels").performance.value >= ours
    return (1 + as_good) / (1 + count)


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
        for theirs in scored(self.variants, Purpose.NAMED_COLUMNS).values():
            return added_value(self.plan, self.held, theirs, self.outcome.final.model)
        return None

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
        single, sites = self.single, self.sites
        return {
            "p_value": self.p_value,
            "added": self.added and self.added.gain.summary(),
            "best_column": single
            and {"name": single.name, **single.scores.summary(), "lead": single.lead.summary()},
            "within_sites": sites and {"site": sites.name, **sites.within.summary()},
            "learning_curve": [
                {"rows": rows, **score.summary()} for rows, score in self.curve.items()
            ],
        }
