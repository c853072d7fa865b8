"""What all candidates on one set of rows share. Each part is worked out on its first use."""

import numpy as np

from ...engine.chunks.rows import Rows
from ..model.predictor import Predictor
from ..model.terms import Scales
from ..train.deciding_levels import with_deciding_levels
from ..train.descent import Training
from ..train.linear_models import linear_scales
from ..train.problem import Placed, Problem
from ..train.screening import Screening, best_columns

_FEW_INPUTS = 16  # among so few, prototypes find a pair by themselves


class Groundwork:
    """For the `whole` problem, on `rows` that are in memory.

    If those are a sample of `everyone`, each fit goes on over all. A fit that `is_trial` hastens
    when it has settled, which costs too much accuracy for one that is kept.
    """

    def __init__(
        self,
        whole: Problem,
        rows: Rows,
        seed: int,
        *,
        most_columns: int | None = None,
        everyone: Rows | None = None,
        is_trial: bool = False,
    ) -> None:
        self.whole = whole
        self.rows = rows
        self.seed = seed
        self.most_columns = most_columns
        self.everyone = everyone
        self.is_trial = is_trial
        self.history: list[float] = []  # the costs of the last descent
        self._screened: Screening | None = None
        # Both are by whether the columns are screened.
        self._placed: dict[bool, Placed] = {}
        self._straight: dict[bool, Scales] = {}

    @property
    def _screening(self) -> Screening:
        if self._screened is None:  # on first use, so that the fold's own thread does it
            problem = self.whole
            if self.most_columns is not None:
                problem = best_columns(problem, self.rows, self.most_columns, self.seed)
            self._screened = Screening(problem, self.rows)
        return self._screened

    @property
    def problem(self) -> Problem:
        """The problem on as many columns as the user allows."""
        return self._screening.problem

    @property
    def all_rows(self) -> Rows:
        """Wherever they are."""
        return self.everyone or self.rows

    @property
    def can_blend(self) -> bool:
        """Whether learned and straight scales have the same inputs."""
        return self._screening.narrow() is self.problem

    @property
    def has_pairs(self) -> bool:
        """Whether some of many columns tell only two by two."""
        return len(self.problem.grid.sources) > _FEW_INPUTS and self._screening.pairs.size > 0

    def generator(self) -> np.random.Generator:
        """A new one for each fit, so that none depends on those before it."""
        return np.random.default_rng(self.seed)

    def straight_scales(self, is_screened: bool) -> Scales:
        if is_screened not in self._straight:
            problem = self._screening.associated() if is_screened else self.problem
            self._straight[is_screened] = linear_scales(problem, self.all_rows)
        return self._straight[is_screened]

    def placed(self, is_screened: bool) -> Placed:
        if is_screened not in self._placed:
            problem = self._screening.paired() if is_screened else self._screening.narrow()
            self._placed[is_screened] = Placed(problem, self.rows)
        return self._placed[is_screened]

    def trained(self, training: Training) -> Predictor:
        """The model at the end of a `training` on the `placed` rows."""
        training.descend(may_hasten=self.is_trial)
        if self.everyone is not None:
            self._placed.clear()  # the polish gives up their places
            training.polish(self.everyone)
        self.history = training.history
        return training.predictor()

    def mended(self, predictor: Predictor) -> Predictor:
        """With no effect for a new subject, and with the rare levels that decide a class."""
        if self.whole.subject is not None:
            predictor = predictor.blind_to_gaps(self.whole.subject)
        if self.whole.n_classes:
            predictor = with_deciding_levels(predictor, self.rows)
        return predictor
