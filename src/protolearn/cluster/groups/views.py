"""Views of a table: coordinates in which its groups may show.

The plain view has the scaled columns, without the idle ones. The learned view measures those in
units of the spread within groups. Counts also have a view of their shares.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ...distances import Distance, Euclidean
from ...distances.euclidean import Quadratic
from ...distances.linear import Projection
from ...distances.log_scaler import EvenScaler, ShareScaler, depth_factors
from ...distances.scaler import Scaler
from ...distances.space import Space
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.donor_choice import with_donors
from ..mixed import MixedRows
from .blur import blur_of
from .graph import Links
from .idle import telling_columns
from .partitions import likelihood
from .sample import Sample
from .shape import learned_stretch

PLAIN = "plain"
LEARNED = "learned"
SHARES = "shares"
GIVEN = "given"
ANY = "auto"  # of the first three
_MOST_AXES = 32  # groups lie along the leading principal axes, so wide rows become short
_FEWEST_COUNTS = 3  # columns, among which shares say something
# A count's squared error about its share of the total, over that about its mean. It is above 1,
# since a rare count is noisy.
_MOST_MISFIT = 1.5
_MOST_OF_THEM = 2 / 3  # of the whole numbers must follow the total, since some do so by chance
_LEAST_TOTAL = 30  # of a usual row; the shares of fewer counts are a few fractions
_VARYING = 0.25  # the least deviation of the totals' logarithms that is worth undoing
_ROWS_FOR_AN_AXIS = 3  # with fewer, the spread within groups cannot be learned
_BITS = 24  # of a scaled cell that count: those of a float32, far above any trace of rounding
_WEIGHT_OF_LEVELS = 4  # their likelihood must outweigh their heaps; see `View.gain`


@dataclass(frozen=True)
class View:
    """The `points` are the `sample`'s rows, scaled, embedded by the `distance`, and times the
    `axes`, less their mean.

    Rounded numbers and levels lie in heaps, which are no groups. So in the `blurred` points, each
    cell is moved at random within its grain.
    """

    kind: str
    sample: Sample
    scaler: Scaler
    is_telling: Array  # the columns that can tell groups apart; if none can, all are used
    axes: Array
    points: Array
    blurred: Array
    distance: Distance = field(default_factory=Euclidean)

    @property
    def is_used(self) -> Array:
        return _used(self.is_telling)

    @property
    def usual_counts(self) -> Array:
        if isinstance(self.scaler, ShareScaler):
            return self.scaler.usual
        return np.zeros(len(self.is_telling))

    @cached_property
    def links(self) -> Links:
        return Links.of(self.blurred)

    @cached_property
    def _mixed(self) -> MixedRows | None:
        sample = self.sample
        if not (sample.levels[self.is_used] > 2).any():
            return None
        return MixedRows.among(sample.X, sample.levels, self.scaler, sample.columns, self.is_used)

    def _likelihood(self, labels: Array) -> float:
        if self._mixed is None:
            return likelihood(self.blurred, labels)
        return -_WEIGHT_OF_LEVELS * self._mixed.cost(labels, labels.max() + 1) / (2 * len(labels))

    @cached_property
    def _likelihood_of_one(self) -> float:
        return self._likelihood(np.zeros(len(self.points), int))

    def gain(self, labels: Array) -> float:
        """How much likelier these groups are than one, in nats for a row. Every combination of
        levels is a heap that neighbours keep to, so with categories this counts for more."""
        return self._likelihood(labels) - self._likelihood_of_one

    def placed(self, other: Sample) -> Array:
        """The blurred points of another sample, but for their origin."""
        scaled = self.scaler.forward(other.X) + blur_of(other, self.scaler)
        return _embedded(scaled, self.distance) @ self.axes

    def space(self) -> Space:
        """In which a model measures as this view does."""
        return Space.of(Rows.of(self.sample.X), Projection(self.axes), self.scaler)[0]

    def stretched(self, by: Array) -> "View":
        """The learned view, whose coordinates are these times the matrix `by`."""
        return replace(
            self,
            kind=LEARNED,
            axes=self.axes @ by,
            points=self.points @ by,
            blurred=self.blurred @ by,
        )


def views_of(scaler: Scaler, sample: Sample, kind: str) -> list[View]:
    """All that suit the table, the plain one first. Of one `kind`, only that view, or the plain
    one if it does not suit."""
    shares = _of_shares(sample, scaler) if kind in (ANY, SHARES) else []
    if kind == SHARES and shares:
        return shares
    plain = _without_idle(PLAIN, sample, scaler)
    learned = _learned_from(plain) if kind in (ANY, LEARNED) else []
    if kind == ANY:
        return [plain, *learned, *shares]
    return learned or [plain]


def repeated(chosen: str, asked: str) -> str:
    """The kind of view in which a search is repeated on other rows. Counts are often many, so
    shares that were chosen save the time of the other views."""
    return SHARES if chosen == SHARES else asked


def _learned_from(plain: View) -> list[View]:
    n, d = plain.points.shape
    if d < 2 or n <= _ROWS_FOR_AN_AXIS * d:
        return []
    return [plain.stretched(learned_stretch(plain.blurred))]


def _of_shares(sample: Sample, scaler: Scaler) -> list[View]:
    if not isinstance(scaler, EvenScaler):
        return []
    usual = _usual_counts(sample, scaler)
    if usual is None:
        return []
    shares = Rows.of(sample.X * depth_factors(sample.X, usual))
    even = EvenScaler.among(shares, sample.levels, damps_unrelated=False)
    return [_without_idle(SHARES, sample, ShareScaler(**vars(even), usual=usual))]


def given_views(space: Space, sample: Sample, kind: str) -> list[View]:
    """Only the rows as a model with this `space` sees them, whatever the `kind`."""
    is_telling = np.ones(len(sample.columns), bool)
    return [_along_axes(GIVEN, sample, space.scaler, is_telling, space.distance)]


def _usual_counts(sample: Sample, scaler: EvenScaler) -> Array | None:
    """Each count's mean, and 0 for all other columns. None unless there are counts whose totals
    vary.

    Whole numbers such as ages and prices are no counts. They do not rise and fall with the total,
    and most whole numbers of a table of counts do.
    """
    X = np.nan_to_num(sample.X)
    is_whole = ~scaler.is_flag & (X >= 0).all(axis=0) & (X % 1 == 0).all(axis=0) & X.any(axis=0)
    if is_whole.sum() < _FEWEST_COUNTS:
        return None
    means = X.sum(axis=0) / np.maximum((~np.isnan(sample.X)).sum(axis=0), 1)
    expected = means / depth_factors(sample.X, np.where(is_whole, means, 0))
    error_by_total = np.nansum((sample.X - expected) ** 2, axis=0)
    error_by_mean = np.nansum((sample.X - means) ** 2, axis=0)
    following = (error_by_total < error_by_mean)[is_whole]
    if following.sum() < max(_FEWEST_COUNTS, _MOST_OF_THEM * len(following)):
        return None
    is_count = is_whole & (error_by_total <= _MOST_MISFIT * error_by_mean)
    if np.median(X @ is_count) < _LEAST_TOTAL:
        return None
    usual = np.where(is_count, means, 0)
    factors = depth_factors(sample.X, usual)[:, usual.argmax()]
    return usual if np.log(factors).std() >= _VARYING else None


def _used(is_telling: Array) -> Array:
    """The telling columns, or all if there is none."""
    return is_telling if is_telling.any() else np.ones_like(is_telling)


def _without_idle(kind: str, sample: Sample, scaler: Scaler) -> View:
    return _along_axes(kind, sample, scaler, telling_columns(sample, scaler), Euclidean())


def _embedded(scaled: Array, distance: Distance) -> Array:
    points = distance.embed(scaled)
    return distance.flatten(points) if isinstance(distance, Quadratic) else points


def _along_axes(
    kind: str, sample: Sample, scaler: Scaler, is_telling: Array, distance: Distance
) -> View:
    """The columns come in the sample's order, and without the last digits, in which the table's
    own order has left its trace."""
    is_used = _used(is_telling)
    donors = with_donors(scaler.keeping(is_used), Rows.of(sample.X)).donors
    scaler = replace(scaler, donors=donors)
    scaled = scaler.forward(sample.X)
    sharp = _embedded(scaled, distance)
    blurred = _embedded(scaled + blur_of(sample, scaler), distance)
    width = sharp.shape[1]
    is_in_place = sharp.shape == scaled.shape
    columns = sample.columns[is_used[sample.columns]] if is_in_place else np.arange(width)
    mean = sharp[:, columns].mean(axis=0)
    sharp = _rounded(sharp[:, columns] - mean)
    blurred = _rounded(blurred[:, columns] - mean)
    if len(columns) > _MOST_AXES:
        turn = randomized_svd(sharp, min(_MOST_AXES, len(sharp)), n_iter=4, random_state=0)[2].T
    else:
        turn = np.eye(len(columns))
    axes = np.zeros((width, turn.shape[1]))
    axes[columns] = turn
    return View(
        kind=kind,
        sample=sample,
        scaler=scaler,
        is_telling=is_telling,
        axes=axes,
        points=sharp @ turn,
        blurred=blurred @ turn,
        distance=distance,
    )


def _rounded(Z: Array) -> Array:
    """To a few digits of each column's largest value."""
    steps = 2.0 ** (np.frexp(np.abs(Z).max(axis=0))[1] - _BITS)
    return np.round(Z / steps) * steps
