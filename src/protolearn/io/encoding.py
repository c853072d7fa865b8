"""The encoding of a text file."""

from charset_normalizer import from_bytes

from ..runtime.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(sample: bytes, name: str) -> str:
    """The first that can decode the bytes of the file `name`. How natural the text then looks is
    no guide: a table with "≤" in UTF-8 looks odder than the same bytes in Windows-1252."""
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100)
    possible = {encoding for match in matches for encoding in match.could_be_from_charset}
    if not possible:
        raise InputError(f"{name} is not UTF-8, UTF-16 or Windows-1252; pass --encoding.")
    return min(possible, key=[*_ENCODINGS, *possible].index)
