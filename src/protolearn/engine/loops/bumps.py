"""Stochastic descent on landmarks: bumps v exp(−Σ_j g_j min(|e_j − p_j|, ceiling_j)).

All floats are float32, and the landmarks are padded to a whole number of vectors.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import Array
from ..chunks.rows import Chunk
from ..compiler import kernel, part
from ..vectors.elementary import exp
from ..vectors.vector import BYTES, broadcast, constant, fma, lanes, load, maximum, store, total

BATCH = 32  # rows
PADDING = BYTES // 4  # landmarks: a vector of float32
_MOMENTUM, _MEMORY = np.float32(0.9), np.float32(0.99)  # Adam's
_FAINT = -30.0  # a lower exponent adds nothing, and its products would be subnormal and slow


class Bumps(NamedTuple):
    """The parameters `x` have a column for each landmark. Their rows are the logs of the gains g,
    and then the values v."""

    x: Array
    points: Array  # p
    ceilings: Array
    origin: Array  # of x, towards which the prior pulls
    stiffness: Array  # for each row of x: the prior's precision, for each training row
    pace: Array  # for each row of x
    power: float  # of a number's loss, as in `Network`; several outputs are class scores
    most_error: float  # under the squared loss, a row pulls no harder than with this error


@part
def _slopes(outputs: Array, target: float, power: float, most_error: float) -> None:
    """Turn one row's outputs into the derivatives of its loss by them."""
    if len(outputs) == 1:
        mean = math.exp(min(outputs[0], 20.0)) if power else outputs[0]
        outputs[0] = (mean - target) * (mean ** (1 - power) if power else 1.0)
        if not power:
            outputs[0] = max(min(outputs[0], most_error), -most_error)
        return
    top, mass = outputs[0], np.float32(0)
    for c in range(len(outputs)):
        top = max(top, outputs[c])
    for c in range(len(outputs)):
        outputs[c] = math.exp(max(outputs[c] - top, np.float32(_FAINT)))
        mass += outputs[c]
    for c in range(len(outputs)):
        outputs[c] = outputs[c] / mass - (c == target)


@kernel
def descend_bumps(
    chunk: Chunk, start: Array, order: Array, rates: Array, bumps: Bumps, room: Array
) -> None:
    """Take a step for each of `rates`, on a batch of the rows `order`, whose outputs are `start`
    without the landmarks. `room` is (5, *x.shape) zeros."""
    x, points, ceilings, E = bumps.x, bumps.points, bumps.ceilings, chunk.X
    inputs, count, width = len(ceilings), x.shape[1], lanes(x)
    gradient, mean, square, gains, spare = room[0], room[1], room[2], room[3], room[4]
    heights, pulls, outputs = spare[0], spare[1], start[0].copy()
    zero = constant(x, 0)
    for t in range(len(rates)):
        for at in range(0, inputs * count, width):
            store(gains, at, exp(load(x, at)))
        for row in order[t * BATCH : (t + 1) * BATCH]:
            for at in range(0, count, width):
                far = zero
                for j in range(inputs):
                    apart = broadcast(E, row * inputs + j) - load(points, j * count + at)
                    near = maximum(
                        zero - maximum(apart, zero - apart), zero - broadcast(ceilings, j)
                    )
                    far = fma(near, load(gains, j * count + at), far)
                store(heights, at, exp(maximum(far, constant(x, _FAINT))))
                store(pulls, at, zero)
            for c in range(len(outputs)):
                added = zero
                for at in range(0, count, width):
                    added = fma(load(heights, at), load(x, (inputs + c) * count + at), added)
                outputs[c] = start[row, c] + total(added)
            _slopes(outputs, chunk.y[row], bumps.power, bumps.most_error)
            for c in range(len(outputs)):
                outputs[c] *= chunk.weight[row] / BATCH
                for at in range(0, count, width):
                    where, slope = (
                        (inputs + c) * count + at,
                        broadcast(outputs, c) * load(heights, at),
                    )
                    store(gradient, where, load(gradient, where) + slope)
                    store(pulls, at, fma(slope, load(x, where), load(pulls, at)))
            for j in range(inputs):
                cell, floor = broadcast(E, row * inputs + j), zero - broadcast(ceilings, j)
                for at in range(0, count, width):
                    where = j * count + at
                    apart, pull = cell - load(points, where), load(pulls, at) * load(gains, where)
                    near = maximum(zero - maximum(apart, zero - apart), floor)
                    store(gradient, where, fma(pull, near, load(gradient, where)))
        unbiased = np.float32(math.sqrt(1 - _MEMORY ** (t + 1)) / (1 - _MOMENTUM ** (t + 1)))
        for i in range(len(x)):
            stride, stiffness = np.float32(rates[t] * bumps.pace[i]) * unbiased, bumps.stiffness[i]
            for k in range(count):
                slope = (
                    gradient[i, k] + stiffness * (x[i, k] - bumps.origin[i, k]) + np.float32(1e-15)
                )
                mean[i, k] = _MOMENTUM * mean[i, k] + (np.float32(1) - _MOMENTUM) * slope
                square[i, k] = _MEMORY * square[i, k] + (np.float32(1) - _MEMORY) * slope * slope
                x[i, k] -= stride * mean[i, k] / (np.sqrt(square[i, k]) + np.float32(1e-8))
                gradient[i, k] = 0
