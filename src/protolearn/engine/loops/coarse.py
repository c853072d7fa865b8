"""Exact nearest prototypes, most of them found in 16 bits.

A centred row and a centred prototype are each stretched to one length and rounded. Their product
then gives a bound below each score, and one above the winner's. Where the bounds leave any doubt,
the row goes to `nearest`.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.elementary import sqrt
from ..vectors.pairs import PAIRS_ARE_FAST, add_pair_products, as_floats, rounded_pair
from ..vectors.tiles import GROUP, PANEL, Packed, gather_tile, pack, squared_lengths, workspace
from ..vectors.vector import broadcast, constant, fma, if_less, lanes, load, maximum, minimum, store
from .nearest import distances_to, in_eights, nearest
from .scaling import rescale

_LENGTH = 32_000  # of a stretched row: each entry fits in 16 bits, and a product of two rows in 32
_ROUNDING = 0.51  # the most by which rounding moves an entry, float32's own error included
_SQUARES = 1e-25, 1e25  # squared lengths between which float32 neither underflows nor overflows
_FEWEST_COLUMNS, _FEWEST_PROTOTYPES = 12, 48  # with fewer, rounding the rows costs what it saves
_LEAST_WORK = 10**7  # multiply-adds of one search; a smaller one does not repay compiling this


class Coarse(NamedTuple):
    """Prototypes, laid out as in `Packed`, but with two columns in each int32."""

    groups: Array  # (ceil(k / 6), ceil(d / 2), 6)
    norms: Array  # |W − centre|², padded with infinity
    factors: Array  # −2 |W − centre| / `_LENGTH`²
    slack: int  # the most by which rounding changes a product
    rounding: float  # float32's error in a score, as a share of the squared lengths in it


def _coarsened(packed: Packed) -> Coarse | None:
    """None for prototypes too far apart for float32."""
    (k, d), count = packed.W.shape, len(packed.norms)
    offsets = np.subtract(packed.W, packed.centre, dtype=np.float64)
    norms, factors = np.full(count, np.inf), np.zeros(count)
    norms[:k] = np.einsum("kd,kd->k", offsets, offsets)
    if not norms[:k].max() < _SQUARES[1]:
        return None
    lengths = np.sqrt(norms[:k])
    factors[:k] = -2 * lengths / _LENGTH**2
    whole = np.zeros((count, d + d % 2), np.int16)
    offsets *= _LENGTH / np.where(lengths > 0, lengths, 1)[:, None]
    whole[:k, :d] = np.rint(offsets, out=offsets)
    groups = whole.view(np.int32).reshape(count // GROUP, GROUP, -1).transpose(0, 2, 1).copy()
    moved = _ROUNDING * d**0.5
    slack = int(moved * (2 * _LENGTH + moved)) + 1
    rounding = float(np.finfo(np.float32).eps * (8 + d**0.5))
    return Coarse(groups, norms.astype(np.float32), factors.astype(np.float32), slack, rounding)


@helper
def _products(pairs: Array, groups: Array, slack: int, first: int, out: Array) -> int:
    """As `score`, but each product plus `slack`, which is never below the true product."""
    width, steps, total = lanes(pairs), groups.shape[1], len(groups) * GROUP
    count = PANEL if first + PANEL <= total else total - first
    for j in range(first, first + count, GROUP):
        s0 = s1 = s2 = s3 = s4 = s5 = constant(pairs, slack)
        for f in range(steps):
            x, at = load(pairs, f * width), j * steps + f * GROUP
            s0 = add_pair_products(x, broadcast(groups, at), s0)
            s1 = add_pair_products(x, broadcast(groups, at + 1), s1)
            s2 = add_pair_products(x, broadcast(groups, at + 2), s2)
            s3 = add_pair_products(x, broadcast(groups, at + 3), s3)
            s4 = add_pair_products(x, broadcast(groups, at + 4), s4)
            s5 = add_pair_products(x, broadcast(groups, at + 5), s5)
        at = (j - first) * width
        store(out, at, as_floats(s0))
        store(out, at + width, as_floats(s1))
        store(out, at + 2 * width, as_floats(s2))
        store(out, at + 3 * width, as_floats(s3))
        store(out, at + 4 * width, as_floats(s4))
        store(out, at + 5 * width, as_floats(s5))
    return count


@kernel
def _search(
    X: Array,
    rows: Array,
    centre: Array,
    coarse: Coarse,
    room: tuple[Array, Array, Array],
    winners: Array,
    runner_up: Array,
) -> None:
    """For a row in doubt, the likeliest winner j is given as −1 − j."""
    (tile, pairs, scores), width, one = room, lanes(X), constant(X, 1)
    groups, norms, factors, slack, rounding = coarse
    for start in range(0, len(rows), width):
        count = gather_tile(X, rows, start, centre, tile)
        squared_lengths(tile, X.shape[1], scores, 0)
        squares = load(scores, 0)
        length = sqrt(squares)
        gain = constant(X, _LENGTH) / length
        for f in range(groups.shape[1]):
            even, odd = load(tile, 2 * f * width), load(tile, (2 * f + 1) * width)
            store(pairs, f * width, rounded_pair(even * gain, odd * gain))
        best = second = constant(X, np.inf)
        winner = index = constant(X, 0)
        for first in range(0, len(norms), PANEL):
            for j in range(first, first + _products(pairs, groups, slack, first, scores)):
                product = load(scores, (j - first) * width) * length
                least = fma(product, broadcast(factors, j), broadcast(norms, j))
                winner = if_less(least, best, index, winner)
                second = minimum(second, maximum(least, best))
                best = minimum(least, best)
                index = index + one
        store(scores, 0, winner)
        store(scores, width, best)
        store(scores, 2 * width, second)
        store(scores, 3 * width, squares)
        store(scores, 4 * width, length)
        for lane in range(count):
            packed_score = np.uint32(scores[lane])
            low, rival = scores[width + lane], scores[2 * width + lane]
            square = scores[3 * width + lane]
            error = 2 * rounding * (3 * square + abs(rival))
            high = low - 2 * slack * factors[packed_score] * scores[4 * width + lane]
            is_held = (square > _SQUARES[0]) & (square < _SQUARES[1])
            is_sure = is_held & (high + error < rival)
            winners[start + lane] = np.intp(packed_score) if is_sure else -1 - np.intp(packed_score)
            runner_up[start + lane] = max(rival + square - error, 0) if is_held else 0


def _nearest_coarsely(X: Array, packed: Packed, coarse: Coarse, rows: Array) -> tuple[Array, Array]:
    """What `nearest` gives for these `rows`."""
    d, single = X.shape[1], np.dtype(np.float32)
    searched, centre, searched_rows = X, packed.centre, rows
    if X.dtype != single:  # centred first, so that nothing is lost to an offset
        searched = rescale(X[rows], centre, np.ones(d), centre, single)
        centre, searched_rows = np.zeros(d, single), np.arange(len(rows))
    padded = in_eights(searched_rows)
    winners, runner_up = np.empty(len(padded), np.intp), np.empty(len(padded), single)
    room = workspace(d + 1, single), workspace(d, np.dtype(np.int32)), workspace(PANEL, single)
    _search(searched, padded, centre, coarse, room, winners, runner_up)
    winners, runner_up = winners[: len(rows)], runner_up[: len(rows)].astype(X.dtype, copy=False)
    doubtful = np.flatnonzero(winners < 0)
    winners[doubtful] = -1 - winners[doubtful]
    exact = distances_to(X[rows[doubtful]], packed.W, winners[doubtful])
    if (doubtful := doubtful[~(exact < runner_up[doubtful])]).size:
        winners[doubtful], runner_up[doubtful] = nearest(X, packed, rows[doubtful])
    return winners, runner_up


class Searcher:
    """Finds the nearest of the prototypes `W` for rows of `dtype`, in the quicker of two ways."""

    def __init__(self, W: Array, dtype: np.dtype) -> None:
        self.packed = pack(W, dtype)

    @cached_property
    def _coarse(self) -> Coarse | None:
        k, d = self.packed.W.shape
        pays = PAIRS_ARE_FAST and k >= _FEWEST_PROTOTYPES and d >= _FEWEST_COLUMNS
        return _coarsened(self.packed) if pays else None

    def __call__(self, X: Array, rows: Array | None = None) -> tuple[Array, Array]:
        """As `nearest`."""
        rows = np.arange(len(X)) if rows is None else rows
        if len(rows) * self.packed.W.size < _LEAST_WORK or self._coarse is None:
            return nearest(X, self.packed, rows)
        return _nearest_coarsely(X, self.packed, self._coarse, rows)
