"""A fitted model in another language. Each writer knows the operations of a program alone."""

import os
from collections.abc import Sequence
from pathlib import Path

from sklearn.base import BaseEstimator

from ..fitting.holders import HoldsModel
from ..program.operations import Program
from ..runtime.errors import InputError
from ..runtime.extras import needing
from ..store.atomic import replacing
from ..store.table_model import TableModel
from .lowering import check_units, lowered_model, under_headers
from .ownership import SUFFIXES, check_replaceable, sealed


def export(
    model: TableModel | BaseEstimator | HoldsModel,
    path: str | os.PathLike[str],
    dialect: str | None = None,
    *,
    table: str = "new_rows",
    keep: Sequence[str] = (),
    at: Sequence[float] = (),
) -> None:
    """Write a fitted model so that it runs without Python, and gives the columns of `predict`.

    Parameters
    ----------
    model : estimator, loaded model or study
        A default model, a points table, or a classical LVQ model.
    path : path
        Its suffix gives the format: `.sql`, `.onnx`, `.xlsx` or `.js`. A file that is there
        already is replaced only if it is empty, or an export that nobody has edited.
    dialect : str, optional
        Of the SQL, such as "mysql". By default the query runs in SQLite, DuckDB and PostgreSQL.
    table : str, default="new_rows"
        The table that the SQL reads, such as "clinic.visits".
    keep : sequence of str
        Columns of that table to copy into the result, such as its key.
    at : sequence of float
        The times at which survival is given; by default those of the fit.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f'"{path.name}" must end in one of {", ".join(SUFFIXES)}.')
    if suffix != ".sql" and (dialect or keep or table != "new_rows"):
        raise InputError("A dialect, a table and columns to keep are for SQL alone.")
    check_replaceable(path)
    program = lowered_model(model, at).program
    check_units(model, program)
    content = content_of(under_headers(model, program), suffix, dialect, table, keep)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as (draft,):
        draft.write_bytes(sealed(content, suffix))


def content_of(
    program: Program,
    suffix: str,
    dialect: str | None = None,
    table: str = "new_rows",
    keep: Sequence[str] = (),
) -> bytes:
    """A program in the language that the `suffix` names."""
    if suffix == ".js":
        from .script import module_of

        return module_of(program).encode()
    if suffix == ".sql":
        from .sql import query_of

        return query_of(program, dialect, table, keep).encode()
    if suffix == ".onnx":
        with needing("export", "Writing ONNX"):
            from .onnx_graph import graph_of
        return graph_of(program)
    with needing("export", "Writing a workbook"):
        from .workbook import workbook_of
    return workbook_of(program)
