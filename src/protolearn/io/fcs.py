"""The FCS files of flow and mass cytometry: a row for each event, and a column for each marker."""

import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.extras import needing
from ..runtime.wording import listed
from .fcs_channels import Channel, are_transformed, cofactors_of, is_mass_cytometry, names_of
from .options import BLOCK_CELLS, Options
from .raw_column import RawColumn
from .raw_table import RawTable
from .spillover import Compensation, NoCompensationError
from .typed_columns import from_series

if TYPE_CHECKING:
    from flowio import FlowData

FCS = (".fcs", ".lmd")
_SIGNATURE = re.compile(rb"FCS\d\.\d")
_BYTE_ORDERS = ("1,2,3,4", "4,3,2,1", "1,2", "2,1")  # FlowIO would guess at any other


@dataclass(frozen=True)
class _Scale:
    """The way from stored values to those of the table, and a `note` that tells it."""

    channels: list[Channel]
    compensation: Compensation | None
    cofactors: dict[Channel, float]
    note: str

    def apply(self, events: Array) -> Array:
        """From the shape (events, channels) to (channels, events)."""
        values = np.array(events.T, np.float32, order="C")
        for channel, row in zip(self.channels, values):
            row[:] = channel.linear(row)
        if self.compensation:
            self.compensation.apply(values)
        for channel, row in zip(self.channels, values):
            if channel in self.cofactors:
                np.arcsinh(row / self.cofactors[channel], out=row)
        return values


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(f"{path.name} is cut short or damaged ({reason}); export it again.")


def _data_set(path: Path, offset: int) -> "FlowData":
    with needing("cytometry", "Reading FCS files"):
        from flowio import FlowData
        from flowio.exceptions import FlowIOException

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        if not _SIGNATURE.match(file.read(6)):
            raise InputError(f"{path.name} is no FCS file, as it does not begin like one.")
        try:
            # Many instruments state an end that is one byte late; `_events` checks the count.
            data = FlowData(file, ignore_offset_error=True, nextdata_offset=offset)
        except KeyError as error:
            raise _damaged(path, f"it lacks ${str(error.args[0]).upper()}") from None
        except (FlowIOException, EOFError, IndexError, ValueError) as error:
            raise _damaged(path, str(error)) from None
        except (NotImplementedError, struct.error):
            data = None
    if data is None or data.events is None or data.text["byteord"] not in _BYTE_ORDERS:
        raise InputError(
            f"{path.name} stores its events in a rare way, such as in text or as histograms; "
            "export it as FCS 3.1."
        )
    return data


def _chosen_data_set(path: Path, asked: str | None) -> tuple["FlowData", list[str]]:
    """The first, or that of the `asked` number; and a note, if one was not asked for."""
    number = int(asked) if asked and asked.isdecimal() else 1
    offset = 0
    data = _data_set(path, offset)
    for count in range(1, number):
        if (step := int(data.text.get("nextdata", 0))) <= 0:
            raise InputError(f"{path.name} has no data set {number}; its last is {count}.")
        offset += step
        data = _data_set(path, offset)
    if asked or not int(data.text.get("nextdata", 0)):
        return data, []
    return data, ["Read the first of several data sets; --sheet 2 picks the next."]


def _events(path: Path, data: "FlowData") -> Array:
    """(events, channels), on FlowIO's own memory."""
    values = np.asarray(data.events)
    size = data.event_count * data.channel_count
    if sorted(data.channels) != list(range(1, data.channel_count + 1)):
        raise _damaged(path, "not every channel has a name")
    if len(values) < size:
        raise _damaged(path, f"it lacks some of its {data.event_count:,} events")
    return values[:size].reshape(data.event_count, data.channel_count)


def _channels(data: "FlowData") -> list[Channel]:
    channels = []
    for _, stated in sorted(data.channels.items()):
        # By the standard, only whole numbers come from a log amplifier.
        decades, floor = stated["pne"] if data.data_type.upper() == "I" else (0.0, 0.0)
        channel = Channel(
            detector=stated["pnn"].strip(),
            marker=stated["pns"].strip(),
            decades=decades,
            floor=floor,
            gain=stated["png"] or 1.0,
            range=stated["pnr"],
        )
        channels.append(channel)
    return channels


def _on_cofactors(markers: list[Channel], cofactors: dict[Channel, float]) -> str:
    if not cofactors:
        return "keep their own scale, as its range is small"
    scales = " or ".join(f"arcsinh(x / {value:g})" for value in sorted(set(cofactors.values())))
    linear = names_of([marker for marker in markers if marker not in cofactors])
    exception = f", but for {listed(linear)}" if linear else ""
    return f"are given as {scales}{exception}"


def _scale(data: "FlowData", events: Array, channels: list[Channel], is_mass: bool) -> _Scale:
    """It rests on this file alone, so that a model meets the same values wherever the file lies."""
    is_marker = [
        not (channel.is_scatter or channel.is_bookkeeping(is_mass)) for channel in channels
    ]
    markers = [channel for channel, is_one in zip(channels, is_marker) if is_one]
    largest = float(np.fmax.reduce(events, axis=0, initial=0)[is_marker].max(initial=0))
    if are_transformed(markers, largest):
        note = "The intensities are so small that they seem transformed already, and were kept."
        return _Scale(channels, compensation=None, cofactors={}, note=note)
    cofactors = cofactors_of(markers, largest, is_mass)
    try:
        compensation = Compensation.of(data.text, [channel.detector for channel in channels])
        done = "compensated by the file's spillover matrix"
    except NoCompensationError as reason:
        compensation = None
        done = f"not compensated, as {reason}"
    note = f"The intensities were {done}, and {_on_cofactors(markers, cofactors)}."
    return _Scale(channels, compensation, cofactors, note)


def _described(column: RawColumn, channel: Channel) -> RawColumn:
    """By its detector, unless its name has that."""
    if channel.detector in column.name:
        return column
    return replace(column, description=channel.detector)


def fcs_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    """Compensated intensities on an arcsinh scale, and linear scatter; without the time."""
    data, notes = _chosen_data_set(path, options.sheet)
    events = _events(path, data)
    channels = _channels(data)
    is_mass = is_mass_cytometry(data.text.get("cyt", ""), channels)
    scale = _scale(data, events, channels, is_mass)
    kept = [j for j, channel in enumerate(channels) if not channel.is_bookkeeping(is_mass)]
    names = names_of([channels[j] for j in kept])
    notes.append(scale.note)
    others = [channel.detector for j, channel in enumerate(channels) if j not in kept]
    if others:
        notes.append(f"Left out what tells of the run, and not of the cells: {listed(others, 8)}.")
    step = BLOCK_CELLS // len(channels)
    for start in range(0, max(len(events), 1), step):
        values = scale.apply(events[start : start + step])
        series = [pl.Series(name, values[j]) for name, j in zip(names, kept)]
        block = from_series(series, options, start=start + 1)
        columns = [_described(column, channels[j]) for column, j in zip(block.columns, kept)]
        yield replace(block, columns=columns, notes=notes)
        notes = []
