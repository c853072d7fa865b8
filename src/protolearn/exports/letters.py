"""Which letters an export can fold, where its language knows nothing of Unicode."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from ..columns.cells.spelling import level_key
from ..program.readers import LevelReader

NO_BREAK_SPACE = "\u00a0"
_LAST_FOLDED = 0x2FA1F  # no later code point has another form
_OF_NUMBERS = "0123456789,+-e"


@dataclass(frozen=True)
class Alphabet:
    """The keys of some levels are made of `plain` letters. A text that is made of those and of
    `doubtful` ones may be such a level in another form, such as in letters of full width. With any
    other letter, it is surely none of them."""

    plain: str
    doubtful: str

    @classmethod
    def of(cls, reader: LevelReader) -> "Alphabet":
        keys = [*reader.keys, *map(level_key, reader.levels)]
        plain = set(" ." + "".join(keys))
        if reader.values:
            plain |= set(_OF_NUMBERS)
        marks = set[str]()
        for letter in list(plain):  # é may come as e and an accent
            parts = unicodedata.normalize("NFD", letter)
            plain |= {unicodedata.normalize("NFC", parts[:end]) for end in range(1, len(parts))}
            marks |= set(parts[1:])
        known = plain | marks
        others = {letter for letter, folded in _foldable().items() if folded <= known}
        return cls("".join(sorted(plain)), "".join(sorted((others | marks) - plain)))


def folds_of(texts: Iterable[str]) -> dict[str, str]:
    """What each letter of the `texts` is folded to, in either case, where that is not ASCII's."""
    letters = {letter for text in texts for letter in text if not letter.isascii()}
    cased = {form for letter in letters for form in (letter, letter.lower(), letter.upper())}
    folds = {form: _folded(form) for form in sorted(cased) if len(form) == 1 and not form.isascii()}
    return {form: folded for form, folded in folds.items() if folded != form}


def hidden_levels(reader: LevelReader) -> dict[str, int]:
    """Those that only their very spelling finds: "NA", or "Aa" beside "aa"."""
    gaps = {gap.lower() for gap in reader.gaps}
    return {
        level: index
        for index, level in enumerate(reader.levels)
        if reader.keys.get(level_key(level)) != index or level.lower() in gaps
    }


def escaped(text: str) -> str:
    """For a regular expression, in RE2, PCRE and ICU alike."""
    return "".join(
        letter if letter.isalnum() and letter.isascii() else rf"\x{{{ord(letter):x}}}"
        for letter in text
    )


def _folded(letter: str) -> str:
    if letter.isspace():
        return " "
    return unicodedata.normalize("NFKC", letter).casefold()


@cache
def _foldable() -> dict[str, set[str]]:
    """Each letter beyond ASCII that stands for others, with those. A digit of any script counts."""
    folds = {}
    for letter in map(chr, range(128, _LAST_FOLDED + 1)):
        folded = str(unicodedata.decimal(letter)) if letter.isdecimal() else _folded(letter)
        if folded != letter:
            folds[letter] = set(folded)
    return folds
