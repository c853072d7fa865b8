"""A search from its start to its end: the winner, fitted on all rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...runtime.privacy import FEWEST_ROWS
from ..inputs.held_rows import representative
from ..model.predictor import Predictor
from ..train.descent import Problem
from .briefs import Precedent
from .candidates import LOCAL, MOST_IN_ALL, NEAREST, Candidate, CandidateFitter
from .race import Race, Result
from .stages import Limits, Search


class Found(NamedTuple):
    """The final `predictor` with its `fitter`; how it did when held out, and how all that were
    `tried` did. A model with offsets was also held out from `new` subjects."""

    predictor: Predictor
    fitter: CandidateFitter
    best: Result
    tried: list[Result]
    new: Result | None = None


@dataclass(frozen=True)
class Job:
    """The inputs of some `rows`, with each input's count of `levels`. If those are a sample, the
    last fit goes on over `everyone`."""

    problem: Problem
    rows: Rows
    levels: Array
    limits: Limits
    seed: int
    everyone: Rows | None
    most_searched: int  # rows
    precedent: Precedent | None = None  # in place of a search

    @property
    def searched_rows(self) -> Rows:
        return representative(self.rows, self.levels, self.most_searched)

    @property
    def _given(self) -> Candidate | None:
        """The candidate of the `precedent`, if these rows allow it."""
        given = self.precedent.candidate if isinstance(self.precedent, Result) else self.precedent
        return given and given.among(self.problem.objectives)

    def race(self) -> Race:
        columns, only_calibrates = self.limits.columns, self._given is not None
        return Race(self.problem, self.searched_rows, columns, self.seed, only_calibrates)

    def winner(self, race: Race) -> Result:
        if given := self._given:
            return race.run([given], [])[0]
        return Search(self.problem, race, self.limits).best()

    def fitter(self) -> CandidateFitter:
        columns = self.limits.columns
        return CandidateFitter(self.problem, self.rows, self.seed, columns, self.everyone)

    def run(self) -> Found:
        if isinstance(self.precedent, Result):
            best, tried = self.precedent, [self.precedent]
        else:
            race = self.race()
            best, tried = self.winner(race), race.results
            best = replace(best, answers=race.chosen_by_other_folds(best))
        fitter = self.fitter()
        predictor = fitter.fit([best.candidate])[0].rescaled(*best.objective.rescaling)
        return Found(predictor, fitter, best, tried)


@dataclass(frozen=True)
class Trial:
    """One model that was tried, and how it did on rows held out from it."""

    scales: str  # "learned", "straight" or "blended"; in front, any link, such as "log "
    prototypes_per_class: int  # for a number, all of them
    n_prototypes: int
    n_landmarks: int
    loss: float  # the log loss, or the root of the mean squared error
    loss_error: float  # its standard error
    accuracy: float | None  # None for a number
    error: float | None  # its standard error
    matrices: str | None = None  # "global" or "local", if the distance mixes columns
    form: str = ""  # "nearest", "additive" or "local"

    @classmethod
    def of(cls, result: Result, n_classes: int, rows: int) -> "Trial":
        candidate, held = result.candidate, result.held
        scales = "straight" if candidate.blend == 1 else "blended"
        scales = scales if candidate.penalty else "learned"
        each = 1 if candidate.teacher else n_classes or 1
        sizes = (
            max(candidate.size * each // (n_classes or 1), 1),
            candidate.size * each,
            min(candidate.landmarks, MOST_IN_ALL, rows // FEWEST_ROWS),
        )
        loss = float(result.shares @ result.true_losses)
        quoted = result.objective.quoted(loss, result.answers, held)
        error, right = quoted.slope * result.standard_error(result.true_losses), quoted.is_right
        return cls(
            f"{result.objective.name} {scales}".strip(),
            *sizes,
            quoted.loss,
            error,
            None if right is None else float(result.shares @ right),
            None if right is None else result.standard_error(right),
            candidate.matrices,
            candidate.form,
        )

    @property
    def kind(self) -> str:
        """What sort of model it is, whatever its size."""
        more = ["landmarks"] * bool(self.n_landmarks) + ["a matrix"] * bool(self.matrices)
        if self.form == LOCAL and not more:
            more = ["local prototypes"]
        if self.form == NEAREST:
            return "the nearest form"
        return f"{self.scales} scales" + (f" with {' and '.join(more)}" if more else "")
