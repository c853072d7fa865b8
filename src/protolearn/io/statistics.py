"""The files of SPSS, Stata and SAS."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ..runtime.errors import InputError
from ..runtime.extras import needing
from .counted_time import NoTimeError
from .options import Options
from .raw_table import RawTable
from .spss_weight import weight_among_numbers
from .statistics_dates import of_sas, of_spss, of_stata
from .variables import Variable, from_variables, labelled

# The reader in pyreadstat, and the rules for dates.
_FORMATS = {
    ".sav": ("read_sav", of_spss),
    ".zsav": ("read_sav", of_spss),
    ".por": ("read_por", of_spss),
    ".dta": ("read_dta", of_stata),
    ".sas7bdat": ("read_sas7bdat", of_sas),
    ".xpt": ("read_xport", of_sas),
}
STATISTICS = tuple(_FORMATS)


def _settings(path: Path, options: Options) -> dict[str, object]:
    settings: dict[str, object] = {"output_format": "polars", "disable_datetime_conversion": True}
    if options.encoding and path.suffix.lower() != ".por":
        settings["encoding"] = options.encoding
    if path.suffix.lower() == ".sas7bdat":
        catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        settings["catalog_file"] = next(
            (str(catalog) for catalog in catalogs if catalog.exists()), None
        )
    return settings


def from_statistics(path: Path, options: Options) -> RawTable:
    """Declared gaps are gaps, and variable labels describe the columns."""
    with needing("statistics", f"Reading {path.suffix} files"):
        import pyreadstat

    reader, dated = _FORMATS[path.suffix.lower()]
    try:
        frame, about = getattr(pyreadstat, reader)(str(path), **_settings(path, options))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    variables = []
    notes = []
    for cells, description in zip(frame, about.column_labels):
        name = cells.name
        if labels := about.variable_value_labels.get(name):
            cells = labelled(cells, labels)
        if cells.dtype.is_numeric():
            display = about.original_variable_types.get(name) or ""
            try:
                times = dated(cells.cast(pl.Float64), display)
                if times is not None:
                    cells = times.alias(name)
            except NoTimeError as error:
                notes.append(f'Read the column "{name}" as plain numbers: {error}.')
        is_ordered = about.variable_measure.get(name) in ("ordinal", "scale")
        variables.append(Variable(cells, description or "", is_ordered))
    table = from_variables(variables, notes, options)
    weight = weight_among_numbers(path) if reader == "read_sav" else None
    if weight is None:
        return table
    numbers = [
        column.name
        for column, name in zip(table.columns, frame.columns)
        if about.readstat_variable_types[name] != "string"
    ]
    return replace(table, weighted_by=numbers[weight])
