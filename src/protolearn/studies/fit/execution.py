"""Carrying out a plan: the final model, and as many repeats of its validation as it needs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...engine.thinning import thinning
from ...fitting.census import Census, KeepsCensus
from ...fitting.conformal import USUAL_COVERAGE
from ...fitting.contracts import offers
from ...fitting.splits import Split
from ..estimators import noting
from ..validation.cross_validation import Run, Validation, run_on, side_by_side
from ..validation.recipe import FOR_A_FOLD
from .all_rows import fit_on_all
from .plan import Plan
from .variants import Outcome

# A small table is validated again and again, until the mean of its score is steady.
_STEADY = 0.008  # the standard error of that mean, which leaves five seeds within about 0.03
_FEWEST_TO_JUDGE = 4  # repeats, unless the first two agree all but exactly
_ALL_BUT_EXACT = _STEADY / 8  # the error of so few repeats is itself unsure
_COUNTED = 100_000  # rows, which give the final model's shares to a third of a point


def carry_out(plan: Plan, remarks: list[str]) -> tuple[Outcome, int]:
    """The outcome, and the count of the rows that its final model learned from. The estimator's
    warnings go to `remarks`."""
    rows = plan.rows
    with noting(remarks):
        if plan.data.source.streams:
            runs = side_by_side(_jobs(plan, plan.splits), rows, "Validating")
            final, count = fit_on_all(plan.recipe, plan.data, plan.roles)
        else:
            jobs = [partial(plan.recipe.fitted, rows), *_jobs(plan, plan.splits)]
            final, *runs = side_by_side(jobs, rows, "Validating")  # type: ignore
            count = len(rows)
        done = [Validation(plan.splits, runs)]
        while plan.is_random and _needs_another(plan, done):
            splits = plan.splits_of(len(done))
            runs = side_by_side(_jobs(plan, splits), rows, "Validating again")
            done.append(Validation(splits, runs))
    model = final.model
    if offers(model, KeepsCensus):
        counted = thinning(len(rows), _COUNTED)
        model.census_ = Census.of(model, rows.X[counted], rows.truth.weight[counted])
    return Outcome(plan, final, done), count


def _jobs(plan: Plan, splits: list[Split]) -> list[Callable[[], Run]]:
    coverage = plan.options.coverage or USUAL_COVERAGE
    run = partial(run_on, plan.recipe, plan.rows, brief=FOR_A_FOLD, coverage=coverage)
    return [partial(run, split) for split in splits]


def _needs_another(plan: Plan, done: list[Validation]) -> bool:
    if plan.options.repeats:
        return len(done) < plan.options.repeats
    if plan.options.time_limit:
        return False
    if len(done) >= plan.most_repeats:
        return False
    if len(done) == 1:
        return True
    scorer = plan.roles.target.scorer
    performances = [scorer.performance(plan.rows.truth, repeat.answers).value for repeat in done]
    error = np.std(performances, ddof=1) / np.sqrt(len(done))
    allowed = _STEADY if len(done) >= _FEWEST_TO_JUDGE else _ALL_BUT_EXACT
    return bool(error > allowed)
