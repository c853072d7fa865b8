"""The encoding of a text."""

import re

# Those in which programs save tables. Among all that there are, a few letters cannot decide.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "iso-8859-1", "cp1252", "cp1250", "cp1251", "cp932"),
    "gb18030",
)
_NO_LANGUAGE = 0.01  # chardet's confidence is lower where it finds symbols such as £, and no words


def wide_encoding_of(sample: bytes) -> str | None:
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
    found = chardet.detect(words, prefer_superset=True, include_encodings=_ENCODINGS)
    is_known = found["encoding"] and found["confidence"] > _NO_LANGUAGE
    return str(found["encoding"]) if is_known else "Windows-1252"
