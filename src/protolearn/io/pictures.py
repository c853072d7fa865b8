"""Pictures as rows: their pixels on a small grid, and a description of their texture."""

import re
import warnings
from collections.abc import Iterable, Sequence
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

MOST_PIXELS = 50_000_000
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
_KEPT, _SIDE, _SIDE_IN_COLOUR = (
    32,
    24,
    16,
)  # pixels: up to the first, equal pictures keep their size
COLOURS = ("_red", "_green", "_blue")
PIXEL = re.compile(r"pixel_(\d+)_(\d+)(_red|_green|_blue)?")
_PATCH, _MOST_PATCHES = 16, 400
WAVES, ANGLES = (11, 6, 4, 3, 2), (0, 30, 60, 90, 120, 150)  # pixels; degrees of the stripes
STRIPES = [f"stripes of {wave} px at {angle}°" for wave in WAVES for angle in ANGLES]
_SHADES = (5, 25, 50, 75, 95)  # percentiles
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
        if not (found := [match for match in map(PIXEL.fullmatch, names) if match]):
            return None
        height, width = (max(int(match[k]) for match in found) + 1 for k in (1, 2))
        return cls(height, width, bool(found[0][3]), TEXTURE[0] in names)

    @classmethod
    def fitting(cls, shapes: Sequence[tuple[int, int]], has_colour: bool) -> "Canvas":
        shape = np.median(shapes, axis=0)
        if len(set(shapes)) > 1 or shape.max() > _KEPT:
            shape *= min((_SIDE_IN_COLOUR if has_colour else _SIDE) / shape.max(), 1)
        height, width = np.rint(shape).clip(1).astype(int).tolist()
        return cls(height, width, has_colour, bool(np.min(shapes) >= _PATCH))

    @property
    def pixels(self) -> list[str]:
        colours = COLOURS if self.has_colour else ("",)
        return [
            f"pixel_{r}_{c}{k}" for r, c in np.ndindex(self.height, self.width) for k in colours
        ]

    def row(self, picture: Array) -> Array:
        """Of a picture of the shape (height, width, 1 or 3)."""
        grey, size = picture.mean(axis=2, dtype=np.float32), (self.width, self.height)
        planes = (
            [picture[..., k % picture.shape[2]] for k in range(3)] if self.has_colour else [grey]
        )
        small = [
            Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BOX)
            for plane in planes
        ]
        return np.r_[
            np.dstack(list(map(np.asarray, small))).ravel(),
            _texture(grey) if self.has_texture else [],
        ].round(4)

    def series(self, rows: Sequence[Array]) -> list[pl.Series]:
        names = self.pixels + TEXTURE * self.has_texture
        return [pl.Series(name, cells) for name, cells in zip(names, np.transpose(rows))]


def _bands() -> Array:
    """(frequencies of a patch, waves, angles): how much each counts for each band."""
    down, across = (
        axis.ravel() for axis in np.meshgrid(*[np.fft.fftfreq(_PATCH)] * 2, indexing="ij")
    )
    octaves = np.log2(np.hypot(down, across).clip(1e-9)[:, None] * WAVES)
    turns = np.arctan2(across, down)[:, None] - np.radians(ANGLES)
    weights = np.exp(-8 * octaves**2)[:, :, None] * (np.cos(turns) ** 16)[:, None, :]
    return weights / weights.sum(axis=0)


def _texture(grey: Array) -> Array:
    """The mean log power of small patches in each band, how that varies between the patches, and
    the shades. None of it depends on where in the picture a thing is."""
    grey = np.pad(grey, [(0, max(_PATCH - side, 0)) for side in grey.shape], "symmetric")
    step = max(_PATCH // 4, int(np.sqrt(grey.size / _MOST_PATCHES)))
    patches = sliding_window_view(grey, (_PATCH, _PATCH))[::step, ::step].reshape(
        -1, _PATCH, _PATCH
    )
    window = np.outer(*[np.hanning(_PATCH + 2)[1:-1]] * 2)
    power = np.abs(np.fft.fft2((patches - patches.mean(axis=(1, 2), keepdims=True)) * window)) ** 2
    logs = np.log(np.tensordot(power.reshape(len(power), -1), _BANDS, 1) + 1e-6)
    return np.r_[
        logs.mean(axis=0).ravel(), logs.mean(axis=2).std(axis=0), np.percentile(grey, _SHADES)
    ]


_BANDS = _bands()


def series_of_array(pictures: Array, expected: Sequence[str]) -> list[pl.Series]:
    """From the shape (rows, height, width), with or without a last axis of colours."""
    if pictures.ndim == 4 and pictures.shape[3] not in (1, 3, 4):
        raise InputError(f"Pictures have their colours last, and not the shape {pictures.shape}.")
    pictures = pictures.reshape(*pictures.shape[:3], -1)[..., :3]
    canvas = Canvas.named(expected) or Canvas.fitting([pictures.shape[1:3]], pictures.shape[3] > 1)
    return canvas.series(list(map(canvas.row, pictures)))


def picture_files(path: Path) -> list[Path]:
    found = path.rglob("*") if path.is_dir() else [path]
    return sorted(
        file
        for file in found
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
        return np.asarray(image, np.float32)[..., None] / (257 if image.mode != "F" else 1)
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")))[..., :3]


def series_of_files(path: Path, expected: Sequence[str]) -> list[pl.Series]:
    """A picture's class is the folder that it lies in."""
    files, shapes = picture_files(path), []
    for file in files:
        with _opened(file) as image:
            shapes.append((image.height, image.width))
    if not (canvas := Canvas.named(expected)):
        some = map(_decoded, thinned(files, 50))
        canvas = Canvas.fitting(shapes, any(np.ptp(picture, axis=2).any() for picture in some))
    rows = [canvas.row(_decoded(file)) for file in track(files, "Reading pictures")]
    names = [file.relative_to(path if path.is_dir() else path.parent) for file in files]
    classes = pl.Series("class", [name.parent.name or None for name in names], pl.String)
    labelled = [classes] if classes.drop_nulls().len() else []
    return [pl.Series("file", [name.as_posix() for name in names]), *canvas.series(rows), *labelled]


def on_pages(path: Path) -> list[str]:
    """A note, if any file holds several pictures."""
    names = []
    for file in picture_files(path):
        if file.suffix.lower() in (".tif", ".tiff", ".gif", ".webp"):
            with _opened(file) as image:
                names += [file.name] * getattr(image, "is_animated", False)
    return [f"Only the first page was read of {listed(names)}; save each page as a file."] * bool(
        names
    )
