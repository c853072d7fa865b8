"""The models that `AutoLVQ` tries: ladders of growing size, each rung warmed by the one below."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..codebook import Codebook
from ..distances import Distance, LocalRelevance, MatrixRelevance
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.lbfgs import lbfgs
from ..engine.margins import SOFTPLUS, Activation
from ..engine.rows import Rows
from .objective import Objective
from .rules import Margin
from .solvers import descend
from .start import starting_prototypes

_MOST_LOCAL_WEIGHTS = 300_000


@dataclass(frozen=True)
class Ladder:
    """The settings of `GMLVQ` or, if `local`, `LocalGMLVQ`, and the prototypes a class to try."""

    local: bool
    shrinkage: float
    regularization: float
    steepness: float
    sizes: tuple[int, ...]

    def _distance(self, rows: Rows) -> Distance:
        if not self.local:
            return MatrixRelevance(None, self.shrinkage)
        span = min(rows.n_features, len(rows))
        rank = max(_MOST_LOCAL_WEIGHTS // (len(rows.class_weights) * span), 2)
        return LocalRelevance(rank, self.shrinkage)

    def climb(
        self, rows: Rows, scaler: Scaler, sizes: list[int], rng: np.random.Generator
    ) -> Iterator[tuple[Codebook, list[float]]]:
        """A trained model for each of `sizes`, and its costs. Training runs in float32."""
        space, rows = Space.of(rows, self._distance(rows), scaler, np.float32)
        distance, have = space.distance, np.bincount(rows.y)
        rule = Margin(Activation(SOFTPLUS, self.steepness))
        for size in sizes:
            counts = np.minimum(size, np.maximum(have, 1))
            W, labels = starting_prototypes("means", space, rows, counts, rng)
            distance = distance.for_prototypes(labels)
            penalty = self.regularization / rows.total_weight
            objective = Objective(rows, distance, labels, rule, penalty)
            iterations = 40 if size == 1 else 25 if size < 20 else 15
            x, history = descend(lbfgs(objective, objective.join(W)), iterations, 1e-3)
            W, distance = objective.part(x)
            yield Codebook(space.using(distance), W, labels), history
            # Few prototypes need few directions; more of them should find the others still there.
            distance = distance.with_weights((distance.weights_ + distance.anchor_) / 2)


LADDERS = (
    Ladder(False, 0.3, 10.0, 8.0, (1,)),
    Ladder(False, 0.3, 1.0, 4.0, (3, 9, 27, 81, 243)),
    Ladder(True, 0.6, 0.3, 4.0, (1, 3, 9)),
    Ladder(False, 1.0, 10.0, 4.0, (27, 81, 243)),
)


def at_rank(book: Codebook, rank: int) -> Codebook:
    """`book` with only the `rank` strongest directions of each Ω."""
    distance = book.space.distance
    _, values, vectors = np.linalg.svd(distance.weights_, full_matrices=False)
    omega: Array = (values[..., None] * vectors)[..., :rank, :]
    return replace(book, space=book.space.using(distance.with_weights(omega)))
