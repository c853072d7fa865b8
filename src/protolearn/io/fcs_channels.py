"""What each channel of a cytometer measures, and the scale on which that is compared."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..engine import Array
from .column_names import key_of

# The usual cofactors of arcsinh(x / cofactor), which is linear below them and a logarithm above.
_FLUORESCENCE = 150.0
_MASS = 5.0
_ABOVE_FLOOR = 5.0  # times a log amplifier's lowest value, as its first decade is unstained cells
_SMALL_RANGE = 2**12  # up to here, values are a display's channel numbers or a narrow linear scale
_MOST_TRANSFORMED = 16.0  # no arcsinh or logarithm of a 24-bit intensity is larger

_BOOKKEEPING = re.compile(
    r"time( ?(stamp|lsw|msw|\d))?|hdr-t|(event|cell) ?(length|number|count|index|id|no|#)?"
    r"|(file|sample) ?(number|num|id)|bead ?dist|bc separation dist|mahalanobis dist"
)
_PULSE_SHAPE = ("center", "offset", "width", "residual")  # a mass cytometer's fit to each pulse
_SCATTER = re.compile(r"(?<![a-z])(v?[fsb]sc|[fs]s)(?![a-z])|scatter", re.I)
_MASS_CYTOMETER = re.compile(r"cytof(?!lex)|helios|dvssciences|fluidigm", re.I)
_ISOTOPE = re.compile(r"[A-Z][a-z]?\d{2,3}\)?D[id]$")  # such as Nd142Di


@dataclass(frozen=True)
class Channel:
    """The keywords of one parameter of an FCS file."""

    detector: str  # $PnN
    marker: str  # $PnS, which may be empty
    decades: float  # of $PnE; 0 without a log amplifier
    floor: float  # of $PnE: what a stored 0 stands for
    gain: float  # $PnG
    range: float  # $PnR

    @property
    def is_scatter(self) -> bool:
        return bool(_SCATTER.search(self.detector) or _SCATTER.match(self.marker))

    def is_bookkeeping(self, is_mass: bool) -> bool:
        """Whether it tells of the acquisition, as the time does, and not of the cell."""
        if is_mass and key_of(self.detector) in _PULSE_SHAPE:
            return True
        return any(_BOOKKEEPING.fullmatch(key_of(name)) for name in (self.detector, self.marker))

    def linear(self, stored: Array) -> Array:
        """The intensities that went into the amplifier."""
        if self.decades:
            return self.floor * 10 ** (stored * (self.decades / self.range))
        return stored / self.gain


def names_of(channels: Sequence[Channel]) -> list[str]:
    """Each one's marker; or its detector, if it has none; or both, if the marker has several."""
    names = [channel.marker or channel.detector for channel in channels]
    counts = Counter(map(key_of, names))
    return [
        name if counts[key_of(name)] == 1 or name == detector else f"{name} ({detector})"
        for name, detector in zip(names, (channel.detector for channel in channels))
    ]


def is_mass_cytometry(instrument: str, channels: Sequence[Channel]) -> bool:
    """By the `instrument` of $CYT or, as programs drop that, by detectors named for isotopes."""
    has_isotopes = any(_ISOTOPE.search(channel.detector) for channel in channels)
    return has_isotopes or bool(_MASS_CYTOMETER.search(instrument))


def are_transformed(markers: Sequence[Channel], largest: float) -> bool:
    """Whether a program has transformed the `markers`, by their `largest` stored value. Programs
    that do so often leave the keywords as they were."""
    return 0 < largest <= _MOST_TRANSFORMED and not any(marker.decades for marker in markers)


def cofactors_of(markers: Sequence[Channel], largest: float, is_mass: bool) -> dict[Channel, float]:
    """For those `markers` that need an arcsinh, given the `largest` value that any has stored."""
    if is_mass:
        return dict.fromkeys(markers, _MASS)
    cofactors = {marker: _ABOVE_FLOOR * marker.floor for marker in markers if marker.decades}
    linear = [marker for marker in markers if not marker.decades]
    if max([largest, *(marker.range for marker in linear)]) > _SMALL_RANGE:
        cofactors |= dict.fromkeys(linear, _FLUORESCENCE)
    return cofactors
