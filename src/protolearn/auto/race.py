"""Choosing among the candidates, on folds inside the training rows."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.chunks.threads import in_order
from ..fitting.splits import Split, folds_of
from ..targets.objective import Objective
from .candidates import MOST_IN_ALL, Candidate, CandidateFitter, outputs_of
from .straight import MOST_AXES
from .training import Problem

_FOLDS = 5
_HELD_OUT = 1500  # rows; folds beyond these add more time than knowledge
_HELD_OF_A_CLASS = 250  # rows, so that thresholds and sets are known for the rarest class too
_FIRST_FOLDS = 2  # a candidate that trails after these is not tried on the others
_CLASS_SIZES = (4, 16, 48)  # prototypes for each class
_NUMBER_SIZES = (6, 24)
_ROWS_EACH = 8  # a prototype needs at least these
_MOST_PROTOTYPES = MOST_IN_ALL  # over all classes
_MATRIX_SIZES = (1, 4, 12, 36)
_ROWS_FOR_A_MATRIX = 150
_MOST_CLASSES_FOR_A_MATRIX = 50  # each has its own, which would take longer than all else
_IN_NUMBERS = 0.8  # of the influence, for a matrix to be tried
_RATE_PENALTIES = (1e-4, 0.01, 0.1, 0.5)
_MOST_RATE_AXES = 300
_CLASS_PENALTIES = (0.02, 0.3, 3.0)
_NUMBER_PENALTIES = (1e-7, 1e-5, 1e-3, 0.03, 0.5)
# Shares by which the loss must fall. More prototypes must repay the reader; landmarks even more.
_WORTH_MORE_PROTOTYPES = 0.02
_WORTH_LANDMARKS = 0.03

_WORTH_PATIENCE, _PATIENCE = 0.1, 4
_WORTH_MATRICES = 0.04
_WORTH_SCREENING = 0.08  # of so many more candidates, one would win by a little through luck
_WORTH_GOING_ON = 0.04  # a step that gains less shows that the next would gain nothing
_SIGN_OF_LOCALITY = 0.01  # landmarks are tried if a few prototypes gain this much over one
_MANY_COLUMNS = 30
_MANY_CLASSES = 5  # or if there are this many classes, whose borders few prototypes fit badly
_STRAIGHT_IS_CLOSE = 0.3  # if straight scales trail by less, they are tried on fewer columns too
_NEXT_STEP = 4  # with the next candidate and the final fit, so many times as long as so far
_FEW_ERRORS = 3  # with no more, no larger model could prove itself better


@dataclass(frozen=True)
class Limits:
    """What the user allows."""

    prototypes: int
    landmarks: int
    columns: int | None
    tolerance: float
    seconds: float = np.inf


@dataclass(frozen=True)
class Result:
    """A candidate on the held-out rows of the first few folds, or of all."""

    candidate: Candidate
    held: Rows
    outputs: Array  # tempered, for classes; the predicted numbers otherwise
    losses: Array  # each row's log loss, or its squared error
    objective: Objective  # calibrated

    @property
    def loss(self) -> float:
        return float(np.average(self.losses, weights=self.held.weight))

    def gain_over(self, other: "Result") -> tuple[float, float]:
        """How much lower the loss is than `other`'s on the same rows, and the standard error of
        that; both as shares of `other`'s."""
        theirs, weight = other.losses[: len(self.losses)], self.held.weight
        gains = (theirs - self.losses) / (np.average(theirs, weights=weight) or 1)
        return float(np.average(gains, weights=weight)), standard_error(gains, self.held)

    def gain_over_first(self, other: "Result") -> float:
        """As `gain_over`, on the folds that both were tried on."""
        count = min(len(self.losses), len(other.losses))
        ours, theirs = (self.held.weight[:count] @ own.losses[:count] for own in (self, other))
        return float(1 - ours / (theirs or 1))


def standard_error(values: Array, rows: Rows) -> float:
    """Of the weighted mean of `values`, where only rows of different groups are independent."""
    deviations = rows.weight * (values - np.average(values, weights=rows.weight))
    if rows.groups is not None:
        deviations = np.bincount(rows.groups, deviations)
    return float(np.linalg.norm(deviations) / rows.weight.sum())


class Search:
    """Tries candidates from the simplest up, for as long as that pays. `results` has them all."""

    def __init__(self, problem: Problem, rows: Rows, limits: Limits, seed: int) -> None:
        self.problem, self.rows, self.limits = problem, rows, limits
        self.started = time.monotonic()
        everyone = np.arange(len(rows))
        splits = folds_of(rows, _FOLDS) or [Split(everyone, everyone)]
        share = _HELD_OUT / len(rows)
        if problem.n_classes:
            share = max(share, _HELD_OF_A_CLASS / np.unique(rows.y, return_counts=True)[1].min())
        splits = splits[
            : max(int(np.ceil(share * _FOLDS)), 1 if rows.times is None else _FIRST_FOLDS)
        ]
        self.benches = [
            CandidateFitter(problem, rows.take(a), seed, limits.columns) for a, _ in splits
        ]
        self.held = [held for _, held in splits]
        self.results: list[Result] = []

    def best(self) -> Result:
        best = min((self._tried([c])[0] for c in self._additive()), key=lambda result: result.loss)
        additive = best
        if self._has_time and (straight := self._straight(best.candidate)):
            results = self._tried(straight, best)
            plain = min(results, key=lambda result: result.loss)
            best = self._better(plain, best, 0)
            if plain.gain_over(additive)[0] > -_STRAIGHT_IS_CLOSE:
                results = self._tried([replace(c, is_screened=True) for c in straight], best)
                best = self._better(
                    min(results, key=lambda result: result.loss), best, _WORTH_SCREENING
                )
        if self._hardly_errs(best):
            return best

        if self._has_time and self.benches[0].has_pairs:
            paired = replace(additive.candidate, size=(self._sizes() or [1])[0], is_screened=True)
            result = self._tried([paired], best)[0]
            if self._better(result, best, _WORTH_SCREENING) is result:
                best = additive = result
        mixture, first_gain = additive, 0.0
        for size in self._sizes():
            if not self._has_time:
                return best
            if size == additive.candidate.size:
                continue
            result = self._tried([replace(additive.candidate, size=size)], mixture)[0]
            best = self._better(result, best, _WORTH_MORE_PROTOTYPES if size > 8 else 0)
            gain, last = result.gain_over(mixture)[0], mixture
            first_gain = first_gain or gain
            mixture = self._better(result, mixture, _WORTH_MORE_PROTOTYPES)
            if mixture is last or gain < _WORTH_GOING_ON or self._hardly_errs(best):
                break
        is_local = first_gain >= _SIGN_OF_LOCALITY or self.problem.n_classes >= _MANY_CLASSES
        # Among many columns that tell of a number, prototypes miss what landmarks find.
        is_local |= not self.problem.n_classes and len(self.problem.grid.sources) > _MANY_COLUMNS
        # In few rows a matrix wins only where other models have found that columns act together.
        is_promising = is_local or len(self.rows) >= _ROWS_FOR_A_MATRIX
        is_promising &= self.problem.n_classes <= _MOST_CLASSES_FOR_A_MATRIX
        if is_promising and self._may_mix(additive, best):
            mixing = self._best_matrices(additive.candidate, best)
            best = self._better(mixing, best, _WORTH_MATRICES)
            mixture = self._better(mixing, mixture, _WORTH_MATRICES)
        is_local &= self.problem.n_classes < MOST_IN_ALL  # or the prototypes leave them no room
        if is_local and self.limits.landmarks and self._has_time and not self._hardly_errs(best):
            corrected = replace(mixture.candidate, landmarks=self.limits.landmarks)
            return self._better(self._with_landmarks(corrected, best), best, _WORTH_LANDMARKS)
        return best

    def _with_landmarks(self, candidate: Candidate, rival: Result) -> Result:
        """Where they gain much, there is little noise, and a longer descent may gain more."""
        (first,) = self._tried([candidate], rival)
        if first.gain_over(rival)[0] < _WORTH_PATIENCE or not self._has_time:
            return first
        (longer,) = self._tried([replace(candidate, patience=_PATIENCE)], first)
        return self._better(longer, first, _WORTH_MORE_PROTOTYPES)

    def _may_mix(self, additive: Result, best: Result) -> bool:
        """Whether a matrix is worth trying: for classes that numbers decide, and not by a sum."""
        problem = self.problem
        if not problem.n_classes or problem.directions.any() or len(problem.grid.numbers) < 2:
            return False
        if not self._has_time or self._hardly_errs(best) or additive.candidate.size > 1:
            return False
        is_all_numbers = not problem.grid.is_category.any()
        if not (is_all_numbers or best.gain_over(additive)[0] > _WORTH_GOING_ON):
            return False
        return is_all_numbers or self.benches[0].share_of_scales(additive.candidate) > _IN_NUMBERS

    def _best_matrices(self, additive: Candidate, rival: Result) -> Result:
        """Local matrices with ever more prototypes, while that pays; then one matrix for all."""
        most = min(self.limits.prototypes, _MOST_PROTOTYPES // self.problem.n_classes)
        sizes = sorted({max(min(size, most), 1) for size in _MATRIX_SIZES})
        best, *_ = self._tried([replace(additive, size=sizes[0], matrices="local")], rival)
        for size in sizes[1:]:
            if size * _ROWS_EACH > 2 * np.bincount(self.rows.y).max() or not self._has_time:
                break
            (result,) = self._tried([replace(best.candidate, size=size)], rival)
            is_better = result.gain_over_first(best) > _WORTH_MORE_PROTOTYPES
            best = result if is_better else best
            if not is_better:
                break
        if best.candidate.size == 1 or best.gain_over(rival)[0] < 0:
            return best
        (shared,) = self._tried([replace(best.candidate, matrices="global")], best)
        is_whole = len(shared.losses) == len(best.losses)
        return self._better(best, shared, _WORTH_MATRICES) if is_whole else best

    @property
    def _has_time(self) -> bool:
        return _NEXT_STEP * (time.monotonic() - self.started) < self.limits.seconds

    def _additive(self) -> list[Candidate]:
        rows, shares = self.rows, [1.0]
        if rows.groups is not None and (share := len(np.unique(rows.groups)) / len(rows)) < 0.7:
            shares.append(share)  # the rows of a subject may say little more than one of them
        objectives = self.problem.objectives
        return [
            Candidate(objective, independence=independence)
            for independence in shares
            for objective in objectives
        ]

    def _straight(self, additive: Candidate) -> list[Candidate]:
        grid = self.problem.grid
        side = min(len(grid.numbers) + grid.edges[-1], len(self.rows))
        if not 0 < side <= MOST_AXES or self.problem.directions.any():
            return []
        objective = additive.objective
        if not objective.is_quadratic and len(grid.numbers) + grid.edges[-1] > _MOST_RATE_AXES:
            return []
        return [Candidate(objective, penalty=penalty) for penalty in objective.penalties]

    def _sizes(self) -> list[int]:
        n_classes = self.problem.n_classes
        rows = np.bincount(self.rows.y).max() if n_classes else len(self.rows) // 2
        most = min(self.limits.prototypes, rows // _ROWS_EACH, _MOST_PROTOTYPES // (n_classes or 1))
        sizes = {min(size, int(most)) for size in (_CLASS_SIZES if n_classes else _NUMBER_SIZES)}
        return sorted(size for size in sizes if size > 1)

    def _hardly_errs(self, result: Result) -> bool:
        if not self.problem.n_classes:
            return False
        return (result.outputs.argmax(axis=1) != result.held.y).sum() <= _FEW_ERRORS

    def _better(self, challenger: Result, holder: Result, worth: float) -> Result:
        """`holder`, unless the challenger's loss is clearly lower, and by the share `worth`."""
        gain, error = challenger.gain_over(holder)
        is_whole = len(challenger.losses) == len(holder.losses)
        return (
            challenger if is_whole and gain > max(worth, self.limits.tolerance * error) else holder
        )

    def _tried(self, candidates: list[Candidate], rival: Result | None = None) -> list[Result]:
        """The candidates' results: on the first folds alone, if there all trail the `rival`."""

        def outputs_in(fold: int) -> list[Array]:
            held = self.rows.take(self.held[fold])
            return [outputs_of(model, held) for model in self.benches[fold].fit(candidates)]

        folds, outputs = range(len(self.benches)), list[list[Array]]()
        for batch in filter(
            None, [folds[:_FIRST_FOLDS], folds[_FIRST_FOLDS:]] if rival else [folds]
        ):
            outputs += in_order(outputs_in, batch, self.rows.n_jobs)
            held = self.rows.take(np.concatenate(self.held[: len(outputs)]))
            results = [
                self._result(candidate, np.concatenate(parts), held)
                for candidate, parts in zip(candidates, zip(*outputs))
            ]
            if rival and all(
                gain < -error / 2 for gain, error in (r.gain_over(rival) for r in results)
            ):
                break
        self.results += results
        return results

    def _result(self, candidate: Candidate, outputs: Array, held: Rows) -> Result:
        objective = candidate.objective.calibrated(outputs, held, self.rows)
        answers = objective.answers(outputs)
        return Result(candidate, held, answers, objective.losses(answers, held), objective)
