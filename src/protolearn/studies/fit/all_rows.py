"""The final model of a table that stays on disk, which learns from all its labelled rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ...columns.table import Table
from ...engine import Array
from ...fitting.input_kinds import TableInputs
from ...targets.truth import Truth
from ..data.dataset import Dataset
from ..data.labelled import Labelled
from ..data.streaming import coded_blocks, on_disk
from ..roles.assignment import Roles
from ..validation.folds import times_of, with_gaps_placed
from ..validation.recipe import Fitted, Recipe


def fit_on_all(recipe: Recipe, data: Dataset, roles: Roles) -> tuple[Fitted, int]:
    """The model of all labelled rows, and their count. Only the coded cells go to disk; what else
    is known of each row is gathered as the blocks pass."""
    truths: list[Truth] = []
    subjects: list[Array] = []
    times: list[Array] = []
    reader = roles.target.reader
    names = data.schema.columns.names

    def labelled_blocks() -> Iterator[Array]:
        for block, X in coded_blocks(data):
            rows, truth = reader.known(block)
            if truth.weights is not None:  # each block's have a mean of 1
                truth = truth._replace(weights=reader.weights_in(block)[rows])
            truths.append(truth)
            if roles.group:
                subjects.append(_subject_numbers(block, roles.group, rows))
            if roles.time in names:
                times.append(X[rows, names.index(roles.time)])
            elif roles.time:
                times.append(times_of(block, roles.time, rows, roles.questions.is_time_guessed))
            yield X[rows]

    with on_disk(data, labelled_blocks(), data.schema.columns) as X:
        truth = Truth.joined(truths)
        rows = Labelled(
            TableInputs(X),
            truth,
            subjects=np.concatenate(subjects) if subjects else None,
            weights=truth.weights,
            times=with_gaps_placed(np.concatenate(times)) if times else None,
        )
        return recipe.fitted(rows), len(rows)


def _subject_numbers(block: Table, group: str, rows: Array) -> Array:
    """Alike for one subject in all blocks. A row without a subject is one by itself."""
    names = block[group].text[rows].str.to_lowercase()
    places = pl.Series(block.lines[rows]).cast(str) + "\n"
    return names.fill_null(places).hash().to_numpy()
