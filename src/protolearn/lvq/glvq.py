"""The GLVQ family."""

import numpy as np
from numpy.typing import ArrayLike

from ..distances import Distance, DistanceLike, LocalRelevance, MatrixRelevance, Relevance
from ..engine import Array
from ..engine.chunks.rows import Chunk
from ..engine.loops.margins import Activation
from ..fitting.calibration import level_and_slope
from ..fitting.checks import Seed, check_choice, check_number
from ..fitting.class_weights import ClassWeight
from ..fitting.codebook import by_class
from .gradient import GradientLVQ, typical_distance
from .rules import COSTS, LIKELIHOOD, Cost, Likelihood, Margin, NearestLikelihood
from .start import PerClass

# Of a typical distance, under a distance that has its scale. Without it, a row right on its
# prototype would be infinitely sure.
_FLOOR = 0.1
_LEAST_REACH = 0.2  # there the second rank is pulled by e⁻⁵, which is next to nothing
_SHRINKING_STAGES = 4  # in which the reach falls to that, so that the prototypes spread out
_FINAL_STAGES = 3  # without a reach, so that training ends on the cost by which the model decides


def _sharpening(scores: Array, first: Chunk, labels: Array) -> float:
    """The factor on the prototypes' `scores` that the classes of the `first` rows call for, at
    least 1. Among many columns all distances are alike, and a tether keeps them so."""
    present, own = np.unique(labels, return_inverse=True)
    of_classes = -by_class(-scores, own, len(present))
    gain, _ = level_and_slope(of_classes, np.searchsorted(present, first.y), first.weight)
    return max(gain, 1.0)


class GLVQ(GradientLVQ):
    """Generalized LVQ (Sato and Yamada, 1996), with any distance.

    A row gets the class of its nearest prototype. By default, each prototype stays a weighted mean
    of its rows, and training maximises the likelihood of their classes. The published method
    minimises Σ φ(μ), where μ = (d_J − d_K) / (d_J + d_K) compares a row's distances to its nearest
    correct and nearest wrong prototype.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    cost : str, default='likelihood'
        Or, for the published method, φ in Σ φ(μ): "softplus", "sigmoid" or "linear".
    steepness : float, default=8.0
        The power of the distances in the likelihood, or the factor on μ within φ.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. By default it is 1 under the likelihood, and 0 under a published cost.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Under a
        published cost or without a tether, that of |Ω − Ω₀|². Both fade as rows grow.
    rank_penalty : float, default=0.0
        Weight of −ln det(Ω Ωᵀ), against Λ's collapse to rank one or two.
    sparsity : float, default=0.0
        Weight of the L1 penalty that drops columns; try 0.003 to 0.1.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    sharpness_, offsets_
        For each prototype, the factor on its distance under Λ, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    cost: str
    steepness: float

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        distance: DistanceLike = "euclidean",
        cost: str = LIKELIHOOD,
        steepness: float = 8.0,
        tether: float | None = None,
        regularization: float | None = None,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.distance = distance
        self.cost = cost
        self.steepness = steepness
        self.tether = tether
        self.regularization = regularization
        self.rank_penalty = rank_penalty
        self.sparsity = sparsity
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _has_likelihood(self) -> bool:
        return self.cost == LIKELIHOOD

    def _reaches(self, labels: Array) -> list[float]:
        """For each stage, the range of the ranks of a class's prototypes that a row pulls."""
        return [0.0]

    def _rules(self, distance: Distance, labels: Array, first: Chunk) -> list[Cost]:
        check_choice("cost", self.cost, (LIKELIHOOD, *COSTS))
        check_number("steepness", self.steepness, strict=True)
        steepness = float(self.steepness)
        reaches = self._reaches(labels)
        if not self._has_likelihood:
            return [Margin(Activation(COSTS[self.cost], steepness), reach) for reach in reaches]
        floor = steepness  # a distance in focus finds its own scale: one on which d is about −ln p
        if not self._is_focused(distance):
            floor = _FLOOR * typical_distance(first.X)
            steepness *= _sharpening(-steepness * np.log(floor + first.X), first, labels)
        return [NearestLikelihood(steepness, floor, reach) for reach in reaches]


class GRLVQ(GLVQ):
    """GLVQ that learns a relevance for each column (Hammer and Villmann, 2002).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    relevances : str or array-like, default=None
        To start from, in the units of `relevances_`.
    learn_relevances : bool, default=True
        With False, the given ones are kept, and only the prototypes are learned.
    cost : str, default='likelihood'
        Or, for the published method, φ in Σ φ(μ): "softplus", "sigmoid" or "linear".
    steepness : float, default=8.0
        The power of the distances in the likelihood, or the factor on μ within φ.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. By default it is 1 under the likelihood, and 0 under a published cost.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Under a
        published cost or without a tether, that of |Ω − Ω₀|². Both fade as rows grow.
    sparsity : float, default=0.0
        Weight of the L1 penalty that drops columns; try 0.003 to 0.1.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    sharpness_, offsets_
        For each prototype, the factor on its distance under Λ, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GRLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _published_regularization = 1.0

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        relevances: ArrayLike | None = None,
        learn_relevances: bool = True,
        cost: str = LIKELIHOOD,
        steepness: float = 8.0,
        tether: float | None = None,
        regularization: float | None = None,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.relevances = relevances
        self.learn_relevances = learn_relevances
        self.cost = cost
        self.steepness = steepness
        self.tether = tether
        self.regularization = regularization
        self.sparsity = sparsity
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _distance(self) -> Distance:
        return Relevance()


class GMLVQ(GLVQ):
    """GLVQ that learns a relevance matrix (Schneider, Biehl and Hammer, 2009).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    relevances : str or array-like, default=None
        To start from, in the units of `relevance_matrix_`.
    learn_relevances : bool, default=True
        With False, the given ones are kept, and only the prototypes are learned.
    rank : int or None, default=None
        The most rows of Ω, and so the columns of `transform`. By default, as many as can matter.
    shrinkage : float, default=0.3
        Where Ω starts under a published cost: 0 whitens the classes fully, and 1 not at all.
    cost : str, default='likelihood'
        Or, for the published method, φ in Σ φ(μ): "softplus", "sigmoid" or "linear".
    steepness : float, default=8.0
        The power of the distances in the likelihood, or the factor on μ within φ.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. By default it is 1 under the likelihood, and 0 under a published cost.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Under a
        published cost or without a tether, that of |Ω − Ω₀|². Both fade as rows grow.
    rank_penalty : float, default=0.0
        Weight of −ln det(Ω Ωᵀ), against Λ's collapse to rank one or two.
    sparsity : float, default=0.0
        Weight of the L1 penalty that drops columns; try 0.003 to 0.1.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    sharpness_, offsets_
        For each prototype, the factor on its distance under Λ, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GMLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    rank: int | None
    shrinkage: float

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        relevances: ArrayLike | None = None,
        learn_relevances: bool = True,
        rank: int | None = None,
        shrinkage: float = 0.3,
        cost: str = LIKELIHOOD,
        steepness: float = 8.0,
        tether: float | None = None,
        regularization: float | None = None,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.relevances = relevances
        self.learn_relevances = learn_relevances
        self.rank = rank
        self.shrinkage = shrinkage
        self.cost = cost
        self.steepness = steepness
        self.tether = tether
        self.regularization = regularization
        self.rank_penalty = rank_penalty
        self.sparsity = sparsity
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _distance(self) -> Distance:
        return MatrixRelevance(self.rank, self.shrinkage)


class LocalGMLVQ(GMLVQ):
    """GMLVQ with several matrices, which bend the borders (Schneider, Biehl and Hammer, 2009).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    per : str, default='class'
        A matrix for each "class", or for each "prototype".
    rank : int or None, default=None
        The most rows of Ω, and so the columns of `transform`. By default, as many as can matter.
    shrinkage : float, default=0.3
        Where Ω starts under a published cost: 0 whitens the classes fully, and 1 not at all.
    cost : str, default='likelihood'
        Or, for the published method, φ in Σ φ(μ): "softplus", "sigmoid" or "linear".
    steepness : float, default=8.0
        The power of the distances in the likelihood, or the factor on μ within φ.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. By default it is 1 under the likelihood, and 0 under a published cost.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Under a
        published cost or without a tether, that of |Ω − Ω₀|². Both fade as rows grow.
    rank_penalty : float, default=0.0
        Weight of −ln det(Ω Ωᵀ), against Λ's collapse to rank one or two.
    sparsity : float, default=0.0
        Weight of the L1 penalty that drops columns; try 0.003 to 0.1.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    local_relevances_, local_relevance_matrices_
        The same for each of `classes_`, or for each prototype.
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    sharpness_, offsets_
        For each prototype, the factor on its distance under Λ, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LocalGMLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    per: str
    _published_regularization = 1.0

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        per: str = "class",
        rank: int | None = None,
        shrinkage: float = 0.3,
        cost: str = LIKELIHOOD,
        steepness: float = 8.0,
        tether: float | None = None,
        regularization: float | None = None,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.per = per
        self.rank = rank
        self.shrinkage = shrinkage
        self.cost = cost
        self.steepness = steepness
        self.tether = tether
        self.regularization = regularization
        self.rank_penalty = rank_penalty
        self.sparsity = sparsity
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _distance(self) -> Distance:
        return LocalRelevance(self.rank, self.shrinkage, self.per)

    def _local_factors(self) -> Array:
        factors = super()._local_factors()
        is_by_class = self.per == "class" and len(factors) == len(self.classes_)
        return self._as_sorted(factors, axis=0) if is_by_class else factors


class SupervisedNeuralGas(GLVQ):
    """GLVQ that pulls all prototypes of a row's class (Hammer, Strickert and Villmann, 2005).

    The pull falls as exp(−rank / range). The range shrinks to 0, so that the start matters little.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=3
        A number, one number for each class, or a dict by label.
    distance : str or Distance or TransformerMixin, default='relevance'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    reach : float or None, default=None
        The first range; by default half the prototypes of a class.
    cost : str, default='likelihood'
        Or, for the published method, φ in Σ φ(μ): "softplus", "sigmoid" or "linear".
    steepness : float, default=8.0
        The power of the distances in the likelihood, or the factor on μ within φ.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. By default it is 1 under the likelihood, and 0 under a published cost.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Under a
        published cost or without a tether, that of |Ω − Ω₀|². Both fade as rows grow.
    rank_penalty : float, default=0.0
        Weight of −ln det(Ω Ωᵀ), against Λ's collapse to rank one or two.
    sparsity : float, default=0.0
        Weight of the L1 penalty that drops columns; try 0.003 to 0.1.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=100
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    sharpness_, offsets_
        For each prototype, the factor on its distance under Λ, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SupervisedNeuralGas().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    reach: float | None
    _published_regularization = 1.0

    def __init__(
        self,
        prototypes_per_class: PerClass = 3,
        *,
        distance: DistanceLike = "relevance",
        reach: float | None = None,
        cost: str = LIKELIHOOD,
        steepness: float = 8.0,
        tether: float | None = None,
        regularization: float | None = None,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 100,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.distance = distance
        self.reach = reach
        self.cost = cost
        self.steepness = steepness
        self.tether = tether
        self.regularization = regularization
        self.rank_penalty = rank_penalty
        self.sparsity = sparsity
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _reaches(self, labels: Array) -> list[float]:
        reach = np.bincount(labels).max() / 2 if self.reach is None else self.reach
        check_number("reach", reach)
        if reach <= _LEAST_REACH:
            return [float(reach)]
        shrinking = np.geomspace(reach, _LEAST_REACH, _SHRINKING_STAGES).tolist()
        return shrinking + [0.0] * _FINAL_STAGES


class RSLVQ(GradientLVQ):
    """Robust soft LVQ (Seo and Obermayer, 2003): a Gaussian on each prototype.

    Maximises Σ ln p(class | x). Rows get the class of their nearest prototype.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    distance : str or Distance or TransformerMixin, default='euclidean'
        As elsewhere; "matrix" learns one relevance matrix, and "local" one for each class.
    softness : float, default=0.15
        The Gaussians' variance, over a row's mean distance to its nearest first prototype.
        On a tether it is the most, and a learned distance finds its own.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. That is the published method. By default it is 1.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Without a
        tether, that of |Ω − Ω₀|². Both fade as rows grow.
    rank_penalty : float, default=0.0
        Weight of −ln det(Ω Ωᵀ), against Λ's collapse to rank one or two.
    sparsity : float, default=0.0
        Weight of the L1 penalty that drops columns; try 0.003 to 0.1.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    sharpness_, offsets_
        For each prototype, the factor on its distance under Λ, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RSLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    softness: float

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        distance: DistanceLike = "euclidean",
        softness: float = 0.15,
        tether: float | None = None,
        regularization: float | None = None,
        rank_penalty: float = 0.0,
        sparsity: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.distance = distance
        self.softness = softness
        self.tether = tether
        self.regularization = regularization
        self.rank_penalty = rank_penalty
        self.sparsity = sparsity
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _rules(self, distance: Distance, labels: Array, first: Chunk) -> list[Cost]:
        check_number("softness", self.softness, strict=True)
        if self._is_focused(distance):  # it finds its own scale: one on which d is −ln p
            return [Likelihood(0.5)]
        variance = self.softness * typical_distance(first.X)
        if self._tether:
            variance /= _sharpening(-first.X / (2 * variance), first, labels)
        return [Likelihood(variance)]
