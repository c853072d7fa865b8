"""The names of columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence


def plain_text(text: str) -> str:
    """Without the differences that no reader sees: spacing, ligatures and a last full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).rstrip(".")


def key_of(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return plain_text(name.replace("_", " ")).casefold()


def words_of_name(name: str) -> str:
    """A column's name in lower case, with spaces between its words."""
    without_humps = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", without_humps.lower()))


def typed_headers(names: Sequence[str], typed: Sequence[str]) -> dict[str, str]:
    """For each of the `names` that was tidied, its header as it was `typed`. One that is empty or
    repeated would not tell its column."""
    counts = Counter(typed)
    taken = set(names)
    return {
        name: header
        for name, header in zip(names, typed)
        if header.strip() and counts[header] == 1 and header not in taken
    }


def unique_names(names: Sequence[str]) -> list[str]:
    """A name for every column, and no two alike."""
    seen: Counter[str] = Counter()
    unique = []
    for j, given in enumerate(names):
        name = stem = " ".join(given.split()) or f"column {j + 1}"
        while seen[name]:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] += 1
        unique.append(name)
    return unique
