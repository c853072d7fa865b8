"""The models that the search tries, and fitting each on a given set of rows."""

from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from .landmarks import fitted_landmarks
from .predictor import Predictor
from .rare_levels import with_rare_levels
from .selection import Screening, best_columns
from .straight import straight_predictors
from .targets import Link, log_losses
from .training import Problem, Training

_KEPT_GAIN = 0.6  # of the prototypes' scores under landmarks, which then have some left to learn
_MEASURED = 2000  # rows, for the columns' influence
_MOST_CELLS = 2**24  # of the rows x landmarks kernel


@dataclass(frozen=True)
class Candidate:
    """One way to fit."""

    size: int = 1  # prototypes for each class, or for a number
    penalty: float | None = None  # if given, the scales are straight
    is_screened: bool = False  # whether straight scales leave out columns that tell nothing alone
    landmarks: int = 0
    trust: float = 1.0  # the share of the rows that counts as independent evidence
    link: Link | None = None


class CandidateFitter:
    """Fits candidates on one set of rows, and keeps the fits that later ones build on.

    `rows` are in memory. If they are a sample of `everyone`, each fit goes on over those.
    """

    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        seed: int,
        most_columns: int | None,
        everyone: Rows | None = None,
    ) -> None:
        self.whole, self.rows, self.seed = problem, rows, seed
        self.most_columns, self.everyone = most_columns, everyone
        self.fitted: dict[Candidate, Predictor] = {}
        self.history: list[float] = []
        self._screened: Screening | None = None

    @property
    def problem(self) -> Problem:
        """The problem on as many columns as the user allows."""
        return self._screening.problem

    @property
    def _screening(self) -> Screening:
        if self._screened is None:  # on first use, so that the fold's own thread does it
            problem, rows = self.whole, self._standardised
            if self.most_columns is not None:
                problem = best_columns(problem, rows, self.most_columns, self.seed)
            self._screened = Screening(problem, rows)
        return self._screened

    @property
    def _standardised(self) -> Rows:
        if self.whole.n_classes:
            return self.rows
        return _under(Link.candidates(self.rows.y, self.rows.weight)[0], self.rows)

    def fit(self, candidates: list[Candidate]) -> list[Predictor]:
        """Several candidates at once must differ only in their `penalty`."""
        first = candidates[0]
        if first.penalty is None:
            return [self._fitted(first)]
        rows = _under(first.link, self.everyone or self.rows)
        problem = self._screening.associated() if first.is_screened else self.problem
        penalties = [candidate.penalty or 0 for candidate in candidates]
        return list(map(self._mended, straight_predictors(problem, rows, penalties)))

    def _mended(self, predictor: Predictor) -> Predictor:
        return with_rare_levels(predictor, self.rows) if self.whole.n_classes else predictor

    def _fitted(self, candidate: Candidate) -> Predictor:
        if candidate not in self.fitted:
            build = self._corrected if candidate.landmarks else self._trained
            self.fitted[candidate] = build(candidate, np.random.default_rng(self.seed))
        return self.fitted[candidate]

    def _trained(self, candidate: Candidate, rng: np.random.Generator) -> Predictor:
        rows = _under(candidate.link, self.rows)
        problem = self._screening.narrow()
        training = Training(problem, rows, candidate.size, rng, candidate.trust).descend()
        if self.everyone is not None:
            training.polish(_under(candidate.link, self.everyone))
        self.history = training.history
        return self._mended(training.predictor())

    def _corrected(self, candidate: Candidate, rng: np.random.Generator) -> Predictor:
        plain = self._fitted(replace(candidate, landmarks=0))
        scales, rows = plain.scales, _under(candidate.link, self.rows)
        some = rows.sample(_MEASURED)
        influence = plain.influence(scales.design(some.chunk().X), some.weight)
        influence *= self.whole.directions[scales.grid.sources] == 0
        if not influence.any():
            return plain
        rows = rows.sample(_MOST_CELLS // candidate.landmarks, rng)
        design = scales.design(rows.chunk().X)
        outputs = plain.outputs(design)
        is_number = candidate.link is not None
        losses = (outputs[:, 0] - rows.y) ** 2 if is_number else log_losses(outputs, rows.y)
        start = _KEPT_GAIN * outputs
        marks = fitted_landmarks(design, rows, influence, start, losses, candidate.landmarks, rng)
        return self._mended(replace(plain, landmarks=marks, gain=_KEPT_GAIN))


def _under(link: Link | None, rows: Rows) -> Rows:
    """`rows` with the target that the engine learns."""
    return rows if link is None else replace(rows, y=link.forward(rows.y))


def outputs_of(predictor: Predictor, rows: Rows) -> Array:
    """`Predictor.outputs` for any number of coded rows."""
    marks = len(predictor.landmarks or ())
    width = 2 * (len(predictor.labels) + len(predictor.scales.grid.sources)) + marks
    return rows.map(lambda X: predictor.outputs(predictor.scales.design(X)), width=width)
