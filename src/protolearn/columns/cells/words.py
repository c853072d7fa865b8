"""Splitting cells into their words, or into their several answers."""

import polars as pl

from ...engine.thinning import thinned
from ...runtime.privacy import FEWEST_ROWS

WORD = r"[\p{L}\p{N}\p{M}]+"
# Chinese, Japanese, Thai, Lao, Burmese and Khmer, in which no space parts the words.
UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_SEPARATORS = (";", "|", ",", "+", "/")
MOST_OPTIONS = 200  # more are the words of a text, and no list to choose from
_LOOKED_AT = 5000  # cells are enough to find a separator; more only cost time
_SEVERAL = 0.1  # of the cells must have several answers; fewer may have the mark by chance
_COMMON = 0.9  # of the answers must be common options; the others may be written in
_COMBINED = 1.5  # there are at least this many distinct cells for each option


def words_of(text: pl.Series, with_pairs: bool = True, with_slashes: bool = False) -> pl.Series:
    """Each cell's words in lower case, and its pairs of neighbouring words. In a script without
    spaces, each character is a word. `with_slashes`, so is an abbreviation such as "T/O"."""
    spaced = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(UNSPACED, " $0 ")
    words = spaced.str.extract_all(rf"(?:\p{{L}}/)*{WORD}" if with_slashes else WORD)
    if with_pairs:
        pairs = words.list.eval((pl.element() + " " + pl.element().shift(-1)).drop_nulls())
        words = words.list.concat(pairs)
    return words.list.unique(maintain_order=True)


def options_of(text: pl.Series, separator: str) -> pl.Series:
    option = pl.element().str.strip_chars()
    parts = text.str.normalize("NFKC").str.to_lowercase().str.split(separator)
    return parts.list.eval(option.filter(option != "")).list.unique(maintain_order=True)


def separator_of(text: pl.Series) -> str | None:
    """What parts the answers in these cells, if they are a few options in many combinations.

    The options of "Austin, TX" keep their places, and those of a decimal number have no limit.
    """
    cells = thinned(text.drop_nulls(), _LOOKED_AT)
    if not cells.str.contains(f"[{''.join(_SEPARATORS)}]").any():
        return None
    return next((mark for mark in _SEPARATORS if _parts_answers(mark, cells)), None)


def _parts_answers(separator: str, cells: pl.Series) -> bool:
    if cells.str.contains(separator, literal=True).sum() < _SEVERAL * len(cells):
        return False
    lists = options_of(cells, separator)
    counts = lists.explode().drop_nulls().rename("option").value_counts()["count"]
    common = counts.filter(counts >= FEWEST_ROWS)
    if not 2 < len(common) <= MOST_OPTIONS or int(common.sum()) < _COMMON * int(counts.sum()):
        return False
    several = lists.filter(lists.list.len() > 1)
    if len(several) < _SEVERAL * len(cells):  # as in the grade "B+", it parts nothing
        return False
    first, last = set(lists.list.first()), set(several.list.last())
    change_places = len(first & last) >= len(last) / 2
    return change_places and cells.n_unique() >= _COMBINED * len(common)
