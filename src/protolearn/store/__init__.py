"""Model files: NumPy arrays and a versioned JSON manifest in one `.npz`. Nothing is pickled."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.version import VERSION
from .atomic import replacing
from .codec import Reader, Stored, Writer, can_store
from .format1 import from_format_1
from .format2 import from_format_2
from .format3 import from_format_3
from .format4 import from_format_4
from .integrity import check_whole, checksum
from .predictor_families import with_families

FORMAT = 5  # of the files that are written; each earlier one has a module that converts it
MOST_BYTES = 8 * 2**30  # once expanded; a small compressed file must not fill the memory

_SIGNS_OF_DAMAGE = (
    # From the archive.
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    MemoryError,
    # From the manifest.
    RecursionError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    # From a header.
    NotImplementedError,
    RuntimeError,
    SyntaxError,
    TokenError,
)


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Write a fitted model. An earlier file at `path` stays whole until the new one is.

    Parameters
    ----------
    model : estimator or TableModel
        One of protolearn's own, fitted.
    path : path
        Usually ends in `.npz`; no ending is added.
    """
    if not can_store(model):
        raise InputError(f"save takes protolearn's own models, not a {type(model).__name__}.")
    check_is_fitted(getattr(model, "estimator", model))
    writer = Writer()
    stored = writer.encode(model)
    try:
        check_whole(stored, writer.arrays)
    except (ValueError, LookupError) as error:
        raise InputError(f"This model is not whole, so it would not open again: {error}.") from None
    manifest = {"protolearn": VERSION, "format": FORMAT, "model": stored}
    manifest["sha256"] = checksum(stored, writer.arrays)
    text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    with replacing(Path(path)) as (draft,), draft.open("wb") as file:
        np.savez(file, manifest=text, **writer.arrays)  # type: ignore[arg-type]


def load(path: str | os.PathLike[str]) -> Any:
    """The model in a file written by `save`, or by the `protolearn` command.

    Parameters
    ----------
    path : path
        A model file, or a `points.csv`.

    Returns
    -------
    model : estimator or TableModel
    """
    if Path(path).suffix.lower() == ".csv":
        from .points_file import load_points

        return load_points(path)
    try:
        manifest, arrays = _read(path)
        stored = _in_present_format(manifest, arrays)
        check_whole(stored, arrays)
        return Reader(arrays).decode(stored)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(
            f"{path} is not a protolearn model, or is cut short or damaged."
        ) from error


def _read(path: str | os.PathLike[str]) -> tuple[Stored, dict[str, Array]]:
    """A file's manifest and its arrays."""
    with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        entries = archive.zip.infolist() if archive.zip else []
        if sum(entry.file_size for entry in entries) > MOST_BYTES:
            raise InputError(f"{path} expands past the limit of {MOST_BYTES // 2**30} GiB.")
        if "manifest" not in archive:
            raise InputError(f"{path} is not a protolearn model: it has no manifest.")
        manifest = json.loads(archive["manifest"].tobytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{path} has format {manifest['format']}, from a newer protolearn "
                f"({manifest['protolearn']}); this one reads up to {FORMAT}. Please upgrade."
            )
        # NumPy 2.0 and 2.1 took this argument of `savez` for one more array.
        return manifest, {name: archive[name] for name in archive if name != "allow_pickle"}


def _in_present_format(manifest: Stored, arrays: dict[str, Array]) -> Stored:
    """The manifest's model, as it would be stored now. New arrays are added to `arrays`."""
    stored = manifest["model"]
    if manifest["format"] == 1:  # it had no checksum
        stored = from_format_1(stored)
    elif manifest["sha256"] != checksum(stored, arrays):
        raise ValueError("the checksum differs")
    if manifest["format"] <= 2:
        stored = from_format_2(stored)
    if manifest["format"] <= 3:
        stored = from_format_3(stored)
    if manifest["format"] <= 4:
        stored = from_format_4(stored, arrays)
    stored = with_families(stored, arrays)
    if stored.get("class") == "TableModel":
        from .loose_targets import with_whole_target  # other models need no targets

        stored = with_whole_target(stored, arrays)
    return stored
