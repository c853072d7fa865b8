"""Orders in which rows may have come: the file's, a date's, and a rising number's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...columns.cells.date_spellings import numbers_as_dates
from ...columns.coded import Coded
from ...columns.kinds.dates import Date
from ...columns.kinds.number import Number
from ...columns.kinds.shared.feature import Feature
from ...engine import Array
from ...engine.ranks import ranks_of
from ...engine.thinning import thinned
from ...fitting.splits import Split, splits_in_time
from ...io.column_names import words_of_name
from ..validation.folds import ROW_ORDER, rises, with_gaps_placed
from .probe import FOLDS, dealt
from .replicates import unlikeness
from .subjects import Grouping

_STRETCHES = 20  # into which an order is cut, unless it is known to be time
_FEWEST_TIMES = 4  # with fewer, hardly any fold has earlier rows to learn from
_MOST_ROWS = 5000  # enough to show how a column moves; more only cost time
_MOST_COLUMNS = 200  # from the left, which bounds the time that a wide table takes
_LAGS = 1, 4, 16  # rows; over each, a random walk moves twice as far as over the last
_WANDERS = 1.25  # a measurement that drifts moves this many times as far over each as over the last
_ROUGH = 0.1  # its neighbours differ by less than this share of what any two rows do
_ONE_WAY = 0.2, 0.8  # with a share of rising steps outside these, a column is a counter or a key
_RUNS_OF_A_CLASS = 3  # at most, in a file that was put together class by class
_FIRST_YEAR = 1800  # numbers outside these two are more likely amounts than years
_LAST_YEAR = 2200
_ONE_AFTER_ANOTHER = 0.65  # of the steps rise, where chance would give under a half

_CALENDAR = re.compile(r"^(calendar |fiscal |survey )?(year|yr|jahr|date|timestamp|ts|epoch)$")
_TIMELY = re.compile(r"^(time|day|week|period|wave|step|t)$")
_BIRTH = re.compile(r"birth|\b(born|dob)\b")


@dataclass(frozen=True, eq=False)
class Order:
    """`times` rise along it. One that `is_of_the_calendar` is known to be time, and one that
    `is_followed` is that of the file."""

    name: str
    times: Array
    cells: Array  # the measurements, of which some wander in a log
    is_of_the_calendar: bool = False
    is_followed: bool = False
    is_a_date: bool = False

    @classmethod
    def as_asked(cls, name: str, times: Array) -> "Order":
        no_cells = np.empty((len(times), 0))
        return cls(name, times, no_cells, is_of_the_calendar=True, is_a_date=True)

    @cached_property
    def has_wandering(self) -> bool:
        """Whether a column moves up and down in small steps, as a measurement in a log does. In a
        file that is merely sorted, a column's steps are noise, and no longer over several rows."""
        rows = np.argsort(self.times, kind="stable")
        cells = self.cells[thinned(rows, _MOST_ROWS)]
        cells = cells[:, ~np.isnan(cells).all(axis=0)]
        if len(cells) < 2 * _LAGS[-1]:
            return False
        ranks = ranks_of(np.where(np.isnan(cells), np.nanmean(cells, axis=0), cells), axis=0)
        near, middle, far = (np.median(np.abs(ranks[lag:] - ranks[:-lag]), axis=0) for lag in _LAGS)
        is_growing = (near > 0) & (middle > _WANDERS * near) & (far > _WANDERS * middle)
        steps = np.diff(ranks, axis=0)
        upward = (steps > 0).sum(axis=0) / np.count_nonzero(steps, axis=0).clip(1)
        is_smooth = unlikeness(ranks, are_classes=False).mean(axis=0) < _ROUGH
        seldom, mostly = _ONE_WAY
        goes_both_ways = (upward > seldom) & (upward < mostly)
        return bool((is_growing & is_smooth & goes_both_ways).any())

    @property
    def is_a_log(self) -> bool:
        """Whether new rows will be later ones, as far as the table shows."""
        return (
            self.is_a_date or (self.is_of_the_calendar and self.is_followed) or self.has_wandering
        )

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping.of_cells(self.name, self.times)

    @property
    def is_the_files(self) -> bool:
        """Whether it is fine enough to stand for the order of the file."""
        return self.is_followed and len(np.unique(self.times)) >= _STRETCHES

    @property
    def has_many_times(self) -> bool:
        return self.grouping.count >= _FEWEST_TIMES

    def splits(self, rows: Array, records: Array) -> list[Split]:
        """Of these `rows`. Time is looked at forward. Any other order may be that of a column,
        which no model can follow beyond its range; so there, stretches are held out in turn."""
        times = self.times[rows]
        if self.is_of_the_calendar or self.is_a_log:
            return splits_in_time(times, records, FOLDS) if np.ptp(times) else []
        ranks = ranks_of(times, "min") - 1
        stretches = ranks * _STRETCHES // len(ranks)
        return dealt(stretches) if stretches.any() else []


def _is_sorted_by(y: Array) -> bool:
    if y.dtype.kind == "f":
        return rises(y) or rises(-y)
    return bool(np.count_nonzero(np.diff(y)) <= _RUNS_OF_A_CLASS * len(np.unique(y)))


def _is_sorted(X: Coded) -> bool:
    """Whether one of its columns shows why the file has its order."""
    features = X.columns.features[:_MOST_COLUMNS]
    for feature, cells in zip(features, X.array.T):
        cells = cells[~np.isnan(cells)]
        is_varied = len(cells) > 0 and np.ptp(cells) > 0
        if is_varied and _is_sorted_by(cells.astype(int) if feature.levels else cells):
            return True
    return False


def _are_written_dates(cells: Array) -> bool:
    """Such as 20200104, under a name that does not say so."""
    cells = cells[~np.isnan(cells)][:_MOST_ROWS]
    years = cells / 10_000
    is_in_range = years.min() > _FIRST_YEAR and years.max() < _LAST_YEAR
    return bool(is_in_range and not np.isnan(numbers_as_dates(cells)).any())


def _are_years(cells: Array, is_followed: bool) -> bool:
    """Those in which the rows were recorded, as the file runs through them once or many times."""
    cells = cells[~np.isnan(cells)]
    if cells.min() < _FIRST_YEAR or cells.max() > _LAST_YEAR or (cells % 1).any():
        return False
    return is_followed or bool((np.diff(cells) > 0).mean() > _ONE_AFTER_ANOTHER)


def _measurements(X: Coded) -> Array:
    columns = [j for j, feature in enumerate(X.columns.features) if feature.kind == Number.kind]
    return X.array[:, columns[:_MOST_COLUMNS]]


def _order_of(feature: Feature, cells: Array, measured: Array, is_explained: bool) -> Order | None:
    """That of a date or a number, if it may be time. A number that merely rises is passed over
    once the file's order `is_explained` otherwise."""
    words = words_of_name(feature.name)
    holds_dates = feature.kind == Date.kind or _are_written_dates(cells)
    is_a_date = holds_dates and not _BIRTH.search(words)
    is_followed = rises(cells)
    is_of_the_calendar = (
        is_a_date or bool(_CALENDAR.search(words)) or _are_years(cells, is_followed)
    )
    is_timely = is_of_the_calendar or bool(_TIMELY.search(words))
    if not is_timely and (is_explained or not is_followed):
        return None
    order = Order(
        feature.name,
        with_gaps_placed(cells),
        measured,
        is_of_the_calendar=is_of_the_calendar,
        is_followed=is_followed,
        is_a_date=is_a_date,
    )
    if is_of_the_calendar or (is_timely and is_followed):
        return order
    if (is_timely or order.is_the_files) and order.has_wandering:
        return order
    return None


def orders_in(X: Coded, y: Array) -> Iterator[Order]:
    """Those of dates, and of numbers that rise or are named like a time; and last the file's,
    unless one of those is the same, or the file is sorted by the target `y`."""
    measured = _measurements(X)
    is_explained = _is_sorted_by(y)
    for j, feature in enumerate(X.columns.features[:_MOST_COLUMNS]):
        cells = X.array[:, j]
        if feature.kind not in (Date.kind, Number.kind) or np.isnan(cells).mean() > 0.5:
            continue
        if order := _order_of(feature, cells, measured, is_explained):
            is_explained = is_explained or order.is_the_files
            yield order
    of_file = Order(ROW_ORDER, np.arange(len(y), dtype=float), measured, is_followed=True)
    if not is_explained and (of_file.has_wandering or not _is_sorted(X)):
        yield of_file
