"""The `rows.csv` of a fit: a result for each input row."""

from collections.abc import Iterator

import polars as pl

from ...engine import Array
from ...store.table_model import TableModel
from ..data.dataset import Dataset
from ..predict.study import Asked, predictions
from ..result_columns import answer_columns, with_names
from ..validation.assessment import Assessment


def row_results(
    data: Dataset, model: TableModel, held: Assessment, folds: Array
) -> Iterator[pl.DataFrame]:
    """A row that was `held` out has the answer of its fold, and any other that of the final
    `model`. All rows of a streamed table have the final model's."""
    target = held.target
    if data.is_sample:
        yield from predictions(model, data.source, [], Asked(force=True, labels=[target.name]))
        return
    table = data.table
    spans = target.reader.read(table).spans
    answers = target.modeller.answers(model.estimator, data.X, spans, model.coverage)
    answers = answers.overruled(held.rows, held.answers)
    columns = answer_columns(model.estimator, data.X, answers, target)
    of_held_rows = {"fold": folds + 1}
    if len(target.classes):
        of_held_rows["wrong"] = held.wrong_shares.round(4)
    for name, values in of_held_rows.items():
        columns[name] = pl.Series(values).clear(len(table)).scatter(held.rows, values)
    yield with_names(table, data.schema, {"label": target.reader.cells(table), **columns})
