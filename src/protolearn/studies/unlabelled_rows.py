"""The first steps of a cluster or a map study: its rows are read, scaled and assigned."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..cluster.hierarchy import Hierarchy
from ..columns.load.target_column import named_like_labels
from ..columns.table import Table
from ..distances.base import Distance
from ..distances.lookup import DistanceLike, resolve
from ..engine import Array
from ..fitting.checks import check_choice
from ..fitting.input_kinds import PRECOMPUTED, TableInputs
from ..io.pictures import TEXTURE, Canvas
from ..names import SCALES
from ..runtime.errors import InputError
from ..wording import remarks
from .data.dataset import Dataset
from .data.known_labels import KnownLabel
from .data.matrix_items import is_matrix, of_matrix
from .data.source import Data, Source
from .data.streaming import check_streams, coded_blocks, on_disk
from .estimators import noting
from .roles.subjects import named_subjects

_FLAT = 0.03  # with less of the pixels' variance between their places, those say nothing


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
    by_chance = 3 / len(X)
    is_flat = X.mean(axis=0).var() < X.var() * (_FLAT + by_chance)
    return canvas.pixels if is_flat else TEXTURE


def _named_like_labels(table: Table, spoken_for: set[str], sample: str | None) -> list[str]:
    """What a table of samples says of them; or else the last column with such a name."""
    if table.sample_labels:
        return [name for name in table.shared_labels() if name not in {*spoken_for, sample}]
    names = [name for name in table.names if named_like_labels(name) and name not in spoken_for]
    return [name for name in names if not table.kinds[name].reason][-1:]


def _guessed_sample(table: Table, spoken_for: set[str]) -> str | None:
    if table.sample and table.sample not in spoken_for:
        return table.sample
    subjects = named_subjects(table, spoken_for)
    return subjects.name if subjects else None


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
    if source.sequence:
        raise InputError("This command takes tables; for sequences, give their dissimilarities.")
    if reading.matrix is not None:
        raise InputError("This command takes tables; for svmlight data, use KMeans from Python.")
    table = reading.table
    spoken_for = {table[name].name for name in (*source.use, *source.ignore)}
    sample = table[group].name if isinstance(group, str) else None
    if given:
        names = list(dict.fromkeys(table[name].name for name in given))
    else:
        names = _named_like_labels(table, spoken_for, sample)
    if group is None:
        sample = _guessed_sample(table, {*spoken_for, *names})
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
    known_labels = [KnownLabel.of(data.table, name, source.anonymous) for name in names]
    return Prepared(data, known_labels, sample)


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
