"""A data frame in a file of R."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ..runtime.errors import InputError
from ..runtime.wording import listed
from .options import Options
from .r_objects import RValue, stored_in
from .r_vectors import UnreadableError, cells_of, doubt_about
from .raw_table import RawTable
from .variables import Variable, from_variables

R_DATA = ".rds", ".rdata", ".rda"


def _is_frame(value: RValue) -> bool:
    return value.is_list and "data.frame" in [*value.classes, *value.attribute(".S3Class")]


def _chosen_frame(path: Path, options: Options) -> RValue:
    stored = stored_in(path, options.encoding)
    if _is_frame(stored):
        return stored
    frames = {
        name or str(number): value
        for number, (name, value) in enumerate(stored.members(), 1)
        if _is_frame(value)
    }
    if options.sheet in frames:
        return frames[options.sheet]
    if len(frames) == 1:
        return next(iter(frames.values()))
    if not frames:
        raise InputError(f"{path} holds no data frame. In R, make one with as.data.frame().")
    raise InputError(f"{path} holds the data frames {listed(list(frames))}; name one with --sheet.")


def _columns_of(vector: RValue, name: str, height: int) -> list[pl.Series]:
    """One; or those of a matrix, named as `write.csv` names them."""
    cells = cells_of(vector)
    shape = vector.attribute("dim")
    width = shape[1] if len(shape) == 2 else 1
    if len(cells) != height * width:
        raise UnreadableError("it has no single value for each row")
    if width == 1:
        return [cells.alias(name)]
    headings = list(range(1, width + 1))
    if dimnames := vector.attributes.get("dimnames"):
        _, across = dimnames.members()[1]
        if not across.is_null:
            headings = across.cells().to_list()
    return [
        cells.slice(j * height, height).alias(f"{name}.{heading}")
        for j, heading in enumerate(headings)
    ]


def _variables(frame: RValue, height: int, notes: list[str], above: str = "") -> Iterator[Variable]:
    """`notes` gets the columns that are left out, and those whose reading is in doubt."""
    for own_name, vector in frame.members():
        name = above + own_name
        if _is_frame(vector):
            yield from _variables(vector, height, notes, f"{name}.")
            continue
        try:
            columns = _columns_of(vector, name, height)
        except UnreadableError as error:
            notes.append(f'Left out the column "{name}": {error}. Convert it in R to use it.')
            continue
        if doubt := doubt_about(vector):
            notes.append(f'Read the column "{name}" {doubt}.')
        description = " ".join(map(str, vector.attribute("label")))
        for cells in columns:
            yield Variable(cells, description, is_ordered="ordered" in vector.classes)


def from_r(path: Path, options: Options) -> RawTable:
    """Its data frame; of several in a workspace or a list, the one that `options.sheet` names."""
    frame = _chosen_frame(path, options)
    row_names = frame.attributes["row.names"].cells()
    is_compact = row_names.has_nulls() and row_names.dtype.is_numeric()  # NA, and then ± the count
    height = int(abs(row_names[1])) if is_compact else len(row_names)
    notes: list[str] = []
    variables = list(_variables(frame, height, notes))
    if notes and not variables:
        raise InputError(f"{path} has no column that can be read. {notes[0]}")
    if row_names.dtype == pl.String:
        variables.insert(0, Variable(row_names.alias("index"), "", is_ordered=False))
    return from_variables(variables, notes, options)
