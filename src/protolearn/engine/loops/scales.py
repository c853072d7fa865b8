"""A block of rows on its piecewise linear scales, and the gradient by their knots.

A scale is written as a sum of hinges, z(p) = z(0) + Σ_b c_b min(p, b), where c_b is the slope that
it loses at the knot b. All lanes then do the same, which is quicker than looking each cell up.
"""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import part
from ..vectors.short import REGISTER_LANES, add_totals, load_register, repeated
from ..vectors.tiles import aligned
from ..vectors.vector import broadcast, constant, fma, lanes, load, minimum, store

BLOCK = 128  # rows: a whole number of vectors on every processor, and a batch of the descent


class Scaled(NamedTuple):
    """The block's number columns."""

    places: Array  # (columns, BLOCK)
    z: Array  # the same shape
    slope: Array  # the same shape: the cost's derivative by z
    hinges: Array  # (columns, knots): z(0), and then each c_b
    sums: Array  # Σ slope min(p, b) over a column's cells, from b = −1 on


def scaled_for(scales: Array) -> Scaled:
    """Room for `scales`, which are z at each knot of each column and then one spare."""
    columns, knots = len(scales), scales.shape[1] - 1
    shapes = *[(columns, BLOCK)] * 3, (columns, knots), (knots + 2 + -(knots + 2) % 4,)
    return Scaled(*(aligned(shape, np.float32) for shape in shapes))


@part
def set_scales(scales: Array, scaled: Scaled) -> None:
    """Make `scales` those that `look_up` reads."""
    hinges = scaled.hinges
    for j in range(hinges.shape[0]):
        hinges[j, 0], rise = scales[j, 0], scales[j, 1] - scales[j, 0]
        for b in range(1, hinges.shape[1]):
            following = scales[j, np.uintp(b + 1)] - scales[j, b]
            hinges[j, b], rise = rise - following, following
        hinges[j, hinges.shape[1] - 1] += rise  # no place lies beyond the last knot


@part
def look_up(tile: Array, at: int, scaled: Scaled) -> None:
    """Place the vector of rows from `at` on, whose places are in `tile`."""
    hinges, knots, one = scaled.hinges, scaled.hinges.shape[1], constant(tile, 1)
    for j in range(len(hinges)):
        place, z, knot = load(tile, j * lanes(tile)), broadcast(hinges, j * knots), one
        for b in range(1, knots):
            z, knot = fma(minimum(place, knot), broadcast(hinges, j * knots + b), z), knot + one
        store(scaled.places, j * BLOCK + at, place)
        store(scaled.z, j * BLOCK + at, z)


@part
def add_by_scale(scaled: Scaled, by_scale: Array) -> None:
    """Add the gradient by each knot's z: minus the second difference of the hinges' sums."""
    places, slope, sums = scaled.places, scaled.slope, scaled.sums
    for j in range(len(slope)):
        for b in range(0, len(sums), 4):
            k0, k1, k2, k3 = repeated(b - 1), repeated(b), repeated(b + 1), repeated(b + 2)
            s0 = s1 = s2 = s3 = repeated(0)
            for at in range(j * BLOCK, (j + 1) * BLOCK, REGISTER_LANES):
                p, g = load_register(places, at), load_register(slope, at)
                s0, s1 = fma(g, minimum(p, k0), s0), fma(g, minimum(p, k1), s1)
                s2, s3 = fma(g, minimum(p, k2), s2), fma(g, minimum(p, k3), s3)
            add_totals(sums, b, (s0, s1, s2, s3))
        for b in range(scaled.hinges.shape[1]):
            middle = sums[np.uintp(b + 1)]
            by_scale[j, b] += middle + middle - sums[b] - sums[np.uintp(b + 2)]
        for b in range(len(sums)):
            sums[b] = 0
