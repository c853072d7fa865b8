"""Stochastic descent on the likelihood of `heads`, under Gaussian priors.

The parameters are one flat vector of three parts:

shared: (coefficients, owners), which the heads of a class have in common
own: (coefficients, heads), which each head adds to those
bends: (number columns, segments + 1), which shape the scales

A scale rises by start_b exp(s_b + p log_width_b) over its segment b, and is then standardised. s is
a smoothed walk over the first bends, and the last bend p moves between ranks and straight values.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import Array
from ..chunks.rows import Chunk
from ..compiler import kernel, part
from ..vectors.elementary import exp
from ..vectors.short import REGISTER_LANES, load_register, store_register
from .heads import Block, Network, backward, block_for, clear, forward
from .scales import BLOCK, set_scales

_CARRIED = np.float32(0.5)  # the correlation of neighbouring segments' s, a priori
_FRESH = np.float32(math.sqrt(1 - _CARRIED**2))
_STEEPEST = np.float32(10)  # the log of a rise, so that it cannot overflow
MOMENTUM, MEMORY = 0.9, 0.98  # Adam's; a short memory, as a run has some hundreds of steps
_TINY = np.float32(1e-15)  # keeps idle parameters clear of subnormal numbers, which are slow


class ParameterMap(NamedTuple):
    """What the parameters mean."""

    owner: Array  # of each head
    owners: int
    segments: Array  # of each scale
    start: Array  # (number columns, segments), with a whole number of registers in a row
    log_width: Array  # the same shape
    mass: Array  # (number columns, places): the share of the rows at each knot
    rises: Array  # shaped as `start`; written by `assemble`, and read by `gather`


class Adam(NamedTuple):
    """The state of the descent, with a value for each parameter."""

    x: Array
    mean: Array  # of the gradient
    square: Array  # the same of its square
    pace: Array  # a factor on the rate
    stiffness: Array  # the prior's precision, for each row
    low: Array
    high: Array
    average: Array  # of x over the last call


@kernel
def assemble(x: Array, parameters: ParameterMap, network: Network) -> None:
    """Fill the coefficients and scales of `network` from the parameters `x`."""
    coefficients, scales = network.coefficients, network.scales
    owner, _, _, start, log_width, mass, rises = parameters
    rows, owners, heads, most = len(coefficients), parameters.owners, network.heads, rises.shape[1]
    for r in range(rows):
        for m in range(heads):
            shared, of_head = r * owners + owner[m], rows * owners + r * heads + m
            coefficients[r, m] = x[np.uintp(shared)] + x[np.uintp(of_head)]
    for j in range(len(scales)):
        first = rows * (owners + heads) + j * (most + 1)
        walk, linearity = np.float32(0), x[np.uintp(first + most)]
        for b in range(most):
            walk = _CARRIED * walk + (_FRESH if b else np.float32(1)) * x[np.uintp(first + b)]
            rises[j, b] = min(walk + linearity * log_width[j, b], _STEEPEST)
    for at in range(0, rises.size, REGISTER_LANES):
        store_register(rises, at, load_register(start, at) * exp(load_register(rises, at)))
    for j in range(len(scales)):
        count = parameters.segments[j]
        height = mean = variance = np.float32(0)
        scales[j, 0] = 0
        for b in range(count):
            height += rises[j, b]
            scales[j, b + 1] = height
            mean += mass[j, b + 1] * height
        for b in range(count + 1):
            variance += mass[j, b] * (scales[j, b] - mean) * (scales[j, b] - mean)
        gain = np.float32(1) / math.sqrt(variance + _TINY)
        for b in range(count + 1):
            scales[j, b] = (scales[j, b] - mean) * gain
        for b in range(count):
            rises[j, b] *= gain


@kernel
def gather(
    by_scale: Array,
    by_coefficient: Array,
    parameters: ParameterMap,
    network: Network,
    gradient: Array,
) -> None:
    """After `assemble`: the gradient by the parameters, from those that `backward` summed."""
    scales, mass, most = network.scales, parameters.mass, parameters.rises.shape[1]
    rows, owners, heads = len(by_coefficient), parameters.owners, network.heads
    gradient.fill(0)
    for m in range(heads):
        for r in range(rows):
            gradient[np.uintp(r * owners + parameters.owner[m])] += by_coefficient[r, m]
            gradient[np.uintp(rows * owners + r * heads + m)] = by_coefficient[r, m]
    for j in range(len(scales)):
        first, count = rows * (owners + heads) + j * (most + 1), parameters.segments[j]
        by_shift = by_stretch = above = by_walk = np.float32(0)
        for b in range(count + 1):
            by_shift += by_scale[j, b]
            by_stretch += by_scale[j, b] * scales[j, b]
        for b in range(count - 1, -1, -1):
            # Standardising undoes any shift or stretch of the whole scale.
            above += by_scale[j, b + 1] - mass[j, b + 1] * (
                by_shift + by_stretch * scales[j, b + 1]
            )
            by_bend = above * parameters.rises[j, b]
            by_walk = _CARRIED * by_walk + by_bend
            gradient[np.uintp(first + b)] = _FRESH * by_walk if b else by_walk
            gradient[np.uintp(first + most)] += by_bend * parameters.log_width[j, b]


@part
def _step(adam: Adam, gradient: Array, rate: float, step: int, share: np.float32) -> None:
    """Adam, with the prior applied exactly, so that no stiffness is too
    much."""
    x, mean, square, pace, stiffness, low, high, average = adam
    unbiased_mean = np.float32(1 / (1 - MOMENTUM**step))
    unbiased_square = np.float32(1 / (1 - MEMORY**step))
    for p in range(len(x)):
        slope = gradient[p] + _TINY
        mean[p] += np.float32(1 - MOMENTUM) * (slope - mean[p])
        square[p] += np.float32(1 - MEMORY) * (slope * slope - square[p])
        size = np.sqrt(square[p] * unbiased_square) + np.float32(1e-5)
        stride = np.float32(rate) * pace[p]
        moved = (x[p] * size - stride * unbiased_mean * mean[p]) / (size + stride * stiffness[p])
        moved = low[p] if moved < low[p] else moved
        x[p] = high[p] if moved > high[p] else moved
        average[p] += share * x[p]


@kernel
def descend(
    chunk: Chunk,
    order: Array,
    rates: Array,
    done: int,
    adam: Adam,
    parameters: ParameterMap,
    network: Network,
    block: Block,
    room: tuple[Array, Array, Array],
) -> float:
    """Take a step for each of `rates`, on a block of the rows `order`; return the mean cost.

    `done` counts the earlier steps, and `room` is for the three gradients of `gather`.
    """
    by_scale, by_coefficient, gradient = room
    cost, share = 0.0, np.float32(1 / len(rates))
    adam.average.fill(0)
    for t in range(len(rates)):
        assemble(adam.x, parameters, network)
        set_scales(network.scales, block.scaled)
        for i in range(BLOCK):
            row = block.rows[i] = order[t * BLOCK + i]
            block.target[i], block.weight[i] = chunk.y[row], chunk.weight[row] / BLOCK
        forward(chunk.X, network, block)
        clear(by_scale)
        clear(by_coefficient)
        cost += float(share) * backward(network, block, by_scale, by_coefficient)
        gather(by_scale, by_coefficient, parameters, network, gradient)
        _step(adam, gradient, rates[t], done + t + 1, share)
    return cost


@kernel
def _pass(
    chunk: Chunk, network: Network, block: Block, by_scale: Array, by_coefficient: Array
) -> float:
    cost, last = 0.0, len(chunk.X) - 1
    set_scales(network.scales, block.scaled)
    for start in range(0, last + 1, BLOCK):
        for i in range(BLOCK):
            row = block.rows[i] = start + i if start + i < last else last
            block.target[i] = chunk.y[row]
            block.weight[i] = chunk.weight[row] if start + i <= last else 0.0
        forward(chunk.X, network, block)
        cost += backward(network, block, by_scale, by_coefficient)
    return cost


def likelihood_sums(chunk: Chunk, network: Network) -> tuple[float, Array, Array]:
    """A chunk's summed cost, and its gradients by the scales and by the coefficients."""
    by_scale, by_coefficient = np.zeros_like(network.scales), np.zeros_like(network.coefficients)
    chunk = chunk._replace(y=chunk.y.astype(np.float32))
    cost = _pass(chunk, network, block_for(network), by_scale, by_coefficient)
    return cost, by_scale, by_coefficient
