"""Proving that a block of delimited text can be parsed whole, with no line lost."""

import numpy as np
import polars as pl

from ..engine import Array
from .layout import Layout


def tidy_bytes(text: str, layout: Layout) -> bytes | None:
    """An empty line and then the text, if each of its lines is one row, of the right width and
    plainly quoted, and needs no second look.

    Polars would take a first line that starts as compressed data does, such as "x^2", for that.
    """
    if not text or layout.separator == " " or layout.width == 1:
        return None
    separator = f"\\x{ord(layout.separator):02x}"
    whole = bare = ("\n" + text).encode()
    if '"' in text:
        cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
        if not _has(text, rf"^(?:{cell}(?:{separator}{cell})*\n)*$"):
            return None
        bare = pl.Series(["\n" + text]).str.replace_all(r'"[^"]*"', '"')[0].encode()
    data = np.frombuffer(bare, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    separators_per_line = np.diff(_counts_before(data == ord(layout.separator), ends))
    if (separators_per_line != layout.width - 1).any():
        return None
    # The first and last bytes of the lines show whether a search could find anything.
    firsts = data[ends[:-1] + 1]
    lasts = data[ends[1:] - 1]
    blank = f" \t{layout.separator}"
    lone = rf"(?m)^[^{separator}\n]*[ \t{separator}]*\n"  # empty, a title or a remark
    if np.isin(lasts, list(blank.encode())).any() and _has(text, lone):
        return None
    name = next((name for name in layout.header or () if name), None)
    if name and np.isin(firsts, list(f'{blank}"{name[0]}'.encode())).any():
        header = rf'(?m)^[ "{separator}]*{pl.escape_regex(name)}[ "]*{separator}'
        if _has(text, header):
            return None
    return whole


def _has(text: str, pattern: str) -> bool:
    return bool(pl.Series([text]).str.contains(pattern)[0])


def _counts_before(marks: Array, places: Array) -> Array:
    """How many `marks` are true before each of `places`, counted 64 at a time."""
    packed = np.packbits(marks, bitorder="little")
    words = np.pad(packed, (0, -len(packed) % 8)).view("<u8")
    through = np.bitwise_count(words).cumsum(dtype=np.int64)
    word, bit = np.divmod(places, 64)
    return through[word] - np.bitwise_count(words[word] >> bit.astype(np.uint64))
