"""What a cluster study and a map study both find: groups of rows, and what describes them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from ..cluster.groups.search import Findings
from ..cluster.groups.verdict import NONE, SEPARATE
from ..columns.coded import Coded
from ..columns.table import Table
from ..distances.log_scaler import depth_factors
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.thinning import thinning
from ..fitting.contracts import Geometry, offers
from ..insight.profiles import Profiles
from ..store.table_model import TableModel
from ..wording.group_evidence import NO_VALLEY, on_valley
from .csv_output import csv_text
from .data.dataset import Dataset
from .data.known_labels import KnownLabel, first_with_classes
from .data.sample_shares import Comparison, Samples
from .data.source import Source
from .data.streaming import coded_blocks
from .result_columns import Results, group_columns, label_columns, with_names
from .study import Study

_TYPICAL = 3  # rows of each group; enough to look some up, and few enough for one line
_SEARCHED_CELLS = 2**23  # for those, which bounds the memory that their expanded rows take


@dataclass(frozen=True, kw_only=True)
class Unlabelled(Study):
    """A model of `data`; the cluster or unit that each of its rows is `assigned` to; and how many
    of all rows, sampled or not, each has in `counts`."""

    data: Dataset
    model: TableModel
    assigned: Array
    counts: Array
    known_labels: list[KnownLabel]
    findings: Findings | None  # None for more groups than can be judged
    is_chosen: bool  # whether the number of groups was not given
    group: str | None = None  # the column of each row's sample
    tally: pl.DataFrame | None = None  # of a streamed table; see `Assignment`
    repeat: Callable[[Source], Study]  # the same study, of another source
    noun: ClassVar[str] = "cluster"

    @property
    def is_anonymous(self) -> bool:
        return self.data.source.anonymous

    def anonymised(self) -> Study:
        return self.repeat(replace(self.data.source, anonymous=True))

    @property
    def groups(self) -> Array:
        """Each row's cluster or region."""
        return self._groups_of(self.assigned)

    def _groups_of(self, assigned: Array) -> Array:
        return assigned

    @property
    def sizes(self) -> Array:
        """Of the clusters or regions, in all rows."""
        return self.counts

    @property
    def verdict(self) -> str | None:
        """One of "separate", "overlapping", and "none" for segments of one cloud."""
        return self.findings.verdict_name if self.findings else None

    @cached_property
    def relevances(self) -> dict[str, float]:
        """Each column's share in making the groups, the largest first."""
        columns = self.data.inputs.variables.columns
        if self.findings is None or not columns:
            return {}
        shares = columns.summed(self.findings.relevances)
        return {columns.names[j]: float(shares[j]) for j in np.argsort(-shares, kind="stable")}

    @cached_property
    def compared(self) -> Coded:
        """The rows. If their shares made the groups, each row's counts have the usual total."""
        coded = self.data.coded
        if self.findings is None or not self.findings.usual_counts.any():
            return coded
        X = coded.expanded()
        at_one_depth = X * depth_factors(X, self.findings.usual_counts)
        return Coded(coded.columns.contract(at_one_depth), coded.columns)

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles.of(self.compared, self.groups, len(self.sizes))

    @cached_property
    def samples(self) -> Samples | None:
        if not self.group:
            return None
        samples = Samples.of(self.data.table[self.group], self.groups, len(self.sizes))
        if self.tally is None:
            return samples
        names, assigned, rows = self.tally.iter_columns()
        return samples.of_all(names, self._groups_of(assigned.to_numpy()), rows.to_numpy())

    @property
    def units(self) -> Array | None:
        return self.samples.units if self.samples else None

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """By the name of a known label."""
        if len(self.sizes) <= 1 or not self.known_labels or not self.samples:
            return {}
        comparisons = {}
        for label in self.known_labels:
            if comparison := self.samples.compared(label):
                comparisons[label.target.name] = comparison
        return comparisons

    def texts(self) -> dict[str, str]:
        if not self.samples:
            return {}
        return {"samples.csv": csv_text([self.samples.frame(self.known_labels, self.noun)])}

    @property
    def classes(self) -> KnownLabel | None:
        return first_with_classes(self.known_labels)

    @cached_property
    def typical_rows(self) -> list[Array]:
        """For each group, the rows nearest to the mean of its rows, as the model scales them."""
        coded = self.data.coded
        model = self.model.estimator
        count = len(self.sizes)
        if self.data.is_matrix:
            return [_medoids(coded.array, np.flatnonzero(self.groups == j)) for j in range(count)]
        cells = len(coded) * int(coded.columns.edges[-1])
        rows = np.arange(len(coded))[thinning(cells, _SEARCHED_CELLS)]
        X = coded[rows].expanded()
        space = model.codebook_.space if offers(model, Geometry) else Scaler.of(Rows.of(X))
        Z = space.forward(X)
        groups = self.groups[rows]
        typical = []
        for j in range(count):
            is_member = groups == j
            nearest = _nearest_to_mean(Z[is_member], is_gap=np.isnan(X[is_member]))
            typical.append(rows[is_member][nearest])
        return typical

    def summary(self) -> dict[str, object]:
        data = self.data
        count = len(self.sizes)
        return {
            "rows": data.total,
            "features": data.features,
            "method": type(self.model.estimator).__name__.lower(),
            "sizes": self.sizes.tolist(),
            "verdict": self.verdict,
            "reason": evidence(self.findings) if self.findings else None,
            "nearly_as_good": list(self.findings.rivals if self.findings else ()),
            "relevances": [
                {"columns": [name], "value": share} for name, share in self.relevances.items()
            ],
            "labels": {
                known_label.target.name: known_label.summary(self.groups, count, self.units)
                for known_label in self.known_labels
            },
            "group": self.group,
            "p_values": {
                name: comparison.p_values.tolist() for name, comparison in self.comparisons.items()
            },
            "left_out": data.schema.left_out,
            "remarks": data.remarks,
        }

    def _results(self, X: Coded) -> Results:
        results = group_columns(self.model, X)
        are_other_rows = self.data.is_sample or self.is_anonymous
        return results if are_other_rows else results | {"prediction": self.assigned}

    def _true_blocks(self) -> Iterable[tuple[Table, Array]]:
        """All rows, with their own values: an anonymous study has learned from averaged ones."""
        data = self.data
        if data.is_sample:
            return coded_blocks(data)
        coded = data.schema.encode(data.table)[0] if self.is_anonymous else data.coded
        return [(data.table, coded.array)]

    def rows(self) -> Iterator[pl.DataFrame]:
        schema = self.data.schema
        names = [known_label.target.name for known_label in self.known_labels]
        for table, X in self._true_blocks():
            if len(table):
                results = self._results(Coded(X, schema.columns))
                yield with_names(table, schema, label_columns(table, names) | results)


def _medoids(D: Array, members: Array) -> Array:
    """The `members` with the least summed dissimilarity to the others."""
    return members[np.argsort(D[np.ix_(members, members)].sum(axis=1))[:_TYPICAL]]


def _nearest_to_mean(Z: Array, is_gap: Array) -> Array:
    """The places of the most typical of one group's rows."""
    if not len(Z):
        return np.empty(0, int)
    numbers = np.ma.masked_invalid(Z)
    squares = (numbers - numbers.mean(axis=0)) ** 2
    # A gap counts as a usual difference, or the emptiest rows would be the most typical.
    usual = 2 * squares.mean(axis=0).filled(0).sum()
    apart = squares.filled(0).sum(axis=1) + usual * is_gap.mean(axis=1)
    apart[is_gap.all(axis=1)] = np.inf
    return np.argsort(apart, kind="stable")[:_TYPICAL]


def evidence(findings: Findings) -> str:
    """Why the verdict is what it is."""
    verdict = findings.verdict
    if verdict is None or verdict.name == NONE:
        return NO_VALLEY
    return on_valley(verdict.depth, verdict.p_value, are_separate=verdict.name == SEPARATE)
