"""Opening a text file, in the encoding that its bytes show."""

import gzip
import io
import re
from pathlib import Path
from typing import IO

from ..runtime.errors import InputError

# Those in which programs save tables. Among all that there are, a few letters cannot decide.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "iso-8859-1", "cp1252", "cp1250", "cp1251", "cp932"),
    "gb18030",
)
_NO_LANGUAGE = 0.01  # chardet's confidence is lower where it finds symbols such as £, and no words
_SAMPLE = 2**20  # bytes, enough to tell the encoding; more only cost time
_GZIP_SIGNATURE = b"\x1f\x8b"


def opened(path: Path) -> IO[bytes]:
    """The file's bytes, expanded if gzip has compressed them, whatever its name is."""
    with path.open("rb") as file:
        is_zipped = file.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE
    return gzip.open(path) if is_zipped else path.open("rb")  # type: ignore[return-value]


def open_text(path: Path, encoding: str | None) -> io.TextIOWrapper:
    """The file as text, with its line ends as "\\n"."""
    with opened(path) as file:
        head = file.read(_SAMPLE)
        if b"\0" in head:
            text = f"text in {encoding}" if encoding else "text"
            encoding = encoding or _wide_encoding_of(head)
            if encoding is None or "\0" in head.decode(encoding, "replace"):
                raise InputError(
                    f"{path.name} is not {text}, or is damaged. If it is a table in another "
                    "format, save it as CSV, or end its name as that format does, such as in .xlsx."
                )
        if encoding is None:
            file.seek(0)
            encoding = encoding_of(_first_beyond_ascii(file))
    return io.TextIOWrapper(opened(path), encoding)


def _first_beyond_ascii(file: IO[bytes]) -> bytes:
    """The first block of whole lines that is not plain ASCII; empty if there is none."""
    while block := file.read(_SAMPLE) + file.readline(_SAMPLE):
        if not block.isascii():
            return block
    return b""


def _wide_encoding_of(sample: bytes) -> str | None:
    """Of a sample with zero bytes, as UTF-16 and UTF-32 have. None if it is plainly no text."""
    import chardet  # slow to import, and most files are plain ASCII

    return chardet.detect(sample)["encoding"]


def encoding_of(sample: bytes) -> str:
    """From the distinct cells that are not plain ASCII, as the numbers would drown them."""
    if sample.isascii():
        return "utf-8"
    import chardet

    cells = dict.fromkeys(cell for cell in re.split(rb'[,;\t\n"]', sample) if not cell.isascii())
    words = b" ".join([*cells, b""])
    guess = chardet.detect(words, prefer_superset=True, include_encodings=_ENCODINGS)
    if guess["encoding"] and guess["confidence"] > _NO_LANGUAGE:
        return str(guess["encoding"])
    return "Windows-1252"
