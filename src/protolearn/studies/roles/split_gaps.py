"""How much harder each way to split a table is than shuffled folds, by the probe."""

import numpy as np

from ...columns.coded import Coded
from ...engine import Array
from ...fitting.copies import kept_together
from ...runtime.errors import InputError
from .groupings import Groups
from .probe import MOST_ROWS, Gap, Probe, at_random
from .subjects import Grouping
from .time_orders import Order

_ROWS_OF_A_GROUP = 50  # that the probe gets of a large table, if the group has as many


def _units(probe: Probe, grouping: Grouping | None) -> Array:
    """A number for each probed row, alike for those that stay in one fold."""
    return kept_together(probe.records, None if grouping is None else grouping.units[probe.rows])


def _losses_apart(probe: Probe, grouping: Grouping | None) -> Array:
    """Each probed row's loss, on folds that keep these groups whole."""
    if grouping is None:
        return probe.shuffled
    units = _units(probe, grouping)
    if not units.any():  # one unit cannot be split
        return probe.shuffled
    return probe.losses(at_random(units))


class Gaps:
    """`working` is what the columns `X` should go with. `records` number the rows, alike for
    copies."""

    def __init__(self, X: Coded, working: Array, records: Array) -> None:
        self.X = X
        self.working = working
        self.records = records
        self.probe = Probe.of(X, working, records)
        self._of_groups: dict[str, Gap] = {}

    def _probe_for(self, grouping: Grouping) -> Probe:
        """A random sample of a large table would hold few rows of each group."""
        units = grouping.units
        if len(units) <= MOST_ROWS or grouping.count * _ROWS_OF_A_GROUP <= MOST_ROWS:
            return self.probe
        rng = np.random.default_rng(3)
        is_kept = rng.random(len(units)) < _ROWS_OF_A_GROUP / np.bincount(units)[units]
        lots = np.where(is_kept, rng.permutation(units.max() + 1)[units], np.inf)
        rows = np.sort(np.argsort(lots, kind="stable")[:MOST_ROWS])
        return Probe.of(self.X, self.working, self.records, rows)

    def of_subjects(self, grouping: Grouping, has_offsets: bool) -> Gap:
        """Between rows of known subjects and those of new ones."""
        probe = self._probe_for(grouping)
        units = grouping.units[probe.rows]
        known = probe.with_offsets(units) if has_offsets else probe.shuffled
        return Gap.between(known, _losses_apart(probe, grouping), units)

    def of(self, groups: Groups) -> Gap:
        """The same for any groups, where a model may learn the effect of each word or code."""
        if groups.name not in self._of_groups:
            self._of_groups[groups.name] = self.of_subjects(groups.grouping, groups.is_whole)
        return self._of_groups[groups.name]

    def beyond(self, subjects: Grouping, grouping: Grouping) -> Gap:
        """Between new `subjects`, and new groups of another column."""
        easier = _losses_apart(self.probe, subjects)
        harder = _losses_apart(self.probe, grouping)
        return Gap.between(easier, harder, grouping.units[self.probe.rows])

    def along(self, order: Order, apart: Grouping | None = None) -> Gap:
        """Between shuffled folds and this order's, where both keep the groups `apart` whole."""
        probe = self.probe
        try:
            splits = order.splits(probe.rows, _units(probe, apart))
        except InputError:  # each group reaches to the end
            splits = []
        return Gap.between(_losses_apart(probe, apart), probe.losses(splits), probe.records)
