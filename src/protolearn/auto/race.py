"""The race of the candidates, on folds inside the training rows, and the one rule that ends it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.chunks.threads import in_order
from ..fitting.splits import Split, folds_of
from ..targets.objective import Objective
from .binning import Binning
from .candidates import Candidate, CandidateFitter
from .nearest import banded_outputs
from .training import Problem

_FOLDS = 5
_HELD_OUT = 1500  # rows; folds beyond these add more time than knowledge
_HELD_OF_A_CLASS = 250  # rows, so that thresholds and sets are known for the rarest class too
_TO_CALIBRATE = 1 / 3  # of those rows are enough for a temperature, or a level and a slope
_FIRST_FOLDS = 2
_TRAILS = 0.5  # standard errors, by which a candidate that is dropped after those is behind
# A difference is judged by its standard error, held between these shares of the loss. Among many
# rows, a trifle is certain but does not repay the reader; among few, a large loss is uncertain.
_NOTICEABLE = 0.02, 0.04
# Beyond this many times the first candidate's mean loss, that of a number grows only as its root
# does, as Huber's. Otherwise the luck of two or three wild rows would decide the race.
_WILD = 5.0


@dataclass(frozen=True)
class Result:
    """A candidate on the held-out rows of the first few folds, or of all."""

    candidate: Candidate
    held: Rows
    outputs: Array
    answers: Array  # calibrated scores for classes; the predicted numbers otherwise
    losses: Array  # as they count in the race
    true_losses: Array
    objective: Objective  # calibrated

    @cached_property
    def shares(self) -> Array:
        """Of each held row in the weight of all."""
        return self.held.weight / self.held.weight.sum()

    @cached_property
    def loss(self) -> float:
        return float(self.shares @ self.losses)

    def behind(self, other: "Result") -> tuple[float, float]:
        """How much higher the loss is than `other`'s on the same rows, and the standard error of
        that; both as shares of `other`'s."""
        theirs = other.losses[: len(self.losses)]
        excess = (self.losses - theirs) / (self.shares @ theirs or 1)
        return float(self.shares @ excess), self.standard_error(excess)

    def standard_error(self, values: Array) -> float:
        """Of the mean of these for the held rows. Only rows of different groups are independent."""
        deviations = self.shares * (values - self.shares @ values)
        if self.held.groups is not None:
            deviations = np.bincount(self.held.groups, deviations)
        return float(deviations @ deviations) ** 0.5

    def is_as_good(self, other: "Result", tolerance: float, doubt: float = 0.0) -> bool:
        """Whether it is within `tolerance` standard errors of `other`, after `doubt` of them are
        counted against it."""
        gap, error = self.behind(other)
        is_whole = len(self.held) == len(other.held)
        return is_whole and gap + doubt * error <= tolerance * float(np.clip(error, *_NOTICEABLE))


class _Lane:
    """One fold of a race. Its `held` rows are put on each grid, and on shared scales, once."""

    def __init__(self, fitter: CandidateFitter, held: Rows) -> None:
        self.fitter, self.held = fitter, held
        self._outputs: dict[Candidate, Array] = {}
        self._places: dict[int, Array] = {}  # by the identity of a grid, which the fitter keeps

    def outputs(self, heat: Sequence[Candidate]) -> list[Array]:
        """A blend needs no model, as its outputs are the blend of its parts'."""
        parts = (part for candidate in heat for part in candidate.blended or [candidate])
        new = [part for part in dict.fromkeys(parts) if part not in self._outputs]
        scales, design = None, None
        for candidate, model in zip(new, self.fitter.fit(new)):
            if design is None or model.scales is not scales:
                scales, design = model.scales, model.scales.design_at(self._on(model.scales.grid))
            self._outputs[candidate] = model.outputs(design)
        return [self._of(candidate) for candidate in heat]

    def _on(self, grid: Binning) -> Array:
        if id(grid) not in self._places:
            self._places[id(grid)] = grid.places(self.held.X, np.float64)
        return self._places[id(grid)]

    def _of(self, candidate: Candidate) -> Array:
        if not candidate.blended:
            return self._outputs[candidate]
        learned, straight = (self._outputs[part] for part in candidate.blended)
        return (1 - candidate.blend) * learned + candidate.blend * straight


class Race:
    """Candidates enter in heats. `results` has them all, and `finishers` those that stayed in.

    A race that `only_calibrates` a candidate holds out fewer rows than one that compares several.
    """

    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        most_columns: int | None,
        seed: int,
        only_calibrates: bool = False,
    ) -> None:
        self.rows = rows
        everyone = np.arange(len(rows))
        splits = folds_of(rows, _FOLDS) or [Split(everyone, everyone)]
        share = _HELD_OUT / len(rows)
        if problem.n_classes:
            share = max(share, _HELD_OF_A_CLASS / np.unique(rows.y, return_counts=True)[1].min())
        if only_calibrates:
            share *= _TO_CALIBRATE
        fewest = 1 if rows.times is None else _FIRST_FOLDS
        splits = splits[: max(int(np.ceil(share * _FOLDS)), fewest)]
        self.fitters = [
            CandidateFitter(problem, rows.take(training), seed, most_columns)
            for training, _ in splits
        ]
        self.folds = [rows.take(held) for _, held in splits]
        self._lanes = [_Lane(*pair) for pair in zip(self.fitters, self.folds)]
        self.held = rows.take(np.concatenate([held for _, held in splits]))
        self.results: list[Result] = []
        self._wild = 0.0

    @property
    def finishers(self) -> list[Result]:
        return [result for result in self.results if len(result.held) == len(self.held)]

    def run(self, heat: Sequence[Candidate], rivals: Sequence[Result]) -> list[Result]:
        """The results of the `heat`. A candidate is dropped after the first folds, if it clearly
        trails there behind one of the `rivals`."""
        if not heat:
            return []
        first = min(_FIRST_FOLDS, len(self.folds)) if rivals else len(self.folds)
        outputs = self._outputs(heat, range(first))
        held = self.held.take(np.arange(sum(map(len, self.folds[:first]))))
        results = {
            candidate: self._result(candidate, outputs[candidate], held) for candidate in heat
        }
        if first < len(self.folds):
            leader = leader_of(rivals)
            gaps = {candidate: results[candidate].behind(leader) for candidate in heat}
            staying = [c for c, (gap, error) in gaps.items() if gap <= _TRAILS * error]
            for candidate, more in self._outputs(staying, range(first, len(self.folds))).items():
                whole = np.concatenate([outputs[candidate], more])
                results[candidate] = self._result(candidate, whole, self.held)
        self.results += results.values()
        return list(results.values())

    def chosen_by_other_folds(self, winner: Result) -> Array:
        """Each fold's answers by the candidate that wins on the other folds. The `winner`'s own
        flatter it, as it was chosen for them."""
        field = [
            result for result in self.finishers if result.candidate.form == winner.candidate.form
        ]
        answers, fold = (
            winner.answers.copy(),
            np.arange(len(self.folds)).repeat(list(map(len, self.folds))),
        )
        if len(self.folds) < _FOLDS or len(winner.held) < len(self.held):  # rows are plenty
            return answers
        for index in range(len(self.folds)):
            others = self.held.weight * (fold != index)
            chosen = min(field, key=lambda result: others @ result.losses)
            answers[fold == index] = chosen.answers[fold == index]
        return answers

    def in_bands(self, candidate: Candidate, teacher: Result) -> Result:
        """The most that a `candidate` of the nearest form could make of its `teacher`."""
        outputs = banded_outputs(teacher.outputs, candidate.size, candidate.objective)
        return self._result(candidate, outputs, teacher.held)

    def _outputs(self, heat: Sequence[Candidate], folds: range) -> dict[Candidate, Array]:
        def in_fold(fold: int) -> list[Array]:
            return self._lanes[fold].outputs(heat)

        outputs = list(in_order(in_fold, folds, self.rows.n_jobs))
        return {candidate: np.concatenate(parts) for candidate, parts in zip(heat, zip(*outputs))}

    def _result(self, candidate: Candidate, outputs: Array, held: Rows) -> Result:
        objective = candidate.objective.calibrated(outputs, held, self.rows)
        return self.scored(candidate, objective, outputs, held)

    def scored(
        self, candidate: Candidate, objective: Objective, outputs: Array, held: Rows
    ) -> Result:
        """The result of these `outputs`, under an `objective` that is calibrated already."""
        answers = objective.answers(outputs)
        losses = objective.losses(answers, held)
        if objective.has_dispersion:
            self._wild = self._wild or _WILD * float(losses.mean())
        wild = self._wild or np.inf
        counted = np.where(losses > wild, 2 * np.sqrt(losses.clip(0) * self._wild) - wild, losses)
        return Result(candidate, held, outputs, answers, counted, losses, objective)


def leader_of(results: Sequence[Result]) -> Result:
    """The one with the lowest loss, among those that were tried on most folds."""
    return min(results, key=lambda result: (-len(result.held), result.loss))


def winner_of(results: Sequence[Result], tolerance: float) -> Result:
    """The simplest within `tolerance` standard errors of the best; of equally simple, the best."""
    best = leader_of([result for result in results if not result.candidate.teacher] or results)
    # A copy of its teacher can be ahead only by luck.
    close = [r for r in results if r.is_as_good(best, tolerance, 2 * bool(r.candidate.teacher))]
    return min([best, *close], key=lambda result: (result.candidate.complexity, result.loss))
