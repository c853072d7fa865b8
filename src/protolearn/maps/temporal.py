"""Maps with a merge context, for sequences and trees.

A unit holds a value w and a context c. The context of a step is (1 − β) w + β c of the unit that
won the step before; a node of a tree has one such context for each child.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..cluster.gas import by_rank
from ..distances import Euclidean
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.lattice import fill_contexts
from ..fitting.batch_steps import hard_sums, moved, soft_step
from ..fitting.checks import Seed, check_count, check_number, generator
from ..runtime.errors import InputError
from ..runtime.progress import track
from .lattice import Lattice

MOST_CHILDREN = 32  # every unit holds a context for each, so one wide node widens them all
_NO_CHILD = -1  # as the engine reads it
_JITTER = 0.01  # standard deviations, so that units which start on equal rows can part
_HASTE = 1.2  # the neighbourhood shrinks so much faster than training goes on, and then rests
_LAST_RADIUS = 0.4  # of the lattice; neighbours then hardly pull, so units can differ in context


@dataclass(frozen=True)
class Tree:
    """A node's value, a number or a vector, and its children in their order."""

    value: ArrayLike
    children: Sequence["Tree"] = ()


Items = Iterable[Tree | ArrayLike]  # trees, or sequences of shape (steps, columns)


def _nodes(item: Tree | ArrayLike) -> tuple[Array, list[list[int]]]:
    """The values of a sequence or tree, children first, and each one's children."""
    if not isinstance(item, Tree):
        values = np.asarray(item, float)
        if values.ndim not in (1, 2) or not len(values):
            raise InputError(
                "Pass a list of sequences, each (steps,) or (steps, columns), or of Trees."
            )
        return values.reshape(len(values), -1), [[t - 1] for t in range(len(values))]
    order = [item]  # breadth first; it grows while it is read
    below = []
    for node in order:
        below.append(range(len(order), len(order) + len(node.children)))
        order += node.children
    children = [[len(order) - 1 - child for child in siblings] for siblings in reversed(below)]
    return np.array([np.atleast_1d(node.value) for node in reversed(order)], float), children


def _forest(items: Items, arity: int | None = None) -> tuple[Array, Array, Array]:
    """All values, each node's children or `_NO_CHILD`, and where each item ends.

    `arity` is the number of children that a fitted map has room for.
    """
    parts = [_nodes(item) for item in items]
    if len({values.shape[1] for values, _ in parts}) != 1:
        raise InputError("There must be at least one sequence, and all with the same columns.")
    most = max(len(siblings) for _, children in parts for siblings in children)
    limit = MOST_CHILDREN if arity is None else arity
    if most > limit:
        raise InputError(f"A node has {most} children; the limit here is {limit}.")
    width = max(most, 1) if arity is None else arity
    ends = np.cumsum([len(values) for values, _ in parts])
    blocks = []
    for (_, children), end in zip(parts, ends):
        own = np.array([siblings + [_NO_CHILD] * (width - len(siblings)) for siblings in children])
        blocks.append(np.where(own == _NO_CHILD, _NO_CHILD, own + end - len(own)))
    values = np.vstack([values for values, _ in parts])
    if np.isinf(values).any():
        raise InputError("A sequence holds infinity; use NaN for a missing value.")
    return values, np.vstack(blocks), ends


class MergeContext(BaseEstimator):
    """Takes a list of sequences, of any lengths, or of `Tree`s. Columns are standardised."""

    context: float
    memory: float
    max_iter: int
    random_state: Seed

    def _count(self) -> int:
        raise NotImplementedError

    def _step(self, rows: Rows, space: Space, W: Array, done: float) -> Array:
        raise NotImplementedError

    def _rows(self, values: Array) -> Array:
        """Rows of (value, 1, contexts), scaled so that the distance is the Euclidean one. The 1
        tells a context from the zeros that stand for none."""
        d = len(self.scaler_.mean)
        if values.shape[1] != d:
            raise InputError(f"The sequences have {values.shape[1]} columns; the map has {d}.")
        Z = np.zeros((len(values), (d + 1) * (self.arity_ + 1)))
        Z[:, :d] = self.scaler_.forward(values)
        Z[:, d] = 1
        return Z * (1 - self.context) ** 0.5

    def _pass(self, Z: Array, children: Array, W: Array) -> Array:
        """Fill in the contexts of `Z`, node by node, and return each node's winner."""
        parts = W.reshape(len(W), self.arity_ + 1, -1)
        shares = 0.5 ** np.arange(self.arity_)  # unequal, so that the children's order is kept
        weighted = parts[:, 0] * (self.context / self.arity_ / (1 - self.context)) ** 0.5
        past = np.einsum("a,kad->kd", shares / shares.sum(), parts[:, 1:])
        merged = (1 - self.memory) * weighted + self.memory * past  # (1 − β) w + β c
        winners = np.empty(len(Z), np.intp)
        fill_contexts(Z, children, W, merged, winners)
        return winners

    def fit(self, X: Items, y: object = None) -> Self:
        """Batch training: each pass finds all contexts anew, and then moves the units."""
        check_number("context", self.context, 0, 0.99)
        check_number("memory", self.memory, 0, 0.99)
        check_count("max_iter", self.max_iter)
        values, children, _ = _forest(X)
        self.scaler_ = Scaler.of(Rows.of(values))
        self.arity_ = children.shape[1]
        Z = self._rows(values)
        rng = generator(self.random_state)
        W = Z[rng.integers(len(Z), size=self._count())]
        W += _JITTER * rng.standard_normal(W.shape)
        space = Space(Scaler.identity(Z.shape[1]), Euclidean())
        for done in track(list(np.linspace(0, _HASTE, self.max_iter).clip(max=1)), "Training"):
            self._pass(Z, children, W)
            W = self._step(Rows.of(Z), space, W, done)
        self.weights_ = W
        self.n_iter_ = self.max_iter
        return self

    @property
    def prototypes_(self) -> Array:
        """Each unit's value, in the user's units."""
        return self.scaler_.backward(
            self.weights_[:, : len(self.scaler_.mean)] / (1 - self.context) ** 0.5
        )

    def winners(self, X: Items) -> list[Array]:
        """For each item, the unit of each step; for a tree, of each node, with the root last."""
        check_is_fitted(self)
        values, children, ends = _forest(X, self.arity_)
        return np.split(self._pass(self._rows(values), children, self.weights_), ends[:-1])

    def predict(self, X: Items) -> Array:
        """The unit of each item's last step, or root."""
        return np.array([units[-1] for units in self.winners(X)])

    def transform(self, X: Items) -> Array:
        """The share of each item's steps on each unit: features for any classifier."""
        return np.array(
            [
                np.bincount(units, minlength=len(self.weights_)) / len(units)
                for units in self.winners(X)
            ]
        )


class MergeSOM(MergeContext):
    """A SOM of sequences or `Tree`s, with a merge context.

    Parameters
    ----------
    shape : int or tuple or None, default=(8, 8)
        The map's (rows, columns).
    topology : str, default='hexagonal'
        "hexagonal" or "rectangular".
    context : float, default=0.5
        α, the context's share in the distance (1 − α) |x − w|² + α |context − c|².
    memory : float, default=0.5
        β, how much of the older past a context keeps.
    max_iter : int, default=50
        The most iterations, or passes over the rows.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    weights_
        Each unit's value and contexts, on standardised columns.

    Examples
    --------
    >>> series = [[0, 1, 0, 1, 0], [0, 0, 1, 1]] * 20
    >>> len(MergeSOM(max_iter=5).fit(series).predict(series))
    40
    """

    shape: int | tuple[int, ...] | None
    topology: str

    def __init__(
        self,
        shape: int | tuple[int, ...] | None = (8, 8),
        *,
        topology: str = "hexagonal",
        context: float = 0.5,
        memory: float = 0.5,
        max_iter: int = 50,
        random_state: Seed = 0,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.context = context
        self.memory = memory
        self.max_iter = max_iter
        self.random_state = random_state

    def _count(self) -> int:
        self.lattice_ = Lattice.of(self.shape, self.topology)
        return len(self.lattice_)

    def _step(self, rows: Rows, space: Space, W: Array, done: float) -> Array:
        first = max(self.lattice_.rows, self.lattice_.columns) / 2
        radius = first * (_LAST_RADIUS / first) ** done
        offsets, mass, _ = hard_sums(rows, space, W)
        smooth = self.lattice_.smooth(np.hstack([offsets + mass * W, mass]), radius)
        felt_sums, felt_mass = np.hsplit(smooth, [W.shape[1]])
        return moved(W, felt_sums - felt_mass * W, felt_mass, space.distance)


class MergeNeuralGas(MergeContext):
    """Neural gas on sequences or `Tree`s, with a merge context.

    Parameters
    ----------
    n_clusters : int, default=64
        The number of groups.
    context : float, default=0.5
        α, the context's share in the distance (1 − α) |x − w|² + α |context − c|².
    memory : float, default=0.5
        β, how much of the older past a context keeps.
    max_iter : int, default=50
        The most iterations, or passes over the rows.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    weights_
        Each unit's value and contexts, on standardised columns.

    Examples
    --------
    >>> series = [[0, 1, 0, 1, 0], [0, 0, 1, 1]] * 20
    >>> len(MergeNeuralGas(max_iter=5).fit(series).predict(series))
    40
    """

    n_clusters: int

    def __init__(
        self,
        n_clusters: int = 64,
        *,
        context: float = 0.5,
        memory: float = 0.5,
        max_iter: int = 50,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.context = context
        self.memory = memory
        self.max_iter = max_iter
        self.random_state = random_state

    def _count(self) -> int:
        check_count("n_clusters", self.n_clusters)
        return self.n_clusters

    def _step(self, rows: Rows, space: Space, W: Array, done: float) -> Array:
        reach = len(W) / 2 * (0.2 / len(W)) ** done  # from half of the units down to 0.1
        return soft_step(rows, space, W, partial(by_rank, reach=reach))[0]
