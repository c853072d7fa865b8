"""One table inside a compressed file or an archive."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import zstandard

from ..runtime.errors import InputError
from ..runtime.wording import listed
from .options import MOST_EXPANDED_BYTES

_CHUNK = 2**22  # bytes copied at a time, so that the table is never in memory as a whole
_ENCRYPTED = 1  # this bit of a ZIP entry's flags
_OPENERS: dict[str, Callable[[Path, str], IO[bytes]]] = {
    ".gz": gzip.open,  # type: ignore[dict-item]
    ".bz2": bz2.open,  # type: ignore[dict-item]
    ".xz": lzma.open,  # type: ignore[dict-item]
    ".zst": zstandard.open,
}
PACKED = (*_OPENERS, ".zip")
ASIDES = ("readme", "licen")  # how the names of files begin that authors put beside their data
ERRORS = lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile


def _too_large(path: Path) -> InputError:
    return InputError(f"{path.name} expands past the limit of {MOST_EXPANDED_BYTES >> 30} GiB.")


def check_expanded(path: Path) -> None:
    """Refuse a ZIP file, as workbooks and .npz files are, whose contents are past the limit."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_EXPANDED_BYTES:
                raise _too_large(path)


def _only_table(archive: zipfile.ZipFile, path: Path, member_name: str | None) -> zipfile.ZipInfo:
    """Without the files that systems and authors put beside it."""
    files = [
        entry
        for entry in archive.infolist()
        if not entry.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in entry.filename.split("/"))
        and not PurePosixPath(entry.filename).stem.lower().startswith(ASIDES)
    ]
    if named := [file for file in files if PurePosixPath(file.filename).name == member_name]:
        files = named
    if len(files) != 1:
        names = listed([entry.filename for entry in files]) or "none"
        raise InputError(f"{path.name} must hold one table, or --sheet name it. It has {names}.")
    if files[0].flag_bits & _ENCRYPTED:
        raise InputError(f"{path.name} is locked with a password; unpack it first.")
    if files[0].file_size > MOST_EXPANDED_BYTES:
        raise _too_large(path)
    return files[0]


@contextmanager
def unpacked(path: Path, member_name: str | None) -> Iterator[Path]:
    """A temporary copy of the table, under its own name."""
    with ExitStack() as stack:
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            entry = _only_table(archive, path, member_name)
            name = PurePosixPath(entry.filename).name
            packed = archive.open(entry)
        else:
            name = path.stem
            packed = _OPENERS[path.suffix.lower()](path, "rb")
        if Path(name).suffix.lower() in PACKED:
            raise InputError(f"{path.name} holds another archive; unpack it first.")
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        copy = Path(folder, f"table{Path(name).suffix}")
        with packed, copy.open("wb") as file:
            while chunk := packed.read(_CHUNK):
                if file.tell() + len(chunk) > MOST_EXPANDED_BYTES:
                    raise _too_large(path)
                file.write(chunk)
        yield copy
