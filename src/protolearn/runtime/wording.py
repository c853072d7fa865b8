"""Names and counts as they stand in a message."""

from collections.abc import Sequence


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first few `names` in quotes, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + rest


def counted_as(count: int, one: str, several: str | None = None) -> str:
    """A count with the right form after it: "1 row", "2 rows"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def short(value: float) -> str:
    """About four digits, without an exponent where a person would write none."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def rounded(value: float) -> str:
    """Three digits, or all that stand before the point."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e4 else short(float(f"{value:.3g}"))
