"""What `inspect` says of a table, and of each of its columns."""

from collections.abc import Iterable, Sequence

from ..runtime.wording import listed

UNREADABLE = "not all can be read"

_GUESS = "fit would take"
_NO_GUESS = "Which column"  # how the error begins, if no column looks like the target


def on_counted_sample(rows: int) -> str:
    return f"Each category is counted in a sample of {rows:,} rows."


def on_svmlight(columns: int, values: int) -> str:
    return f"This is svmlight: {columns:,} sparse columns with {values:,} values."


def on_guessed_target(column: str, why: str, holds_classes: bool) -> str:
    kind = "classes" if holds_classes else "a number"
    return f'{_GUESS} "{column}" as the target, {why}: {kind}.'


def is_on_the_guess(remark: str) -> bool:
    """Whether a remark is moot once the user has named the target."""
    return remark.startswith((_GUESS, _NO_GUESS))


def left_out(reason: str) -> str:
    return f"left out: {reason}"


def some_values(values: Sequence[str]) -> str:
    return listed(values).replace('"', "")


def counted_values(counts: Iterable[tuple[str, int]]) -> str:
    return some_values([f"{value}: {count:,}" for value, count in counts])


def range_of_values(low: str, high: str, unit: str | None, apart: Sequence[str]) -> str:
    said = f"{low} to {high} {unit or ''}".strip()
    return f"{said}; apart from those: {', '.join(apart)}" if apart else said
