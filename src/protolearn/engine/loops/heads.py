"""The likelihood of prototypes on learned scales, and its gradient, for a block of rows.

A row is its place on the scale of each number column, followed by its level in each category
column. A *head* is c + Σ_j (a_j z_j + q_j (z_j² − 1)) + Σ_c t[level_c], where z_j is the value of
the scale at that place. Up to a term that all prototypes share, each one's b − d is such a head.
A numeric target has a second head for each prototype: the value that it predicts.

The coefficients are a matrix with a column for each head and the rows c, a, q and t, in that order.
"""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import part
from ..vectors.elementary import exp, log
from ..vectors.vector import (
    add_eight,
    broadcast,
    constant,
    fma,
    if_equal,
    lanes,
    load,
    maximum,
    store,
    total,
)

BLOCK = 128  # rows: a whole number of vectors on every processor, and a batch of the descent
HEADS_AT_ONCE = 8  # the coefficients' columns are padded to a multiple of this
_ABSENT = -1e30  # the score of a prototype that takes no part in a sum

_LARGEST_LOG = 20.0  # of a rate over the mean rate, so that it cannot overflow


class Network(NamedTuple):
    """What a pass reads. All floats are float32."""

    scales: Array  # (number columns, places): z at each knot
    coefficients: Array  # (1 + 2 number columns + levels, padded heads)
    first_level: Array  # for each category column, its first row of `coefficients`
    labels: Array  # each prototype's class; all 0 for a number
    heads: int  # as many as prototypes, or twice as many for a number
    power: float = 0.0  # of a number's loss: 0 is the squared error, 1 Poisson's, more Tweedie's


class Block(NamedTuple):
    """A block's rows, and the room that a pass over them needs."""

    rows: Array  # (BLOCK,) indices
    target: Array  # (BLOCK,) class indices or values
    weight: Array  # (BLOCK,)
    z: Array  # (number columns, BLOCK)
    slope: Array  # the same shape: the cost's derivative by z
    scores: Array  # (padded heads, BLOCK): the heads, and then the cost's derivatives by them
    by_row: Array  # (BLOCK, padded heads)
    spare: Array  # (padded heads, BLOCK)


def block_for(network: Network) -> Block:
    """Room for passes through `network`."""
    numbers, padded = len(network.scales), network.coefficients.shape[1]
    by_column, by_head = (numbers, BLOCK), (padded, BLOCK)
    shapes = BLOCK, BLOCK, by_column, by_column, by_head, (BLOCK, padded), by_head
    return Block(np.zeros(BLOCK, np.intp), *(np.zeros(shape, np.float32) for shape in shapes))


@part
def clear(matrix: Array) -> None:
    """`fill(0)`, which would be compiled on its own."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0


@part
def _look_up(P: Array, network: Network, block: Block) -> None:
    """Fill `z`, and start each head with its constant and its levels."""
    scales, coefficients, first_level = network.scales, network.coefficients, network.first_level
    z, by_row, scores = block.z, block.by_row, block.scores
    numbers, padded = len(scales), coefficients.shape[1]
    for i in range(BLOCK):
        row = np.uintp(block.rows[i])
        for j in range(numbers):
            knot = np.uint32(P[row, j])
            low, high = scales[j, knot], scales[j, knot + np.uint32(1)]
            z[j, i] = low + (P[row, j] - np.float32(knot)) * (high - low)
    clear(by_row)
    for c in range(len(first_level)):
        for i in range(BLOCK):
            level = first_level[c] + np.int32(P[np.uintp(block.rows[i]), np.uintp(numbers + c)])
            for m in range(0, padded, HEADS_AT_ONCE):
                add_eight(by_row, i * padded + m, coefficients, level * padded + m)
    for m in range(network.heads):
        start = coefficients[0, m]
        for j in range(numbers):
            start -= coefficients[np.uintp(1 + numbers + j), m]
        for i in range(BLOCK):
            scores[m, i] = start + by_row[i, m]


@part
def forward(P: Array, network: Network, block: Block) -> None:
    """Leave the heads of the block's rows of `P` in its `scores`."""
    _look_up(P, network, block)
    z, scores, coefficients = block.z, block.scores, network.coefficients
    numbers, padded, width = len(z), coefficients.shape[1], lanes(z)
    for at in range(0, BLOCK, 2 * width):
        for m in range(0, network.heads, 2):
            first, second = m * BLOCK + at, (m + 1) * BLOCK + at
            s0, s1 = load(scores, first), load(scores, first + width)
            t0, t1 = load(scores, second), load(scores, second + width)
            for j in range(numbers):
                x0, x1 = load(z, j * BLOCK + at), load(z, j * BLOCK + at + width)
                linear, square = (1 + j) * padded + m, (1 + numbers + j) * padded + m
                a, q = broadcast(coefficients, linear), broadcast(coefficients, square)
                s0, s1 = fma(x0, fma(x0, q, a), s0), fma(x1, fma(x1, q, a), s1)
                a, q = broadcast(coefficients, linear + 1), broadcast(coefficients, square + 1)
                t0, t1 = fma(x0, fma(x0, q, a), t0), fma(x1, fma(x1, q, a), t1)
            store(scores, first, s0)
            store(scores, first + width, s1)
            store(scores, second, t0)
            store(scores, second + width, t1)


@part
def _log_loss(labels: Array, block: Block) -> float:
    """−ln p(class | x); the derivative by a head is its share of all, less its share of the
    class."""
    scores, spare = block.scores, block.spare
    absent, cost = constant(scores, _ABSENT), constant(scores, 0)
    for at in range(0, BLOCK, lanes(scores)):
        own, weight = load(block.target, at), load(block.weight, at)
        top = own_top = absent
        for k in range(len(labels)):
            score = load(scores, k * BLOCK + at)
            top = maximum(score, top)
            own_top = maximum(if_equal(broadcast(labels, k), own, score, absent), own_top)
        mass = own_mass = constant(scores, 0)
        for k in range(len(labels)):
            score = load(scores, k * BLOCK + at)
            term = exp(score - top)
            own_term = exp(if_equal(broadcast(labels, k), own, score - own_top, absent))
            store(scores, k * BLOCK + at, term)
            store(spare, k * BLOCK + at, own_term)
            mass, own_mass = mass + term, own_mass + own_term
        cost = fma(weight, top - own_top + log(mass / own_mass), cost)
        push, pull = weight / mass, weight / own_mass
        for k in range(len(labels)):
            where = k * BLOCK + at
            store(scores, where, push * load(scores, where) - pull * load(spare, where))
    return total(cost)


@part
def _number_loss(count: int, power: float, block: Block) -> float:
    """Of η, the mean of the prototypes' values under their shares.

    With a `power` of 0 it is ½ (η − y)². Otherwise η is the log of the mean μ, the variance grows
    as μ^power, and the loss has the derivative μ^(1 − power) (μ − y).
    """
    scores, values = block.scores, count * BLOCK
    cost = constant(scores, 0)
    for at in range(0, BLOCK, lanes(scores)):
        top = constant(scores, _ABSENT)
        for k in range(count):
            top = maximum(load(scores, k * BLOCK + at), top)
        mass = predicted = constant(scores, 0)
        for k in range(count):
            term = exp(load(scores, k * BLOCK + at) - top)
            store(scores, k * BLOCK + at, term)
            mass = mass + term
            predicted = fma(term, load(scores, values + k * BLOCK + at), predicted)
        predicted = predicted / mass
        target, weight = load(block.target, at), load(block.weight, at)
        if power == 0:
            error = predicted - target
            loss = error * error * constant(scores, 0.5)
        else:
            held = constant(scores, 0) - maximum(
                constant(scores, 0) - predicted, constant(scores, -_LARGEST_LOG)
            )
            mean, tilt = exp(held), exp(held * constant(scores, 1 - power))
            error = tilt * (mean - target)
            if power == 1:
                loss = mean - target * held
            else:
                loss = mean * constant(scores, 1 / (2 - power))
                loss = tilt * fma(target, constant(scores, 1 / (power - 1)), loss)
        cost, pull = fma(weight, loss, cost), error * weight / mass
        for k in range(count):
            where = k * BLOCK + at
            by_value = pull * load(scores, where)
            store(scores, where, by_value * (load(scores, values + where) - predicted))
            store(scores, values + where, by_value)
    return total(cost)


@part
def _number_sums(network: Network, block: Block, by_coefficient: Array) -> None:
    z, slope, scores, coefficients = block.z, block.slope, block.scores, network.coefficients
    numbers, padded, width = len(z), coefficients.shape[1], lanes(z)
    zero = constant(z, 0)
    for m in range(network.heads):
        pulled = zero
        for at in range(0, BLOCK, width):
            pulled = pulled + load(scores, m * BLOCK + at)
        by_coefficient[0, m] += total(pulled)
        for j in range(numbers):
            first, second = zero, zero - pulled
            for at in range(0, BLOCK, width):
                x = load(z, j * BLOCK + at)
                moment = load(scores, m * BLOCK + at) * x
                first, second = first + moment, fma(moment, x, second)
            by_coefficient[np.uintp(1 + j), m] += total(first)
            by_coefficient[np.uintp(1 + numbers + j), m] += total(second)
    for j in range(numbers):
        for at in range(0, BLOCK, 2 * width):
            a0 = a1 = q0 = q1 = zero
            for m in range(network.heads):
                g0, g1 = load(scores, m * BLOCK + at), load(scores, m * BLOCK + at + width)
                a = broadcast(coefficients, (1 + j) * padded + m)
                q = broadcast(coefficients, (1 + numbers + j) * padded + m)
                a0, a1, q0, q1 = fma(g0, a, a0), fma(g1, a, a1), fma(g0, q, q0), fma(g1, q, q1)
            where = j * BLOCK + at
            store(slope, where, fma(q0 + q0, load(z, where), a0))
            store(slope, where + width, fma(q1 + q1, load(z, where + width), a1))


@part
def backward(
    P: Array, network: Network, block: Block, by_scale: Array, by_coefficient: Array
) -> float:
    """After `forward`: return the block's cost, and add its gradients to the last two arrays."""
    count, first_level = len(network.labels), network.first_level
    if network.heads == count:
        cost = _log_loss(network.labels, block)
    else:
        cost = _number_loss(count, network.power, block)
    _number_sums(network, block, by_coefficient)
    slope, by_row, scores = block.slope, block.by_row, block.scores
    numbers, padded = len(slope), by_row.shape[1]
    for i in range(BLOCK):
        row = np.uintp(block.rows[i])
        for j in range(numbers):
            knot = np.uint32(P[row, j])
            upper = (P[row, j] - np.float32(knot)) * slope[j, i]
            by_scale[j, knot] += slope[j, i] - upper
            by_scale[j, knot + np.uint32(1)] += upper
    if len(first_level):
        for m in range(network.heads):
            for i in range(BLOCK):
                by_row[i, m] = scores[m, i]
    for i in range(BLOCK):
        row = np.uintp(block.rows[i])
        for c in range(len(first_level)):
            level = first_level[c] + np.int32(P[row, np.uintp(numbers + c)])
            for m in range(0, padded, HEADS_AT_ONCE):
                add_eight(by_coefficient, level * padded + m, by_row, i * padded + m)
    return cost
