"""The files of R."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime.errors import InputError
from ..runtime.extras import needing
from ..runtime.wording import listed
from .formats import from_memory
from .frames import library_of
from .options import Options
from .table import RawTable

R_DATA = ".rds", ".rdata", ".rda"


def _moments(seconds: ArrayLike) -> NDArray[np.datetime64]:
    return (1000 * np.asarray(seconds, float)).astype("datetime64[ms]")


def _clock_times(seconds: ArrayLike, attributes: Mapping[str, ArrayLike]) -> object:
    """In the zone that R shows them in; in UTC, if it names none."""
    import pandas as pd  # which rdata needs too

    zone = str(np.ravel(attributes.get("tzone", ""))[0]) or "UTC"
    return pd.DatetimeIndex(_moments(seconds), tz="UTC").tz_convert(zone).array


def from_r(path: Path, options: Options) -> RawTable:
    """Its data frame; of several in a workspace, the one that `options.sheet` names."""
    with needing(
        "r", f"{path.name} is a file of R. Save it there with write.csv(), since reading it"
    ):
        import rdata

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: _moments(86_400 * np.ma.filled(np.ma.asarray(days, float), np.nan)),
        "POSIXct": _clock_times,
    }
    with warnings.catch_warnings(action="ignore"):  # of each class that it has no constructor for
        stored = rdata.conversion.convert(rdata.parser.parse_file(path), constructors)
    objects = stored if isinstance(stored, Mapping) else {path.stem: stored}
    frames = {str(name): frame for name, frame in objects.items() if library_of(frame)}
    if options.sheet in frames or len(frames) == 1:
        frame = frames.get(options.sheet or "", next(iter(frames.values())))
        return from_memory(frame.rename(columns=str), options)
    if not frames:
        raise InputError(f"{path} holds no data frame.")
    raise InputError(f"{path} holds the data frames {listed(list(frames))}; name one with --sheet.")
