"""When two spellings are one value. Labels, categories and column names all ask here."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from ...io.column_names import plain_text

_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0", "wahr": "1", "falsch": "0"}
_WHOLE_WITH_ZEROS = re.compile(r"^(-?\d+)[.,]0{1,2}$")  # three zeros may be a thousand
_NUMBER = re.compile(r"^[-+]?\d*[.,]?\d+(e[-+]?\d+)?$")
# In single letters, and in genotypes such as Aa and aa, case may be all that tells values apart.
_CASE_MAY_COUNT = re.compile(r"^(.|((.)\3)+)$")
_NEVER_BY_CASE = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_BASES = set("acgtu")
_REGIONS = {"EMEA", "APAC", "LATAM", "EUR", "ROW", "ANZ"}
_SHORT_CODE = re.compile(r"[A-Z]{2}|0\d+")
_ELEMENT = re.compile(r"[A-Z][a-z]")

_COMMON_ROWS = 5  # a rarer spelling is a slip
_COMMON_SHARE = 0.03  # and so is one with a smaller share of the commoner spelling's rows


def folded(text: str, keep_case: bool = False) -> str:
    """What the spellings of one value have in common, such as Male and MALE, or 1, 1.0 and TRUE."""
    text = plain_text(text)
    if whole := _WHOLE_WITH_ZEROS.match(text):
        return whole[1]
    lower = text.casefold()
    return _TRUTH.get(lower, text if keep_case else lower)


def _case_counts(lower: set[str]) -> bool:
    """Of a column with these `folded` values."""
    if not all(map(_CASE_MAY_COUNT.match, lower)):
        return False
    letters = set("".join(lower))
    is_dna = letters <= _BASES and len(letters) > 2
    return lower not in _NEVER_BY_CASE and not is_dna


def commonest_spellings(
    counts: Mapping[str, int], kept_apart: Collection[str] = ()
) -> dict[str, str]:
    """For each spelling in a column that has a commoner one of the same value, the commonest."""
    keys = {value: folded(value) for value in counts}
    lower = set(keys.values())
    if len(lower) == len(keys):
        return {}
    if _case_counts(lower):
        keys = {value: folded(value, keep_case=True) for value in counts}
    commonest: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (counts[value], value), reverse=True):
        commonest.setdefault(keys[value], value)
    return {
        value: commonest[key]
        for value, key in keys.items()
        if value != commonest[key] and value not in kept_apart
    }


def rival_spellings(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Each common spelling that would be merged into a commoner one for its letter case alone,
    with that one. Words for yes and no are never rivals."""
    return [
        (value, usual)
        for value, usual in commonest_spellings(counts).items()
        if folded(value, keep_case=True) != folded(usual, keep_case=True)
        and counts[value] >= max(_COMMON_ROWS, _COMMON_SHARE * counts[usual])
    ]


def is_a_code(spelling: str, others: Sequence[str]) -> bool:
    """Whether "NA" or "Na", beside these other values, is a name and no gap: North America beside
    EU and AS, or sodium beside Ca and Mg."""
    others = [other for other in others if other.casefold() not in _TRUTH]
    if spelling == "Na":
        return any(map(_ELEMENT.fullmatch, others))
    codes = [other for other in others if _SHORT_CODE.fullmatch(other) or other in _REGIONS]
    return spelling == "NA" and len(codes) > 0 and len(codes) >= len(others) / 3


def _by_value(text: str) -> str:
    """Looser than `folded`: a spreadsheet saves 007 as 7, and 2.50 as 2.5."""
    text = folded(text)
    return repr(float(text.replace(",", "."))) if _NUMBER.match(text) else text


def _unique(known: Sequence[str], key: Callable[[str], str]) -> dict[str, int]:
    """The index of each of `known` by its `key`, if no other has that key."""
    keys = [key(value) for value in known]
    counts = Counter(keys)
    return {text: j for j, text in enumerate(keys) if counts[text] == 1}


def positions(values: Sequence[str], known: Sequence[str]) -> list[int]:
    """The index of each of `values` among `known`, however it is spelled; −1 if it is not there.

    A looser match is taken only where it points to one known value.
    """
    exact = {value: j for j, value in enumerate(known)}
    indices = [exact.get(value, -1) for value in values]
    for key in (folded, _by_value):
        if -1 not in indices:
            break
        loose = _unique(known, key)
        indices = [j if j >= 0 else loose.get(key(value), -1) for value, j in zip(values, indices)]
    return indices


def level_key(text: str) -> str:
    """The part of `folded` that an export does itself; `loose_keys` lists what the rest does."""
    return plain_text(text).casefold()


def loose_keys(known: Sequence[str]) -> dict[str, int]:
    """By `level_key`, the spellings that `positions` takes for one of `known`. Numbers that are
    written in other ways are left to `loose_values`."""
    tried = {*_TRUTH, *map(level_key, known), *map(folded, known)}
    wholes = [text for text in tried if _WHOLE_WITH_ZEROS.match(f"{text}.0")]
    by_value = _unique(known, _by_value)
    by_folded = _unique(known, folded)
    # 3.0 is "3" even beside "03", where its value alone would not tell.
    padded = (text + zeros for text in wholes for zeros in (".0", ".00", ",0", ",00"))
    tried |= {text for text in padded if _by_value(text) not in by_value}
    indices = {
        text: by_folded.get(folded(text), by_value.get(_by_value(text))) for text in sorted(tried)
    }
    return {text: index for text, index in indices.items() if index is not None}


def loose_values(known: Sequence[str]) -> tuple[tuple[float, int], ...]:
    """Each number that `positions` takes for one of `known`, with that one's index."""
    by_value = _unique(known, _by_value).items()
    return tuple((float(text), index) for text, index in by_value if _NUMBER.match(text))
