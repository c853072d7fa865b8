"""Names and counts as they stand in a message."""

import math
from collections.abc import Sequence

_MOST_FINER = 2  # further decimals, for values that lie close together


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first few `names` in quotes, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + rest


def counted_as(count: int, one: str, several: str | None = None) -> str:
    """A count with the right form after it: "1 row", "2 rows"."""
    if count == 1:
        return f"{count:,} {one}"
    return f"{count:,} {several or one + 's'}"


def short(value: float) -> str:
    """About four digits, without an exponent where a person would write none."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def rounded(value: float) -> str:
    """Three digits, or all that stand before the point."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e4 else short(float(f"{value:.3g}"))


def _decimals_for(values: Sequence[float]) -> int:
    """Enough for three digits of the largest value, and to tell close ones apart, as latitudes."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    largest = max(map(abs, finite)) or 1
    decimals = 2 - math.floor(math.log10(largest))
    if spread := max(finite) - min(finite):
        for_spread = -math.floor(math.log10(spread))
        decimals = min(max(decimals, for_spread), decimals + _MOST_FINER)
    return max(decimals, 0)


def alike(values: Sequence[float]) -> list[str]:
    """Values of one column, rounded to the same place."""
    decimals = _decimals_for(values)
    rounded_values = (round(value, decimals) + 0.0 for value in values)  # never "-0"
    return [short(value) if abs(value) >= 1e4 else f"{value:.7g}" for value in rounded_values]
