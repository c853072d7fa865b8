"""What the cluster and map studies share: labels that are never trained on, and scaling."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..cluster.groups.search import Findings
from ..cluster.groups.verdict import NONE, SEPARATE
from ..cluster.hierarchy import Hierarchy
from ..columns.coded import Coded
from ..columns.load.target_column import named_like_labels
from ..columns.table import Table
from ..distances.base import Distance
from ..distances.log_scaler import depth_factors
from ..distances.lookup import DistanceLike, resolve
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import check_choice
from ..fitting.contracts import Geometry, offers
from ..fitting.input_kinds import PRECOMPUTED, TableInputs
from ..insight.profiles import Profiles
from ..io.pictures import TEXTURE, Canvas
from ..names import SCALES
from ..runtime.errors import InputError
from ..store.table_model import TableModel
from ..wording import remarks
from ..wording.groups import NO_VALLEY, on_valley
from .csv_output import csv_text
from .data.dataset import Dataset
from .data.dissimilarities import is_matrix, of_matrix
from .data.known_labels import KnownLabel
from .data.sample_shares import Comparison, Samples
from .data.source import Data, Source
from .data.streaming import check_streams, coded_blocks, on_disk
from .estimators import noting
from .result_columns import Results, group_columns, label_columns, with_names
from .roles.subjects import named_subjects
from .study import Study

_TYPICAL = 3  # rows of each group

_FLAT = 0.03  # of the pixels' variance lies between their places
_SEARCHED_CELLS = 2**23  # for those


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
        """ "separate", "overlapping", or "none" for segments of one cloud."""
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
        labels = self.known_labels if len(self.sizes) > 1 else []
        found = {
            label.target.name: self.samples and self.samples.compared(label) for label in labels
        }
        return {name: summary for name, summary in found.items() if summary}

    def texts(self) -> dict[str, str]:
        if not self.samples:
            return {}
        return {"samples.csv": csv_text([self.samples.frame(self.known_labels, self.noun)])}

    @property
    def classes(self) -> KnownLabel | None:
        """The first of the known_labels that is classes."""
        return next(
            (known_label for known_label in self.known_labels if known_label.has_classes), None
        )

    @cached_property
    def typical_rows(self) -> list[Array]:
        """For each group, the rows nearest to the mean of its rows, as the model scales them."""
        table, model = self.data.coded, self.model.estimator
        if self.data.is_matrix:
            members = (np.flatnonzero(self.groups == j) for j in range(len(self.sizes)))
            return [
                member[np.argsort(table.array[np.ix_(member, member)].sum(axis=1))[:_TYPICAL]]
                for member in members
            ]
        step = len(table) * int(table.columns.edges[-1]) // _SEARCHED_CELLS + 1
        rows = np.arange(0, len(table), step)
        X = table[rows].expanded()
        space = model.codebook_.space if offers(model, Geometry) else Scaler.of(Rows.of(X))
        Z, typical = space.forward(X), []
        for j in range(len(self.sizes)):
            if not (self.groups[rows] == j).any():
                typical.append(rows[:0])
                continue
            numbers = np.ma.masked_invalid(Z[self.groups[rows] == j])
            # A gap counts as a usual difference, or the emptiest rows would be the most typical.
            squares = (numbers - numbers.mean(axis=0)) ** 2
            is_gap = np.isnan(X[self.groups[rows] == j])
            usual = 2 * squares.mean(axis=0).filled(0).sum()
            apart = squares.filled(0).sum(axis=1) + usual * is_gap.mean(axis=1)
            apart[is_gap.all(axis=1)] = np.inf
            typical.append(
                rows[self.groups[rows] == j][np.argsort(apart, kind="stable")[:_TYPICAL]]
            )
        return typical

    def summary(self) -> dict[str, object]:
        data, count = self.data, len(self.sizes)
        return {
            "rows": data.total,
            "features": data.features,
            "method": type(self.model.estimator).__name__.lower(),
            "sizes": self.sizes.tolist(),
            "verdict": self.verdict,
            "reason": self.findings and evidence(self.findings),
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
        found = group_columns(self.model, X)
        are_other_rows = self.data.is_sample or self.is_anonymous
        return found if are_other_rows else found | {"prediction": self.assigned}

    def _true_blocks(self) -> Iterable[tuple[Table, Array]]:
        """All rows, with their own values: an anonymous study has learned from averaged ones."""
        data = self.data
        if data.is_sample:
            return coded_blocks(data)
        coded = data.schema.encode(data.table)[0] if self.is_anonymous else data.coded
        return [(data.table, coded.array)]

    def rows(self) -> Iterator[pl.DataFrame]:
        data, names = self.data, [known_label.target.name for known_label in self.known_labels]
        for table, X in self._true_blocks():
            if len(table):
                found = self._results(Coded(X, data.schema.columns))
                yield with_names(table, data.schema, label_columns(table, names) | found)


class Prepared(NamedTuple):
    data: Dataset
    known_labels: list[KnownLabel]
    group: str | None


def _idle_in_pictures(table: Table) -> list[str]:
    """Of pictures, the texture; or the pixels, if their mean is flat and so no place means
    anything."""
    canvas = Canvas.named(table.names)
    if not (canvas and canvas.has_texture):
        return []
    X = np.column_stack([table[name].numbers for name in canvas.pixels])
    X = X.reshape(len(X), canvas.height * canvas.width, -1).mean(axis=2)
    X -= X.mean(axis=1, keepdims=True)
    is_flat = X.mean(axis=0).var() < X.var() * (_FLAT + 3 / len(X))
    return canvas.pixels if is_flat else TEXTURE


def prepared(
    source: Data,
    label: str | Sequence[str] | None,
    group: str | bool | None,
    seed: int,
    distance: DistanceLike,
) -> Prepared:
    """The rows without their labels, which are given or else known by their name."""
    given = [label] if isinstance(label, str) else list(label or ())
    source = Source.of(source).keeping_text(*given).grouped_by(group)
    reading = None if distance == PRECOMPUTED else source.read(seed)
    if reading is None or is_matrix(reading.table):
        if given or isinstance(group, str):
            raise InputError("A matrix of dissimilarities has no column for --label or --group.")
        if source.anonymous:
            raise InputError("--anonymous needs a table; a matrix names each of its items.")
        return Prepared(of_matrix(source), [], None)
    if reading.matrix is not None or source.sequence:
        raise InputError("This command takes tables; for svmlight data, use KMeans from Python.")
    table = reading.table
    spoken_for = {table[name].name for name in (*source.use, *source.ignore)}
    named = [n for n in table.names if named_like_labels(n) and n not in spoken_for]
    named = [name for name in named if not table.kinds[name].reason][-1:]
    sample = table[group].name if isinstance(group, str) else None
    if table.sample_labels:
        named = [name for name in table.shared_labels() if name not in {*spoken_for, sample}]
    names = list(dict.fromkeys(table[name].name for name in given)) or named
    if group is None and table.sample and table.sample not in {*spoken_for, *names}:
        sample = table.sample
    elif group is None and (found := named_subjects(table, {*names, *spoken_for})):
        sample = found.name
    idle = [name for name in _idle_in_pictures(table) if name not in spoken_for]
    data = Dataset.of(source, reading, [*names, sample, *idle], plain_only=True, group=sample)
    data = replace(data, inputs=TableInputs(data.public))
    if data.is_sample:
        data.remarks.append(remarks.on_drawn_sample(len(data.table), data.total))
    if idle:
        data.remarks.append(remarks.on_pictures(by_pixels=idle[0] in TEXTURE))
    if sample:
        data.remarks.insert(0, remarks.on_samples(sample))
    if names:
        data.remarks.insert(0, remarks.on_known_labels(names, bool(given)))
    return Prepared(
        data, [KnownLabel.of(data.table, name, source.anonymous) for name in names], sample
    )


def scaling(data: Dataset, scale: str, distance: str | Distance) -> bool | str:
    """The estimators' `scale`; a remark says what it does."""
    check_choice("--scale", scale, SCALES)
    if data.is_matrix:
        return False
    if not resolve(distance).scale_columns:
        data.remarks.append(remarks.on_shared_unit(distance))
        return False
    data.remarks.append(remarks.on_scaling(bool(SCALES[scale])))
    return SCALES[scale]


class Assignment(NamedTuple):
    assigned: Array  # the cluster or unit of each row in memory
    counts: Array  # of all rows, in each of those
    tally: pl.DataFrame | None  # of a streamed table's samples: a name, a unit, and its rows there


def fit_and_assign(estimator: BaseEstimator, data: Dataset, order: Array) -> Assignment:
    """The rows are learned in this `order`, but for a tree, which needs none and names them by
    their places."""
    check_streams(estimator, data)
    samples: list[pl.Series] = []

    def blocks() -> Iterator[Array]:
        for table, X in coded_blocks(data):
            if data.group:
                samples.append(table[data.group].categories.cast(pl.Categorical))
            yield X

    with noting(data.remarks):
        if data.source.streams:
            with on_disk(data, blocks(), data.schema.columns) as rows:
                everyone = estimator.fit(rows).pop_labels()
            assigned = estimator.predict(data.coded)
        elif isinstance(estimator, Hierarchy):
            assigned = everyone = estimator.fit(data.coded).labels_
        else:
            everyone = estimator.fit(data.coded[order]).labels_
            assigned = estimator.labels_ = np.empty_like(everyone)
            assigned[order] = everyone
    count = getattr(estimator, "n_clusters_", len(estimator.prototypes_))
    tally = None
    if samples:
        of_rows = pl.DataFrame({"sample": pl.concat(samples), "unit": everyone}).drop_nulls()
        tally = of_rows.group_by("sample", "unit", maintain_order=True).len()
    return Assignment(assigned, np.bincount(everyone, minlength=count), tally)


def evidence(findings: Findings) -> str:
    """Why the verdict is what it is."""
    verdict = findings.verdict
    if verdict is None or verdict.name == NONE:
        return NO_VALLEY
    return on_valley(verdict.depth, verdict.p_value, are_separate=verdict.name == SEPARATE)
