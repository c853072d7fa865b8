"""Corrections around small groups of rows, for tables whose effects are sharp and local.

A landmark adds v exp(−Σ_j g_j |x_j − p_j|), where a number is measured by its place among its
column's knots. Each has its own sharpness g_j in each column, so it can be a narrow ridge along one
column and flat along the others.
"""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...engine.loops.blocks import block_distances
from ..inputs.binning import SEGMENTS


@dataclass(frozen=True)
class Landmarks:
    """Adds Σ_l `values`[l] exp(−Σ_j `sharpness`[j, l] min(|e_j − `points`[j, l]|, `ceilings`[j])).

    e is the row's places on the scales and factors `used`, times `gains`; a gap is at `middles`.
    """

    used: Array
    gains: Array
    middles: Array
    ceilings: Array  # infinite for a scale; for a factor, what any other level adds
    points: Array  # (used, landmarks)
    values: Array  # (landmarks, outputs)
    sharpness: Array | None = None  # as `points`: each landmark's own factor on each term

    def __len__(self) -> int:
        return self.points.shape[1]

    def embedded(self, places: Array) -> Array:
        places = places.take(self.used, axis=1)
        is_gap = (places > SEGMENTS) & np.isinf(self.ceilings)
        return np.where(is_gap, self.middles, places) * self.gains

    @property
    def each_sharpness(self) -> Array:
        """As `points`; 1 where the landmarks have no `sharpness` of their own."""
        return np.ones_like(self.points) if self.sharpness is None else self.sharpness

    def distances(self, rows: Array) -> Array:
        """(rows, landmarks), for embedded rows."""
        parts = rows, self.points, self.ceilings, self.each_sharpness
        return block_distances(*(np.ascontiguousarray(part, rows.dtype) for part in parts))

    def corrections(self, distances: Array) -> Array:
        """(outputs, rows): what they add at these (landmarks, rows) distances."""
        heights = np.negative(distances)
        return self.values.T.astype(distances.dtype) @ np.exp(heights, out=heights)

    def terms(self, places: Array) -> Array:
        """(scales + factors, landmarks, rows): what each adds to the distances."""
        terms = np.zeros((places.shape[1], len(self), len(places)))
        apart = np.abs(self.embedded(places).T[:, None, :] - self.points[:, :, None])
        np.minimum(apart, self.ceilings[:, None, None], out=apart)
        terms[self.used] = apart if self.sharpness is None else apart * self.sharpness[:, :, None]
        return terms
