"""Standard normal numbers, a vector at a time: SplitMix64 and the Box-Muller transform."""

import math

import numpy as np

from .. import Array
from ..compiler import kernel
from ..vectors.elementary import log, sqrt
from ..vectors.vector import BYTES, constant, fma, lanes, load, store

_SINE = np.array([(-1) ** n / math.factorial(2 * n + 1) for n in range(6, -1, -1)])
_COSINE = np.array([(-1) ** n / math.factorial(2 * n) for n in range(6, -1, -1)])


@kernel
def _fill(seed: np.uint64, out: Array) -> None:
    half = len(out) // 2
    for i in range(half):
        z = seed + np.uint64(i) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        out[i] = np.float32(np.int32(z >> np.uint64(33)) | np.int32(1)) * np.float32(2.0**-31)
        out[np.uintp(half + i)] = np.float32(np.int32(z)) * np.float32(math.pi * 2.0**-32)
    for at in range(0, half, lanes(out)):
        radius, angle = sqrt(log(load(out, at)) * constant(out, -2)), load(out, half + at)
        square, sine, cosine = angle * angle, constant(out, 0), constant(out, 0)
        for n in range(7):  # of half the angle, where the series are short
            sine = fma(sine, square, constant(out, _SINE[n]))
            cosine = fma(cosine, square, constant(out, _COSINE[n]))
        sine = sine * angle
        store(out, at, radius * (cosine * cosine - sine * sine))
        store(out, half + at, radius * (sine + sine) * cosine)


def standard_normal(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """In float32; no value lies beyond 6.6."""
    out = np.empty(-(-rows * columns // BYTES) * BYTES, np.float32)
    _fill(rng.integers(2**64, dtype=np.uint64), out)
    return out[: rows * columns].reshape(rows, columns)
