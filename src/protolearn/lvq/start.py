"""Where prototypes start."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.seeding import greedy_seeds
from ..engine.loops.winners import class_sums, winner_sums
from ..engine.vectors.tiles import pack
from ..fitting.checks import Label, check_choice, check_count
from ..runtime.errors import InputError

MOST_PROTOTYPES = 100_000  # so that a mistyped count is refused before it fills the memory
_SAMPLED_ROWS = 20_000  # enough for a start, which training then corrects on all rows
_ROWS_FOR_EACH = 20  # prototype, where that is more, so that each is a mean of several
_SPREAD_ROWS = 1024  # enough for the size of a nudge
_NUDGE = 1e-3  # of the rows' spread; it only has to break a tie
_STEPS = 5  # of k-means; a start need not have converged

PerClass = int | str | Sequence[int] | Mapping[Label, int]


def prototype_counts(per_class: PerClass, classes: Array) -> Array:
    """One count for each class, from a number, a sequence, or a mapping by label."""
    if isinstance(per_class, Mapping):
        if unknown := set(per_class) - set(classes.tolist()):
            raise InputError(f"prototypes_per_class names the unknown class {unknown.pop()!r}.")
        per_class = [per_class.get(label, 1) for label in classes.tolist()]
    given = np.array(per_class, object)
    counts = [given.item()] * len(classes) if given.ndim == 0 else given.tolist()
    if len(counts) != len(classes):
        raise InputError(
            f"prototypes_per_class has {len(counts)} entries for {len(classes)} classes."
        )
    for count in counts:
        check_count("prototypes_per_class", count)
    if sum(counts) > MOST_PROTOTYPES:
        raise InputError(
            f"{sum(counts):,} prototypes are more than the limit, {MOST_PROTOTYPES:,}."
        )
    return np.array(counts)


def starting_prototypes(
    init: str | ArrayLike, space: Space, rows: Rows, counts: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Prototypes and their class indices, for `rows` that are in `space`.

    `init` is "means" (k-means within each class), "random" (rows) or an array in the user's units.
    """
    labels = np.repeat(np.arange(len(counts)), counts)
    weights = np.r_[rows.class_weights, np.zeros(len(counts))]
    present = weights[labels] > 0
    sample = rows.sample(max(_SAMPLED_ROWS, _ROWS_FOR_EACH * len(labels)), rng)
    if not isinstance(init, str):
        given = np.array(init, np.float64, order="C")
        shape = len(labels), len(space.scaler.mean)
        if given.shape != shape or not np.isfinite(given).all():
            raise InputError(f"init must be finite, sorted by class, and of shape {shape}.")
        W = space.forward(given)[present]
    elif init == "means" and counts.max() == 1:
        sums, _, _ = rows.sum(class_sums, len(counts))
        W = sums[present] / weights[labels[present], None]
    else:
        check_choice("init", init, ("means", "random"))
        place = class_centres if init == "means" else _random_rows
        placed = []
        for c, count in enumerate(counts):
            members = sample.take(np.flatnonzero(sample.y == c))
            if len(members):
                placed.append(place(members, count, rng))
        W = np.vstack(placed)
    spread = float(sample.X[:_SPREAD_ROWS].std(axis=0).mean())
    W = _apart(W.astype(np.float64), spread, rng)
    return space.distance.domain.project(W), labels[present]


def class_centres(rows: Rows, count: int, rng: np.random.Generator) -> Array:
    """A few steps of k-means on one class's rows."""
    chunk = rows.chunk()
    W = chunk.X[greedy_seeds(chunk.X, chunk.weight, count, rng)].astype(np.float64)
    for _ in range(_STEPS):
        offsets, mass, _ = winner_sums(chunk, pack(W, chunk.X.dtype))
        W += offsets / np.maximum(mass, 1e-300)[:, None]
    return W


def _random_rows(rows: Rows, count: int, rng: np.random.Generator) -> Array:
    return rows.X[rng.choice(len(rows), count, replace=count > len(rows))]


def _apart(W: Array, spread: float, rng: np.random.Generator) -> Array:
    """Nudge prototypes that share a point: no rule could ever tell them apart."""
    first: dict[bytes, int] = {}
    for k, prototype in enumerate(W):
        first.setdefault(prototype.tobytes(), k)
    repeated = np.setdiff1d(np.arange(len(W)), list(first.values()))
    W[repeated] += _NUDGE * (spread or 1.0) * rng.standard_normal((len(repeated), W.shape[1]))
    return W
