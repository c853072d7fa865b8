"""The batch step: rows pull on prototypes, and each prototype moves to the centre of its pull."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..distances import Distance
from ..distances.irregular import Partial, has_gaps
from ..distances.placement import Finder
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.journal import journaled_sum
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.gaps import present_sums
from ..engine.loops.scaling import weighted_offsets
from ..engine.loops.seeding import greedy_seeds
from ..engine.loops.winners import offset_sums
from ..engine.vectors.products import summed_products

# From distances (rows, prototypes) to the pull of each row on each prototype, and each row's cost.
Pull = Callable[[Array], tuple[Array, Array]]

_CANDIDATES = 6  # rows tried for each seed; each costs a pass over all rows


def soft_step(rows: Rows, space: Space, W: Array, pull: Pull) -> tuple[Array, float]:
    """The next prototypes under `pull`, and the cost at `W`."""
    distance = space.distance
    sizes = {"width": distance.search.row_cells(W), "work": 4 * W.size}
    if distance.mean_is_centre:
        offsets, mass, cost = journaled_sum(rows, soft_sums, space, W, pull, **sizes)
        return moved(W, offsets, mass, distance), float(cost)
    shares, costs = rows.map(lambda X: pull(distance.pairwise(X, W)), **sizes)
    weighted = sparse.csc_array(shares * rows.weight[:, None])
    return distance.search.centres(rows.X, weighted, W), float(rows.weight @ costs)


def soft_sums(chunk: Chunk, space: Space, W: Array, pull: Pull) -> tuple[Array, Array, float]:
    """For each prototype Σ pull (x − w), and Σ pull, by column if there are gaps; and the cost."""
    X, _, weight = chunk
    shares, costs = pull(space.distance.pairwise(X, W))
    origin = W.mean(axis=0).astype(X.dtype)
    weights = weight.astype(X.dtype)
    near = weighted_offsets(X, origin, weights)
    weights = weights[:, None]
    if space.scaler.gaps:
        is_gap = np.isnan(X)
        near[is_gap] = 0
        weights = weights * ~is_gap
    mass = shares.T @ weights
    return summed_products(shares, near) - mass * (W - origin), mass, float(weight @ costs)


def hard_sums(rows: Rows, space: Space, W: Array) -> list[Array]:
    """Over each prototype's own rows: Σ (x − w), the weight of each column, and Σ d.

    The weight has a single column unless there are gaps.
    """
    distance = space.distance
    width = distance.search.finding_cells(W)
    return journaled_sum(
        rows,
        _hard_sums,
        space,
        W,
        distance.search.finder(W, rows.X.dtype),
        width=width,
        work=W.size,
    )


def _hard_sums(chunk: Chunk, space: Space, W: Array, find: Finder) -> tuple[Array, Array, Array]:
    X, _, weight = chunk
    winners = find(X)
    if space.is_tiled:
        offsets, mass, error = offset_sums(X, weight, W, winners)
        return offsets + mass[:, None] * (W.astype(X.dtype) - W), mass[:, None], error
    search = space.distance.search
    if sparse.issparse(X):
        members = membership(winners, weight, len(W)).T
        mass = members.sum(axis=1)[:, None]
        return (members @ X).toarray() - mass * W, mass, members @ search.paired(X, W, winners)
    offsets, mass, squares = present_sums(X, weight, W, winners)
    distances = squares if isinstance(space.distance, Partial) else search.paired(X, W, winners)
    error = np.bincount(winners, weight * distances, len(W))
    return offsets, mass if space.scaler.gaps else mass[:, :1], error


def membership(winners: Array, weight: Array, count: int) -> sparse.csr_array:
    """The sparse pull (rows, prototypes) in which each row has one prototype."""
    shape = len(winners), count
    return sparse.csr_array((weight, winners, np.arange(len(winners) + 1)), shape=shape)


def moved(W: Array, offsets: Array, mass: Array, distance: Distance) -> Array:
    """Each prototype at the mean of its pull, or where it was if nothing pulls."""
    return distance.domain.project(W + offsets / np.where(mass > 0, mass, np.inf))


def ranked(rows: Rows, distance: Distance, W: Array, count: int) -> tuple[Array, Array]:
    """The `count` nearest prototypes of `rows`, which are in the distance's coordinates."""
    width = distance.search.finding_cells(W)
    return rows.map(distance.search.ranker(W, rows.X.dtype, count), width=width, work=W.size)


def spread_out(rows: Rows, distance: Distance, count: int, rng: np.random.Generator) -> Array:
    """`count` prototypes on rows, by greedy k-means++."""
    X, _, weight = rows.chunk()
    if distance.search.on_tiles and not has_gaps(X):
        return distance.search.prototypes_at(X, greedy_seeds(X, weight, count, rng))
    chosen: list[int] = []
    closest = np.full(len(rows), np.inf)
    for _ in range(count):
        is_by_distance = len(chosen) > 0 and weight @ closest > 0
        chance = weight * closest if is_by_distance else weight
        candidates = rng.choice(len(rows), _CANDIDATES if chosen else 1, p=chance / chance.sum())
        D = distance.pairwise(X, distance.search.prototypes_at(X, candidates))
        left = np.minimum(np.maximum(D, 0), closest[:, None])
        best = (weight @ left).argmin()
        chosen.append(candidates[best])
        closest = left[:, best]
    return distance.search.prototypes_at(X, np.array(chosen))
