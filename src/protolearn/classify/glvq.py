"""The GLVQ family. `GradientLVQ` describes the parameters that they share."""

from typing import Any

import numpy as np

from ..distances import Distance, LocalRelevance, MatrixRelevance, Relevance
from ..engine import Array
from ..engine.margins import Activation
from ..engine.rows import Rows
from ..validation import check_choice, check_number, keep_parameters
from .gradient import GradientLVQ
from .rules import COSTS, Likelihood, Margin, Rule


class GLVQ(GradientLVQ):
    """Generalized LVQ (Sato and Yamada, 1996), with any distance; see `GradientLVQ`.

    Minimises Σ φ(μ), where μ = (d_J − d_K) / (d_J + d_K) compares a row's distances to its
    nearest correct and nearest wrong prototype.
    """

    cost: str
    steepness: float

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        distance: Any = "euclidean",
        cost: str = "softplus",
        steepness: float = 8.0,
        regularization: float = 10.0,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: Any = "means",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _activation(self) -> Activation:
        check_choice("cost", self.cost, COSTS)
        check_number("steepness", self.steepness, strict=True)
        return Activation(COSTS[self.cost], float(self.steepness))

    def _rules(self, rows: Rows, distance: Distance, W: Array, labels: Array) -> list[Rule]:
        return [Margin(self._activation())]


class GRLVQ(GLVQ):
    """GLVQ that learns a relevance for each column (Hammer and Villmann, 2002).

    Its cost is the sigmoid: softplus is a little more accurate, but leaves noise columns relevant.
    """

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        cost: str = "sigmoid",
        steepness: float = 8.0,
        regularization: float = 1.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: Any = "means",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _distance(self) -> Distance:
        return Relevance()


class GMLVQ(GLVQ):
    """GLVQ that learns a relevance matrix (Schneider, Biehl and Hammer, 2009).

    `rank` limits the rows of Ω, and so the columns of `transform`. `shrinkage`, from 0 to 1, sets
    where Ω starts: 0 whitens the classes fully and 1 not at all. See also `GradientLVQ`.
    """

    rank: int | None
    shrinkage: float

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        rank: int | None = None,
        shrinkage: float = 0.3,
        cost: str = "softplus",
        steepness: float = 8.0,
        regularization: float = 10.0,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: Any = "means",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _distance(self) -> Distance:
        return MatrixRelevance(self.rank, self.shrinkage)


class LocalGMLVQ(GMLVQ):
    """GMLVQ with a matrix `per` "class" or "prototype", which bends the borders."""

    per: str

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        per: str = "class",
        rank: int | None = None,
        shrinkage: float = 0.3,
        cost: str = "softplus",
        steepness: float = 8.0,
        regularization: float = 1.0,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: Any = "means",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _distance(self) -> Distance:
        return LocalRelevance(self.rank, self.shrinkage, self.per)


class SupervisedNeuralGas(GLVQ):
    """GLVQ that pulls all prototypes of a row's class (Hammer, Strickert and Villmann, 2005).

    The pull falls as exp(−rank / range). The range shrinks to 0 from `reach`, by default half
    the prototypes of a class, so that the start matters little.
    """

    reach: float | None

    def __init__(
        self,
        prototypes_per_class: Any = 3,
        *,
        distance: Any = "relevance",
        reach: float | None = None,
        cost: str = "sigmoid",
        steepness: float = 8.0,
        regularization: float = 1.0,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 100,
        tol: float = 1e-6,
        init: Any = "means",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _rules(self, rows: Rows, distance: Distance, W: Array, labels: Array) -> list[Rule]:
        reach = np.bincount(labels).max() / 2 if self.reach is None else self.reach
        check_number("reach", reach)
        ranges = [*np.geomspace(reach, 0.2, 4), 0, 0, 0] if reach > 0.2 else [reach]
        return [Margin(self._activation(), float(r)) for r in ranges]


class RSLVQ(GradientLVQ):
    """Robust soft LVQ (Seo and Obermayer, 2003): a Gaussian on each prototype.

    Maximises Σ ln p(class | x). The Gaussians' variance is `softness` times the mean distance from
    a row to its nearest prototype at the start. `distance="matrix"` learns one relevance matrix,
    and `"local"` one for each class. Rows get the class of their nearest prototype.
    """

    softness: float

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        distance: Any = "euclidean",
        softness: float = 0.15,
        regularization: float = 10.0,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: Any = "means",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _rules(self, rows: Rows, distance: Distance, W: Array, labels: Array) -> list[Rule]:
        check_number("softness", self.softness, strict=True)
        X = rows.sample(2048).chunk().X
        D = distance.pairwise(X, W)
        # With a prototype on nearly every row, the nearest distances say nothing of the scale.
        return [Likelihood(self.softness * (float(max(D.min(axis=1).mean(), D.mean() / 50)) or 1))]
