"""The race of the candidates, on folds inside the training rows, and the one rule that ends it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.chunks.threads import in_order
from ...fitting.splits import Split, folds_of
from ...targets.objective import Objective
from ..inputs.binning import Binning
from ..train.nearest_form import banded_outputs
from ..train.problem import Problem
from .candidates import NEAREST, Blend, Candidate, CandidateFitter
from .groundwork import Groundwork

_FOLDS = 5  # each model then learns from most of the rows, as the final one will
_HELD_OUT = 1500  # rows; folds beyond these add more time than knowledge
_HELD_OF_A_CLASS = 250  # rows, so that thresholds and sets are known for the rarest class too
_TO_CALIBRATE = 1 / 3  # of those rows are enough for a temperature, or a level and a slope
_FEWEST_IN_TIME = 2  # folds, where each has later rows than it learns from

# After so many folds, a candidate is dropped if it is more than so many standard errors behind.
Cuts = Mapping[int, float]
USUAL_CUTS: Cuts = {2: 0.5}
# A difference is judged by its standard error, held between these shares of the loss. Among many
# rows, a trifle is certain but does not repay the reader; among few, a large loss is uncertain.
_NOTICEABLE = 0.02, 0.04
# Beyond this many times the first candidate's mean loss, that of a number grows only as its root
# does, as Huber's. Otherwise the luck of two or three wild rows would decide the race.
_WILD = 5.0
_DOUBT_OF_A_COPY = 2  # standard errors; the nearest form can be ahead of its teacher only by luck


class Lag(NamedTuple):
    """By how much a loss is higher than another, and the standard error of that; both as shares of
    the other."""

    gap: float
    error: float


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

    def behind(self, other: "Result") -> Lag:
        """On the rows that it was tried on itself."""
        theirs = other.losses[: len(self.losses)]
        excess = (self.losses - theirs) / (self.shares @ theirs or 1)
        return Lag(float(self.shares @ excess), self.standard_error(excess))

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
        self.fitter = fitter
        self.held = held
        self._outputs: dict[Candidate, Array] = {}
        self._places: dict[int, Array] = {}  # by the identity of a grid, which the fitter keeps

    def missing(self, heat: Sequence[Candidate]) -> list[Candidate]:
        """The models that are still to be fitted. A blend needs only its parts."""
        needed: list[Candidate] = []
        for candidate in heat:
            needed += candidate.parts if isinstance(candidate, Blend) else [candidate]
        return [candidate for candidate in dict.fromkeys(needed) if candidate not in self._outputs]

    def run(self, heat: Sequence[Candidate]) -> None:
        new = self.missing(heat)
        scales = None
        design = None
        for candidate, model in zip(new, self.fitter.models_of(new)):
            if design is None or model.scales is not scales:
                scales = model.scales
                design = model.scales.design_at(self._on(model.scales.grid))
            self._outputs[candidate] = model.outputs(design)

    def _on(self, grid: Binning) -> Array:
        if id(grid) not in self._places:
            self._places[id(grid)] = grid.places(self.held.X, np.float64)
        return self._places[id(grid)]

    def outputs(self, candidate: Candidate) -> Array:
        if not isinstance(candidate, Blend):
            return self._outputs[candidate]
        learned = self._outputs[candidate.learned]
        straight = self._outputs[candidate.straight]
        return (1 - candidate.share) * learned + candidate.share * straight


def _needed_splits(rows: Rows, n_classes: int, only_calibrates: bool) -> list[Split]:
    """As many of the folds as hold out enough rows."""
    everyone = np.arange(len(rows))
    splits = folds_of(rows, _FOLDS) or [Split(everyone, everyone)]
    share = _HELD_OUT / len(rows)
    if n_classes:
        rarest = np.unique(rows.y, return_counts=True)[1].min()
        share = max(share, _HELD_OF_A_CLASS / rarest)
    if only_calibrates:
        share *= _TO_CALIBRATE
    fewest = 1 if rows.times is None else _FEWEST_IN_TIME
    return splits[: max(int(np.ceil(share * _FOLDS)), fewest)]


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
        *,
        only_calibrates: bool = False,
    ) -> None:
        self.rows = rows
        splits = _needed_splits(rows, problem.n_classes, only_calibrates)
        grounds = (
            Groundwork(problem, rows.take(training), seed, most_columns=most_columns, is_trial=True)
            for training, _ in splits
        )
        self.fitters = [CandidateFitter(ground) for ground in grounds]
        self.folds = [rows.take(held) for _, held in splits]
        self._lanes = [_Lane(fitter, fold) for fitter, fold in zip(self.fitters, self.folds)]
        self.held = rows.take(np.concatenate([held for _, held in splits]))
        self.results: list[Result] = []
        self._wild = 0.0  # the loss from which a row is wild, once a first result has set it

    @property
    def finishers(self) -> list[Result]:
        return [result for result in self.results if len(result.held) == len(self.held)]

    def run(
        self, heat: Sequence[Candidate], rivals: Sequence[Result], cuts: Cuts = USUAL_CUTS
    ) -> list[Result]:
        """The results of the `heat`. At each of the `cuts`, a team drops out if all its members
        trail behind one of the `rivals` or, if there are none, behind another team."""
        results: dict[Candidate, Result] = {}
        for folds, most in cuts.items():
            has_choice = rivals or len({candidate.team for candidate in heat}) > 1
            if heat and has_choice and folds < len(self.folds):
                so_far = self._results(heat, folds)
                results |= zip(heat, so_far)
                heat = _staying(so_far, rivals, most)
        results |= zip(heat, self._results(heat, len(self.folds)))
        self.results += results.values()
        return list(results.values())

    def chosen_by_other_folds(self, winner: Result) -> Array:
        """Each fold's answers by the candidate that wins on the other folds. The `winner`'s own
        flatter it, as it was chosen for them."""
        field = [
            result for result in self.finishers if result.candidate.form == winner.candidate.form
        ]
        answers = winner.answers.copy()
        fold = np.arange(len(self.folds)).repeat([len(held) for held in self.folds])
        if len(self.folds) < _FOLDS or len(winner.held) < len(self.held):  # rows are plenty
            return answers
        for index in range(len(self.folds)):
            others = self.held.weight * (fold != index)
            chosen = min(field, key=lambda result: others @ result.losses)
            answers[fold == index] = chosen.answers[fold == index]
        return answers

    def in_bands(self, candidate: Candidate, teacher: Result) -> Result:
        """The most that a `candidate` of the nearest form could make of its `teacher`."""
        outputs = banded_outputs(teacher.outputs, candidate.n_prototypes, candidate.objective)
        return self._result(candidate, outputs, teacher.held)

    def _results(self, heat: Sequence[Candidate], folds: int) -> list[Result]:
        """On the first so many `folds`."""
        if not heat:
            return []
        lanes = self._lanes[:folds]
        waiting = [lane for lane in lanes if lane.missing(heat)]
        list(in_order(lambda lane: lane.run(heat), waiting, self.rows.n_jobs))
        count = sum(len(lane.held) for lane in lanes)
        held = self.held if count == len(self.held) else self.held.take(np.arange(count))
        results = []
        for candidate in heat:
            outputs = np.concatenate([lane.outputs(candidate) for lane in lanes])
            results.append(self._result(candidate, outputs, held))
        return results

    def _result(self, candidate: Candidate, outputs: Array, held: Rows) -> Result:
        objective = candidate.objective.calibrated(outputs, held, self.rows)
        return self.scored(candidate, objective, outputs, held)

    def scored(
        self, candidate: Candidate, objective: Objective, outputs: Array, held: Rows
    ) -> Result:
        """The result of these `outputs`, under an `objective` that is calibrated already."""
        answers = objective.answers(outputs)
        losses = objective.losses(answers, held)
        if objective.has_dispersion and not self._wild:
            self._wild = _WILD * float(losses.mean())
        wild = self._wild or np.inf
        counted = np.where(losses > wild, 2 * np.sqrt(losses.clip(0) * self._wild) - wild, losses)
        return Result(candidate, held, outputs, answers, counted, losses, objective)


def _staying(results: Sequence[Result], rivals: Sequence[Result], most: float) -> list[Candidate]:
    """Those whose team has a member that is at `most` so many standard errors behind."""
    leader = leader_of(rivals or results)
    teams = set()
    for result in results:
        gap, error = result.behind(leader)
        if gap <= most * error:
            teams.add(result.candidate.team)
    return [result.candidate for result in results if result.candidate.team in teams]


def leader_of(results: Sequence[Result]) -> Result:
    """The one with the lowest loss, among those that were tried on most folds."""
    return min(results, key=lambda result: (-len(result.held), result.loss))


def winner_of(results: Sequence[Result], tolerance: float) -> Result:
    """The simplest within `tolerance` standard errors of the best; of equally simple, the best."""
    smooth = [result for result in results if result.candidate.form != NEAREST]
    best = leader_of(smooth or results)
    close = []
    for result in results:
        doubt = _DOUBT_OF_A_COPY if result.candidate.form == NEAREST else 0
        if result.is_as_good(best, tolerance, doubt):
            close.append(result)
    return min([best, *close], key=lambda result: (result.candidate.complexity, result.loss))
