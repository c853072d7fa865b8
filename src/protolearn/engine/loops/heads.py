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
from ..compiler import kernel, part
from ..vectors.elementary import exp, log
from ..vectors.short import REGISTER_LANES, add_eight, add_totals, load_register, repeated
from ..vectors.tiles import aligned, gather_tile, workspace
from ..vectors.vector import (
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
from .losses import Loss, loss_and_slope
from .scales import BLOCK, Scaled, add_by_scale, look_up, scaled_for

HEADS_AT_ONCE = 8  # the coefficients' columns are padded to a multiple of this
_ABSENT = -1e30  # the score of a prototype that takes no part in a sum


class Network(NamedTuple):
    """What a pass reads. All floats are float32."""

    scales: Array  # (number columns, places): z at each knot
    coefficients: Array  # (1 + 2 number columns + levels, padded heads)
    first_level: Array  # for each category column, its first row of `coefficients`
    labels: Array  # each prototype's class; all 0 for a number
    heads: int  # as many as prototypes, or twice as many for a number
    loss: Loss = Loss()  # of a number


class Block(NamedTuple):
    """A block's rows, and the room that a pass over them needs."""

    rows: Array  # (BLOCK,) indices
    target: Array  # (BLOCK,) class indices or values
    weight: Array  # (BLOCK,)
    scaled: Scaled
    levels: Array  # int32 (category columns, BLOCK): each cell's row of the coefficients
    scores: Array  # (padded heads, BLOCK): the heads, and then the cost's derivatives by them
    by_row: Array  # (BLOCK, padded heads)
    tile: Array  # a vector of rows, transposed
    origin: Array  # zeros, which `gather_tile` takes from each column


def block_for(network: Network) -> Block:
    """Room for passes through `network`."""
    numbers, categories = len(network.scales), len(network.first_level)
    padded, single = network.coefficients.shape[1], np.dtype(np.float32)
    return Block(
        rows=np.zeros(BLOCK, np.intp),
        target=aligned((BLOCK,), single),
        weight=aligned((BLOCK,), single),
        scaled=scaled_for(network.scales),
        levels=aligned((categories, BLOCK), np.int32),
        scores=aligned((padded, BLOCK), single),
        by_row=aligned((BLOCK, padded), single),
        tile=workspace(numbers + categories, single),
        origin=np.zeros(numbers + categories, single),
    )


@part
def clear(matrix: Array) -> None:
    """`fill(0)`, which would be compiled on its own."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0


@part
def _read(P: Array, first_level: Array, block: Block) -> None:
    """Put the block's rows of `P` on their scales, and find their levels."""
    tile, levels, numbers, width = block.tile, block.levels, len(block.scaled.z), lanes(P)
    for at in range(0, BLOCK, width):
        gather_tile(P, block.rows, at, block.origin, tile)
        look_up(tile, at, block.scaled)
        for c in range(len(levels)):
            first, start = first_level[c], (numbers + c) * width
            for i in range(width):
                levels[c, np.uintp(at + i)] = first + np.int32(tile[np.uintp(start + i)])


@part
def _start_heads(network: Network, block: Block) -> None:
    """Each head's constant, and the terms of its levels."""
    coefficients, levels = network.coefficients, block.levels
    by_row, scores = block.by_row, block.scores
    numbers, padded = len(network.scales), coefficients.shape[1]
    if len(levels):
        clear(by_row)
    for m in range(0, padded, HEADS_AT_ONCE):
        for c in range(len(levels)):
            for i in range(BLOCK):
                add_eight(by_row, i * padded + m, coefficients, levels[c, i] * padded + m)
    for m in range(network.heads):
        start = coefficients[0, m]
        for j in range(numbers):
            start -= coefficients[np.uintp(1 + numbers + j), m]
        for i in range(BLOCK):
            scores[m, i] = start + by_row[i, m] if len(levels) else start


@kernel
def forward(P: Array, network: Network, block: Block) -> None:
    """After `set_scales`: leave the heads of the block's rows of `P` in its `scores`."""
    _read(P, network.first_level, block)
    _start_heads(network, block)
    z, scores, coefficients = block.scaled.z, block.scores, network.coefficients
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
def log_loss(labels: Array, scores: Array, target: Array, weights: Array) -> float:
    """A block's summed −ln p(class | x). Each of its `scores` becomes the derivative by it: the
    head's share of all, less its share of the class."""
    absent, cost = constant(scores, _ABSENT), constant(scores, 0)
    for at in range(0, BLOCK, lanes(scores)):
        row_class, weight = load(target, at), load(weights, at)
        top = own_top = absent
        for k in range(len(labels)):
            score = load(scores, k * BLOCK + at)
            top = maximum(score, top)
            own_top = maximum(if_equal(broadcast(labels, k), row_class, score, absent), own_top)
        # The class's own terms are taken about their own top, so that they cannot all vanish.
        zero = others = own_mass = constant(scores, 0)
        for k in range(len(labels)):
            label = broadcast(labels, k)
            term = exp(load(scores, k * BLOCK + at) - if_equal(label, row_class, own_top, top))
            store(scores, k * BLOCK + at, term)
            others = others + if_equal(label, row_class, zero, term)
            own_mass = own_mass + if_equal(label, row_class, term, zero)
        lowered = exp(own_top - top)
        mass = fma(lowered, own_mass, others)
        cost = fma(weight, top - own_top + log(mass / own_mass), cost)
        push = weight / mass
        pull = push * lowered - weight / own_mass
        for k in range(len(labels)):
            factor = if_equal(broadcast(labels, k), row_class, pull, push)
            store(scores, k * BLOCK + at, factor * load(scores, k * BLOCK + at))
    return total(cost)


@part
def _number_loss(count: int, loss: Loss, block: Block) -> float:
    """Of the mean of the prototypes' values under their shares."""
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
        value, error = loss_and_slope(loss, predicted, target, scores)
        cost, pull = fma(weight, value, cost), error * weight / mass
        for k in range(count):
            where = k * BLOCK + at
            by_value = pull * load(scores, where)
            store(scores, where, by_value * (load(scores, values + where) - predicted))
            store(scores, values + where, by_value)
    return total(cost)


@part
def _add_by_number(heads: int, block: Block, by_coefficient: Array) -> None:
    """Add the gradient by c, a and q, for four heads at a time."""
    z, scores, padded = block.scaled.z, block.scores, by_coefficient.shape[1]
    zero = repeated(0)
    for m in range(0, heads, 4):
        c0 = c1 = c2 = c3 = zero
        for at in range(m * BLOCK, (m + 1) * BLOCK, REGISTER_LANES):
            c0, c1 = c0 + load_register(scores, at), c1 + load_register(scores, at + BLOCK)
            c2 = c2 + load_register(scores, at + 2 * BLOCK)
            c3 = c3 + load_register(scores, at + 3 * BLOCK)
        add_totals(by_coefficient, m, (c0, c1, c2, c3))
        for j in range(len(z)):
            a0 = a1 = a2 = a3 = zero
            q0, q1, q2, q3 = zero - c0, zero - c1, zero - c2, zero - c3
            for i in range(0, BLOCK, REGISTER_LANES):
                x, at = load_register(z, j * BLOCK + i), m * BLOCK + i
                g0, g1 = load_register(scores, at), load_register(scores, at + BLOCK)
                g2 = load_register(scores, at + 2 * BLOCK)
                g3 = load_register(scores, at + 3 * BLOCK)
                a0, a1, a2, a3 = fma(g0, x, a0), fma(g1, x, a1), fma(g2, x, a2), fma(g3, x, a3)
                x = x * x
                q0, q1, q2, q3 = fma(g0, x, q0), fma(g1, x, q1), fma(g2, x, q2), fma(g3, x, q3)
            add_totals(by_coefficient, (1 + j) * padded + m, (a0, a1, a2, a3))
            add_totals(by_coefficient, (1 + len(z) + j) * padded + m, (q0, q1, q2, q3))


@part
def _fill_slope(network: Network, block: Block) -> None:
    z, slope, scores = block.scaled.z, block.scaled.slope, block.scores
    coefficients, zero = network.coefficients, constant(z, 0)
    numbers, padded, width = len(z), coefficients.shape[1], lanes(z)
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
def _add_by_level(heads: int, block: Block, by_coefficient: Array) -> None:
    levels, by_row, scores = block.levels, block.by_row, block.scores
    padded = by_row.shape[1]
    for m in range(heads):
        for i in range(BLOCK):
            by_row[i, m] = scores[m, i]
    for m in range(0, padded, HEADS_AT_ONCE):
        for i in range(BLOCK):
            for c in range(len(levels)):
                add_eight(by_coefficient, levels[c, i] * padded + m, by_row, i * padded + m)


@kernel
def backward(network: Network, block: Block, by_scale: Array, by_coefficient: Array) -> float:
    """After `forward`: return the block's cost, and add its gradients to the last two arrays."""
    count = len(network.labels)
    if network.heads == count:
        cost = log_loss(network.labels, block.scores, block.target, block.weight)
    else:
        cost = _number_loss(count, network.loss, block)
    _add_by_number(network.heads, block, by_coefficient)
    _fill_slope(network, block)
    add_by_scale(block.scaled, by_scale)
    if len(block.levels):
        _add_by_level(network.heads, block, by_coefficient)
    return cost
