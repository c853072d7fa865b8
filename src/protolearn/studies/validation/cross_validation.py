"""Fitting a model, as a whole recipe, on all rows and on each fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import call
from typing import NamedTuple, TypeVar

import numpy as np

from ...auto.search.briefs import Brief, Detail
from ...engine import Array
from ...engine.chunks.journal import LEAST_ROWS
from ...engine.chunks.threads import in_order
from ...fitting.splits import Split
from ...runtime.progress import track
from ...targets.answers import Answers
from ..data.labelled import Labelled
from .recipe import FOR_A_SCORE, Fitted, Recipe

R = TypeVar("R")


class Run(NamedTuple):
    """One split's answers for its held rows, and its model if more than those is to be read."""

    fitted: Fitted | None
    answers: Answers


@dataclass(frozen=True)
class Validation:
    """The `runs` on some `splits`."""

    splits: Sequence[Split]
    runs: Sequence[Run]

    @cached_property
    def answers(self) -> Answers:
        """For the held rows, in their own order."""
        held = np.concatenate([split.held for split in self.splits])
        return Answers.joined([run.answers for run in self.runs]).take(np.argsort(held))


def run_on(
    recipe: Recipe,
    rows: Labelled,
    split: Split,
    brief: Brief = FOR_A_SCORE,
    coverage: float | None = None,
) -> Run:
    """Fit on the split's training rows, and answer for its held ones. Rows with one value need no
    model."""
    target = recipe.target
    training = rows.take(split.training)
    held = rows.take(split.held).as_new_to(training)
    y = training.truth.y
    # Equal counts or events still differ in their exposures or times, unless they are all 0.
    is_constant = y.min() == y.max() and not (target.span and y[0])
    kept = None
    if is_constant:
        answers = target.modeller.constant(y[0], len(split.held))
    else:
        is_read = brief.detail > Detail.ANSWERS
        fitted = recipe.fitted(training, brief, held if is_read else None)
        answers = target.modeller.answers(fitted.model, held.X, held.truth.spans, coverage)
        if is_read:
            kept = fitted
    if training.times is not None:
        earlier = training.truth.take(np.argsort(training.times, kind="stable"))
        answers = replace(answers, level=target.modeller.last_level(earlier, held.truth))
    return Run(kept, answers)


def side_by_side(jobs: Sequence[Callable[[], R]], rows: Labelled, task: str) -> list[R]:
    """The results of `jobs`, each of which is a fit to most of the `rows`."""
    # Large fits use every core by themselves, and keep checkpoints only on this thread.
    is_small = len(rows) < LEAST_ROWS
    results = in_order(call, jobs, None) if is_small else map(call, jobs)
    return [result for _, result in zip(track(jobs, task), results, strict=True)]


def held_rows(splits: Sequence[Split]) -> tuple[Array, Array]:
    """The rows that `splits` hold out, ascending, and the number of each one's split."""
    rows = np.concatenate([split.held for split in splits])
    folds = np.arange(len(splits)).repeat([len(split.held) for split in splits])
    return np.sort(rows), folds[np.argsort(rows)]
