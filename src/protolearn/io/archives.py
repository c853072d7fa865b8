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

_CHUNK = 2**22  # bytes
_OPENERS: dict[str, Callable[[Path, str], IO[bytes]]] = {
    ".gz": gzip.open,  # type: ignore[dict-item]
    ".bz2": bz2.open,  # type: ignore[dict-item]
    ".xz": lzma.open,  # type: ignore[dict-item]
    ".zst": zstandard.open,
}
PACKED = (*_OPENERS, ".zip")
ASIDES = ("readme", "licen")  # how the names of files begin that authors put beside their data
ERRORS = lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile


def too_large(path: Path) -> InputError:
    return InputError(f"{path.name} expands past the limit of {MOST_EXPANDED_BYTES >> 30} GiB.")


def _only_table(archive: zipfile.ZipFile, path: Path, member_name: str | None) -> zipfile.ZipInfo:
    """Without the files that systems and authors put beside it."""
    files = [
        entry
        for entry in archive.infolist()
        if not entry.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in entry.filename.split("/"))
        and not PurePosixPath(entry.filename).stem.lower().startswith(ASIDES)
    ]
    files = [file for file in files if PurePosixPath(file.filename).name == member_name] or files
    if len(files) != 1:
        names = listed([entry.filename for entry in files]) or "none"
        raise InputError(f"{path.name} must hold one table, or --sheet name it. It has {names}.")
    if files[0].flag_bits & 1:
        raise InputError(f"{path.name} is locked with a password; unpack it first.")
    if files[0].file_size > MOST_EXPANDED_BYTES:
        raise too_large(path)
    return files[0]


@contextmanager
def unpacked(path: Path, member_name: str | None) -> Iterator[Path]:
    """A temporary copy of the table, under its own name."""
    with ExitStack() as stack:
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            entry = _only_table(archive, path, member_name)
            name, packed = PurePosixPath(entry.filename).name, archive.open(entry)
        else:
            name, packed = path.stem, _OPENERS[path.suffix.lower()](path, "rb")
        if Path(name).suffix.lower() in PACKED:
            raise InputError(f"{path.name} holds another archive; unpack it first.")
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), f"table{Path(name).suffix}")
        with packed, copy.open("wb") as file:
            while chunk := packed.read(_CHUNK):
                if file.tell() + len(chunk) > MOST_EXPANDED_BYTES:
                    raise too_large(path)
                file.write(chunk)
        yield copy
