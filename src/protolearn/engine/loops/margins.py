"""The GLVQ cost (Sato and Yamada, 1996): nearest correct, nearest wrong, and the sums from them."""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..chunks.rows import Chunk
from ..compiler import helper, kernel
from ..vectors.elementary import exp, log
from ..vectors.products import product, summed_products
from ..vectors.tiles import PANEL, Packed, load_tile, score, workspace
from ..vectors.vector import (
    broadcast,
    constant,
    if_equal,
    if_less,
    lanes,
    load,
    maximum,
    minimum,
    store,
)

LINEAR, SIGMOID, SOFTPLUS = range(3)
_BLOCK_CELLS = 2**17  # projected at once; they stay in cache


class Activation(NamedTuple):
    """φ in the cost Σ φ(μ)."""

    kind: int
    steepness: float


@helper
def _margin_costs(scores: Array, phi: Activation) -> None:
    """φ(μ) for μ = (d_J − d_K) / (d_J + d_K), where those are the third and fourth vector.

    The derivatives by d_J and by d_K replace them, and the cost follows.
    """
    width, zero, one = lanes(scores), constant(scores, 0), constant(scores, 1)
    correct, wrong = load(scores, 2 * width), load(scores, 3 * width)
    steepness = constant(scores, phi.steepness)
    # A row on both prototypes pulls on neither.
    inverse = if_less(constant(scores, 1e-30), correct + wrong, one / (correct + wrong), zero)
    margin = (correct - wrong) * inverse
    cost, slope = margin, one
    if phi.kind != LINEAR:
        small = exp(steepness * minimum(margin, zero - margin))
        logistic = if_less(zero, margin, one, small) / (one + small)
        if phi.kind == SIGMOID:
            cost, slope = logistic, steepness * logistic * (one - logistic)
        else:
            cost, slope = maximum(margin, zero) + log(one + small) / steepness, logistic
    slope = (slope + slope) * inverse
    store(scores, 2 * width, slope * (wrong * inverse))
    store(scores, 3 * width, zero - slope * (correct * inverse))
    store(scores, 4 * width, cost)


@helper
def _nearest_pair(tile: Array, p: Packed, labels: Array, classes: Array, scores: Array) -> None:
    """Leave each lane's nearest correct and nearest wrong prototype in the first two vectors."""
    width, row_class = lanes(tile), load(classes, 0)
    far, one = constant(tile, np.inf), constant(tile, 1)
    best_correct = best_wrong = far
    correct = wrong = index = constant(tile, 0)
    for first in range(0, len(labels), PANEL):
        for j in range(score(tile, p.groups, p.norms, first, scores)):
            s, label = load(scores, j * width), broadcast(labels, first + j)
            as_correct, as_wrong = (
                if_equal(label, row_class, s, far),
                if_equal(label, row_class, far, s),
            )
            correct = if_less(as_correct, best_correct, index, correct)
            wrong = if_less(as_wrong, best_wrong, index, wrong)
            best_correct = minimum(as_correct, best_correct)
            best_wrong = minimum(as_wrong, best_wrong)
            index = index + one
    store(scores, 0, correct)
    store(scores, width, wrong)


@kernel
def _pull_rows(
    Z: Array,
    y: Array,
    weight: Array,
    p: Packed,
    labels: Array,
    phi: Activation,
    space: tuple[Array, Array, Array],
    sums: Array,
) -> float:
    """Return the cost; add pull (z − w) to each prototype's sum, and replace each row by its
    own."""
    tile, scores, classes = space
    width, d, W, centre, total = lanes(Z), Z.shape[1], p.W, p.centre, 0.0
    rows, prototypes, totals = Z.ravel(), W.ravel(), sums.ravel()
    for start in range(0, len(Z), width):
        count = load_tile(Z, start, centre, tile)
        for lane in range(count):
            classes[lane] = y[start + lane]
        _nearest_pair(tile, p, labels, classes, scores)
        for lane in range(count):
            i, J, K = np.uintp(start + lane), np.uintp(scores[lane]), np.uintp(scores[width + lane])
            correct = wrong = Z.dtype.type(0)
            for f in range(Z.shape[1]):
                to_correct, to_wrong = Z[i, f] - W[J, f], Z[i, f] - W[K, f]
                correct += to_correct * to_correct
                wrong += to_wrong * to_wrong
            scores[2 * width + lane], scores[3 * width + lane] = correct, wrong
        _margin_costs(scores, phi)
        for lane in range(count):
            part = weight[np.uintp(start + lane)]
            total += part * scores[4 * width + lane]
            scores[2 * width + lane] *= part
            scores[3 * width + lane] *= part
        whole = d - d % width
        for lane in range(count):
            i, J, K = (start + lane) * d, int(scores[lane]) * d, int(scores[width + lane]) * d
            attract, repel = 2 * width + lane, 3 * width + lane
            for f in range(0, whole, width):
                z = load(Z, i + f)
                toward = broadcast(scores, attract) * (z - load(W, J + f))
                away = broadcast(scores, repel) * (z - load(W, K + f))
                store(sums, J + f, load(sums, J + f) + toward)
                store(sums, K + f, load(sums, K + f) + away)
                store(Z, i + f, toward + away)
            for f in range(whole, d):
                toward = scores[attract] * (rows[np.uintp(i + f)] - prototypes[np.uintp(J + f)])
                away = scores[repel] * (rows[np.uintp(i + f)] - prototypes[np.uintp(K + f)])
                totals[np.uintp(J + f)] += toward
                totals[np.uintp(K + f)] += away
                rows[np.uintp(i + f)] = toward + away
    return total


def margin_sums(
    chunk: Chunk, omega: Array, packed: Packed, labels: Array, phi: Activation
) -> tuple[float, Array, Array]:
    """Cost and gradient sums of a chunk under the distance |Ω (x − w)|².

    `omega` is a matrix, or a vector for a diagonal one; `packed` holds the projected prototypes.
    With e = pull · Ω (x − w), returns the cost, Σ e for each prototype, and Σ e xᵀ shaped as Ω.
    """
    X, y, weight = chunk
    omega = omega.astype(X.dtype)
    padded = np.full(len(packed.norms), -1, X.dtype)
    padded[: len(labels)] = labels
    space = workspace(len(omega), X.dtype), workspace(PANEL, X.dtype), workspace(1, X.dtype)
    cost, by_prototype, by_omega = 0.0, np.zeros(packed.W.shape), np.zeros(omega.shape)
    step = max(256, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(X), step):
        part = slice(start, start + step)
        Z = product(X[part], omega.T) if omega.ndim == 2 else X[part] * omega
        sums = np.zeros_like(packed.W)
        cost += _pull_rows(Z, y[part], weight[part], packed, padded, phi, space, sums)
        by_prototype += sums
        by_omega += (
            summed_products(Z, X[part]) if omega.ndim == 2 else np.einsum("nd,nd->d", Z, X[part])
        )
    return cost, by_prototype, by_omega


@helper
def _nearest_wrong(D: Array, i: int, labels: Array, label: int) -> int:
    K, wrong = 0, np.inf
    for j in range(len(D)):
        if D[j, i] < wrong and labels[j] != label:
            K, wrong = j, D[j, i]
    return K


@helper
def _next_correct(D: Array, i: int, labels: Array, label: int, before: int) -> int:
    """Row i's nearest prototype of class `label` after the one `before`, which is −1 at first."""
    J, correct, below = 0, np.inf, D[before, i] if before >= 0 else -np.inf
    for j in range(len(D)):
        if labels[j] == label and D[j, i] < correct:  # noqa: SIM102
            if D[j, i] > below or (D[j, i] == below and j > before):
                J, correct = j, D[j, i]
    return J


@kernel
def _ranked_pull(
    D: Array,
    y: Array,
    weight: Array,
    labels: Array,
    phi: Activation,
    share: Array,
    scores: Array,
    pull: Array,
) -> float:
    """The first two vectors of `scores` hold each lane's correct and wrong prototype."""
    total, width = 0.0, lanes(scores)
    for start in range(0, D.shape[1], width):
        count = min(width, D.shape[1] - start)
        for lane in range(count):
            scores[lane] = -1
            scores[width + lane] = _nearest_wrong(D, start + lane, labels, y[start + lane])
        for rank in range(share.shape[1]):
            for lane in range(count):
                i, J, K = start + lane, int(scores[lane]), int(scores[width + lane])
                if share[y[i], rank] > 0:
                    J = _next_correct(D, i, labels, y[i], J)
                scores[lane], scores[2 * width + lane] = J, D[J, i]
                scores[3 * width + lane] = D[K, i]
            _margin_costs(scores, phi)
            for lane in range(count):
                i, J, K = start + lane, int(scores[lane]), int(scores[width + lane])
                part = weight[i] * share[y[i], rank]
                total += part * scores[4 * width + lane]
                pull[J, i] += part * scores[2 * width + lane]
                pull[K, i] += part * scores[3 * width + lane]
    return total


def ranked_pull(
    D: Array, chunk: Chunk, labels: Array, phi: Activation, share: Array
) -> tuple[float, Array]:
    """The cost and its derivative by each of the distances `D` (rows, prototypes).

    `share[c, r]` weighs the margin of class c's r-th nearest prototype; GLVQ has one column of 1.
    """
    by_prototype = np.ascontiguousarray(D.T, chunk.X.dtype)
    pull, scores = np.zeros_like(by_prototype), workspace(PANEL, by_prototype.dtype)
    cost = _ranked_pull(by_prototype, chunk.y, chunk.weight, labels, phi, share, scores, pull)
    return cost, pull.T
