"""Why some groups are called separate, overlapping, or no groups at all."""

_SMALLEST_P = 0.001  # below this, further digits would claim more than the test can tell

NO_VALLEY = "rows set aside do not clearly thin out between them"


def on_valley(depth: float, p_value: float, are_separate: bool) -> str:
    """Of the clearest border between two of the groups."""
    p = f"p < {_SMALLEST_P}" if p_value < _SMALLEST_P else f"p = {p_value:.1g}"
    thinning = f"rows set aside thin out to {depth:.0%} at the clearest border ({p})"
    if are_separate:
        return f"{thinning}, and hardly any row has a near neighbour in another group"
    return f"{thinning}, but some groups touch"
