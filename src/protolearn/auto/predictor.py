"""From rows to scores, and each column's exact share of those."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..engine import Array
from .landmarks import Landmarks, log_mean
from .terms import Design, Scales, Terms


def softmax(scores: Array) -> Array:
    """Along the last axis."""
    terms = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return terms / terms.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Predictor:
    """A soft nearest prototype: prototype k takes the share softmax(`nearness`)_k of a row.

    A class's score is the log of its prototypes' summed shares, up to a term for the row. The score
    for a number is the mean of the prototypes' `values` under their shares. The outputs are
    `gain` times that score, plus `offset`, plus what the `landmarks` add.
    """

    scales: Scales
    nearness: Terms  # b − d of each prototype, up to a term that all share
    labels: Array  # the class of each, ascending; all 0 for a number
    values: Terms | None = None
    landmarks: Landmarks | None = None
    gain: float = 1.0
    offset: Array | float = 0.0

    @property
    def starts(self) -> Array:
        """The first prototype of each class."""
        return np.flatnonzero(np.diff(self.labels, prepend=-1))

    def _by_class(self, nearness: Array) -> Array:
        """The log of the summed exponentials within each class."""
        if len(self.starts) == len(self.labels):
            return nearness
        top = np.maximum.reduceat(nearness, self.starts, axis=-1)
        terms = np.exp(nearness - top[..., self.labels])
        return top + np.log(np.add.reduceat(terms, self.starts, axis=-1))

    def log_shares(self, nearness: Array) -> Array:
        """The log of each prototype's share within its class."""
        return nearness - self._by_class(nearness)[..., self.labels]

    def _scores(self, nearness: Array, values: Array | None) -> Array:
        if values is None:
            return self.gain * self._by_class(nearness) + self.offset
        return self.gain * (softmax(nearness) * values).sum(axis=-1, keepdims=True) + self.offset

    def outputs(self, design: Design) -> Array:
        """(rows, classes) scores whose softmax is the probabilities, or (rows, 1) for a number."""
        scores = self._scores(self.nearness(design), self.values(design) if self.values else None)
        return scores + self.landmarks(design) if self.landmarks else scores

    @property
    def base(self) -> Array:
        """The outputs for a row that is average in every term."""
        scores = self._scores(self.nearness.constant, self.values.constant if self.values else None)
        return scores + self.landmarks.base if self.landmarks else scores

    def parts(self, design: Design, contrast: Array) -> Array:
        """Split (outputs − base) · `contrast` (rows, outputs) over the scales and factors.

        The change of a log-sum-exp is exactly the mean of its terms' changes, under the logarithmic
        means of their shares before and after (Sato, 1976; Vartia, 1976).
        """
        after = self.log_shares(self.nearness(design))
        before = self.log_shares(self.nearness.constant)
        between = log_mean(after, before)
        weights = between / np.add.reduceat(between, self.starts, axis=1)[:, self.labels]
        if self.values is None:
            parts = self.nearness.parts(design, weights * contrast[:, self.labels])
        else:  # Δ(r v) = r̄ Δv + v̄ Δr, with the means of before and after
            values = (self.values(design) + self.values.constant) / 2
            values -= (weights * values).sum(axis=1, keepdims=True)
            parts = self.values.parts(design, contrast * (np.exp(after) + np.exp(before)) / 2)
            parts += self.nearness.parts(design, contrast * between * values)
        parts *= self.gain
        if self.landmarks:
            parts += self.landmarks.parts(design, contrast)
        return parts

    def _lead(self, design: Design) -> tuple[Array, Array]:
        """The number, or the log odds of the likeliest class against its rivals; and the contrast
        of outputs that it is."""
        outputs = self.outputs(design)
        if self.values:
            return outputs, np.ones_like(outputs)
        first = outputs.argmax(axis=1)[:, None] == np.arange(outputs.shape[1])
        rivals = np.where(first, -np.inf, outputs)
        lead = outputs.max(axis=1) - np.logaddexp.reduce(rivals, axis=1)
        return lead[:, None], first - softmax(rivals)

    def influence(self, design: Design, weight: Array) -> Array:
        """For each scale and factor, the variance that it causes in what the model answers."""
        return weight @ self.parts(design, self._lead(design)[1]) ** 2 / weight.sum()

    def harm(self, design: Design, weight: Array) -> Array:
        """For each scale and factor, the loss that the model expects if its cells were dealt to the
        wrong rows. For classes, a part counts little where the answer is sure either way."""
        if self.values:
            return self.influence(design, weight)
        lead, contrast = self._lead(design)
        order = np.random.default_rng(0).permutation(len(lead))
        others = Design(*(cells[order] for cells in design))
        moved = lead - self.parts(design, contrast) + self.parts(others, contrast)
        divergence = np.logaddexp(0, moved) - np.logaddexp(0, lead) - expit(lead) * (moved - lead)
        return weight @ divergence.clip(0) / weight.sum()
