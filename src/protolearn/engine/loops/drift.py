"""The right-hand side of the equations for the order parameters (Biehl, Ghosh and Hammer, 2007).

A state is R (prototypes, clusters) and then Q (prototypes, prototypes), flattened.
"""

import math

import numpy as np

from .. import Array
from ..compiler import helper, kernel

CEILING = 1e120  # time slows down as Q nears this, so that a diverging curve never overflows


@helper
def _drift(
    state: Array, clusters: Array, F: Array, G: Array, FF: Array, eta: float, noise: float
) -> Array:
    M, K = F.shape
    change, at = np.zeros(len(state)), K * M
    for c in range(M):
        prior, length, variance = clusters[0, c], clusters[1, c], clusters[2, c]
        for s in range(K):
            for m in range(M):
                average = F[c, s] * ((length if m == c else 0.0) - state[s * M + m])
                for r in range(K):
                    average += variance * G[c, s, r] * state[r * M + m]
                change[s * M + m] += eta * prior * average
            for t in range(K):
                average = F[c, s] * (length * state[t * M + c] - state[at + s * K + t])
                for r in range(K):
                    average += variance * G[c, s, r] * state[at + r * K + t]
                # Equal entries of Q get equal sums, so it stays symmetric.
                share = prior * (eta * average + noise * variance * FF[c, s, t] / 2)
                change[at + s * K + t] += share
                change[at + t * K + s] += share
    size = 0.0
    for s in range(K):
        size += abs(state[at + s * K + s])
    for i in range(len(change)):
        change[i] /= 1 + size / CEILING
    return change


@kernel
def drift(
    state: Array, clusters: Array, F: Array, G: Array, FF: Array, eta: float, noise: float
) -> Array:
    """`clusters` has the rows prior, separation and variance; `noise` is η², or 0 in the limit.

    For each cluster: F = <f_s>, FF = <f_s f_t>, and G = <∂f_s / ∂h_r>, through which
    <f y> = <f> E[y] + Σ_r Cov(y, h_r) G_r for any projection y (Stein's lemma).
    """
    return _drift(state, clusters, F, G, FF, eta, noise)


@kernel
def step_drift(
    state: Array,
    time: float,
    clusters: Array,
    edges: Array,
    levels: Array,
    eta: float,
    noise: float,
) -> Array:
    """`drift` in closed form, for two prototypes and an f that is `levels[cluster, piece]` between
    the `edges` of u = d_1 − d_0. `time` is unused; ODE solvers pass it."""
    M = clusters.shape[1]
    F, G, FF = np.zeros((M, 2)), np.zeros((M, 2, 2)), np.zeros((M, 2, 2))
    first, shared, second = (
        state[2 * M],
        (state[2 * M + 1] + state[2 * M + 2]) / 2,
        state[2 * M + 3],
    )
    for c in range(M):
        mean = 2 * clusters[1, c] * (state[c] - state[M + c]) - first + second
        deviation = 2 * math.sqrt(clusters[2, c] * (abs(first + second - 2 * shared) + 1e-30))
        below = density_below = 0.0
        for piece in range(len(edges) + 1):
            above, density = 1.0, 0.0
            if piece < len(edges):
                z = (edges[piece] - mean) / deviation
                above = math.erfc(-z / math.sqrt(2)) / 2
                density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            for s in range(2):
                f = levels[c, piece, s]
                F[c, s] += f * (above - below)
                G[c, s, 0] += 2 * f * (density_below - density) / deviation
                G[c, s, 1] = -G[c, s, 0]
                for t in range(2):
                    FF[c, s, t] += f * levels[c, piece, t] * (above - below)
            below, density_below = above, density
    return _drift(state, clusters, F, G, FF, eta, noise)
