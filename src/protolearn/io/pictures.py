"""Pictures as rows: their pixels on a small grid, and a description of their texture."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageOps

from ..engine import Array
from ..engine.thinning import thinned
from ..runtime.errors import InputError
from ..runtime.progress import track
from ..runtime.wording import listed
from .options import Options
from .raw_table import RawTable
from .typed_columns import from_series

MOST_PIXELS = 50_000_000  # a picture is decoded whole, and a small file can claim any size
_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".jfif",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".webp",
    ".pgm",
    ".ppm",
)
_PAGED = (".tif", ".tiff", ".gif", ".webp")  # these can hold several pictures
_KEPT = 32  # equal pictures up to this side keep their size, as they are small enough already
_SIDE = 24  # others shrink to this side, so that a row has some hundred columns
_SIDE_IN_COLOUR = 16  # less, since each pixel is three columns
_SAMPLE = 50  # pictures that are decoded to see whether there is colour; more only cost time
_FROM_16_BITS = 257  # 65,535 / 255
COLOURS = ("_red", "_green", "_blue")
PIXEL = re.compile(r"pixel_(\d+)_(\d+)(_red|_green|_blue)?")
_PATCH = 16  # pixels along a side, which hold the longest wave
_MOST_PATCHES = 400  # of a picture, enough for a steady mean; more only cost time
WAVES = (11, 6, 4, 3, 2)  # pixels; from what a patch can hold down to the finest possible
ANGLES = (0, 30, 60, 90, 120, 150)  # degrees of the stripes, evenly through a half turn
STRIPES = [f"stripes of {wave} px at {angle}°" for wave in WAVES for angle in ANGLES]
_SHADES = (5, 25, 50, 75, 95)  # percentiles, of which a few stray pixels move none
TEXTURE = [
    *STRIPES,
    *(f"patchiness at {wave} px" for wave in WAVES),
    *(f"brightness, {share}th percentile" for share in _SHADES),
]


class Canvas(NamedTuple):
    """The grid onto which all pictures of a table are brought."""

    height: int
    width: int
    has_colour: bool
    has_texture: bool

    @classmethod
    def named(cls, names: Iterable[str]) -> "Canvas | None":
        """That of a table with these columns; None if it holds no pictures."""
        names = list(names)
        pixels = [match for match in map(PIXEL.fullmatch, names) if match]
        if not pixels:
            return None
        return cls(
            height=max(int(pixel[1]) for pixel in pixels) + 1,
            width=max(int(pixel[2]) for pixel in pixels) + 1,
            has_colour=bool(pixels[0][3]),
            has_texture=TEXTURE[0] in names,
        )

    @classmethod
    def fitting(cls, shapes: Sequence[tuple[int, int]], has_colour: bool) -> "Canvas":
        """That for pictures of these heights and widths."""
        shape = np.median(shapes, axis=0)
        if len(set(shapes)) > 1 or shape.max() > _KEPT:
            side = _SIDE_IN_COLOUR if has_colour else _SIDE
            shape *= min(side / shape.max(), 1)
        height, width = np.rint(shape).clip(1).astype(int).tolist()
        return cls(height, width, has_colour, has_texture=bool(np.min(shapes) >= _PATCH))

    @property
    def pixels(self) -> list[str]:
        colours = COLOURS if self.has_colour else ("",)
        return [
            f"pixel_{row}_{column}{colour}"
            for row, column in np.ndindex(self.height, self.width)
            for colour in colours
        ]

    def row(self, picture: Array) -> Array:
        """Of a picture of the shape (height, width, 1 or 3)."""
        grey = picture.mean(axis=2, dtype=np.float32)
        planes = [grey]
        if self.has_colour:  # a grey picture gives its one plane three times
            planes = [picture[..., k % picture.shape[2]] for k in range(len(COLOURS))]
        pixels = np.dstack([self._resized(plane) for plane in planes]).ravel()
        texture = _texture(grey) if self.has_texture else np.empty(0)
        return np.r_[pixels, texture].round(4)

    def _resized(self, plane: Array) -> Array:
        image = Image.fromarray(plane.astype(np.float32))
        return np.asarray(image.resize((self.width, self.height), Image.Resampling.BOX))

    def series(self, rows: Sequence[Array]) -> list[pl.Series]:
        names = self.pixels + TEXTURE if self.has_texture else self.pixels
        return [pl.Series(name, cells) for name, cells in zip(names, np.transpose(rows))]


def _bands() -> Array:
    """(frequencies of a patch, waves, angles): how much each counts for each band."""
    frequencies = np.fft.fftfreq(_PATCH)
    down = np.repeat(frequencies, _PATCH)
    across = np.tile(frequencies, _PATCH)
    octaves = np.log2(np.hypot(down, across).clip(1e-9)[:, None] * WAVES)
    turns = np.arctan2(across, down)[:, None] - np.radians(ANGLES)
    near_wave = np.exp(-8 * octaves**2)  # a Gaussian with a deviation of a quarter of an octave
    near_angle = np.cos(turns) ** 16  # a tenth at the next angle
    weights = near_wave[:, :, None] * near_angle[:, None, :]
    return weights / weights.sum(axis=0)


def _texture(grey: Array) -> Array:
    """The mean log power of small patches in each band, how that varies between the patches, and
    the shades. None of it depends on where in the picture a thing is."""
    grey = np.pad(grey, [(0, max(_PATCH - side, 0)) for side in grey.shape], "symmetric")
    step = max(_PATCH // 4, int(np.sqrt(grey.size / _MOST_PATCHES)))
    patches = sliding_window_view(grey, (_PATCH, _PATCH))[::step, ::step]
    patches = patches.reshape(-1, _PATCH, _PATCH)
    centred = patches - patches.mean(axis=(1, 2), keepdims=True)
    taper = np.hanning(_PATCH + 2)[1:-1]
    power = np.abs(np.fft.fft2(centred * np.outer(taper, taper))) ** 2
    in_bands = np.tensordot(power.reshape(len(power), -1), _BANDS, 1)  # (patches, waves, angles)
    logs = np.log(in_bands + 1e-6)  # an even patch has no power at all
    stripes = logs.mean(axis=0).ravel()
    patchiness = logs.mean(axis=2).std(axis=0)
    return np.r_[stripes, patchiness, np.percentile(grey, _SHADES)]


_BANDS = _bands()


def _table(series: list[pl.Series], options: Options) -> RawTable:
    table = from_series(series, options)
    kinds = {"file": "identifier", "class": None}
    columns = [
        replace(column, declared=kinds.get(column.name, "number")) for column in table.columns
    ]
    return replace(table, columns=columns)


def from_picture_array(pictures: Array, options: Options) -> RawTable:
    """From the shape (rows, height, width), with or without a last axis of colours."""
    if pictures.ndim == 4 and pictures.shape[3] not in (1, 3, 4):
        raise InputError(f"Pictures have their colours last, and not the shape {pictures.shape}.")
    pictures = pictures.reshape(*pictures.shape[:3], -1)[..., :3]
    canvas = Canvas.named(options.expected)
    if canvas is None:
        canvas = Canvas.fitting([pictures.shape[1:3]], has_colour=pictures.shape[3] > 1)
    return _table(canvas.series(list(map(canvas.row, pictures))), options)


def picture_files(path: Path) -> list[Path]:
    files = path.rglob("*") if path.is_dir() else [path]
    return sorted(
        file
        for file in files
        if file.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


def _opened(file: Path) -> Image.Image:
    """With only its header read."""
    too_large = InputError(f"{file} is past the limit of {MOST_PIXELS:,} pixels.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file)
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError:
        raise InputError(f"{file} is damaged, or no picture.") from None
    if image.width * image.height > MOST_PIXELS:
        image.close()
        raise too_large
    return image


def _decoded(file: Path) -> Array:
    """From 0 to 255, upright, and on white where it is transparent."""
    with _opened(file) as stored:
        try:
            image = ImageOps.exif_transpose(stored)
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{file} is damaged: {error}") from None
    if image.mode.startswith(("I", "F")):
        scale = 1 if image.mode == "F" else _FROM_16_BITS
        return np.asarray(image, np.float32)[..., None] / scale
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")))[..., :3]


def from_pictures(path: Path, options: Options) -> RawTable:
    """One picture, or all below a folder. A picture's class is the folder that it lies in."""
    files = picture_files(path)
    shapes = []
    for file in files:
        with _opened(file) as image:
            shapes.append((image.height, image.width))
    canvas = Canvas.named(options.expected)
    if canvas is None:
        sample = map(_decoded, thinned(files, _SAMPLE))
        has_colour = any(np.ptp(picture, axis=2).any() for picture in sample)
        canvas = Canvas.fitting(shapes, has_colour)
    rows = [canvas.row(_decoded(file)) for file in track(files, "Reading pictures")]
    folder = path if path.is_dir() else path.parent
    names = [file.relative_to(folder) for file in files]
    series = [pl.Series("file", [name.as_posix() for name in names]), *canvas.series(rows)]
    classes = [name.parent.name or None for name in names]
    if any(classes):
        series.append(pl.Series("class", classes, pl.String))
    return replace(_table(series, options), notes=_notes_on_pages(files))


def _notes_on_pages(files: Sequence[Path]) -> list[str]:
    """A note, if any file holds several pictures."""
    names = []
    for file in files:
        if file.suffix.lower() in _PAGED:
            with _opened(file) as image:
                if getattr(image, "is_animated", False):
                    names.append(file.name)
    if not names:
        return []
    return [f"Only the first page was read of {listed(names)}; save each page as a file."]
