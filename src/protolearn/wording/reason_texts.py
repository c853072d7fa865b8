"""The cells of the columns that `predict --explain` adds.

With the name of a column of `exposure`, the numbers are rates.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..runtime.wording import short


class Reasons(NamedTuple):
    """The cells with the largest shares in an answer, and the summed share of the `rest`, if that
    is to be told."""

    leading: list[tuple[str, float]]
    rest: float | None = None


def _with_digits(value: float, digits: int) -> str:
    return short(float(f"{value:.{digits}g}"))


def _signed(share: float) -> str:
    sign = "+" if share > 0 else ""
    return sign + _with_digits(share, 3)


def _unit(exposure: str | None) -> str:
    return f" for each unit of {exposure}" if exposure else ""


def text_cell(column: str, words: str) -> str:
    return f"{column} mentions {words}"


def on_reasons(reasons: Reasons) -> str:
    said = [f"{cell} ({_signed(share)})" for cell, share in reasons.leading]
    if reasons.rest is not None:
        said.append(f"the other columns ({_signed(reasons.rest)})")
    return "; ".join(said)


def on_resemblance(prototype: int, alike: Sequence[str], unlike: Sequence[str]) -> str:
    said = f"nearest to prototype {prototype}"
    if alike:
        said += f"; like it in {', '.join(alike)}"
    if unlike:
        said += f"; unlike it in {', '.join(unlike)}"
    return said


def from_case(
    prototype: int,
    start: float,
    reasons: Reasons,
    end: float,
    *,
    are_log_odds: bool,
    exposure: str | None,
) -> str:
    """How the `reasons` lead from a prototype's answer to the row's own."""
    measure = "log odds of " if are_log_odds else ""
    said = f"like prototype {prototype}, which has {measure}{_with_digits(start, 4)}"
    if steps := on_reasons(reasons):
        said += f"; {steps}"
    return f"{said}; so {_with_digits(end, 4)}{_unit(exposure)}"


def on_change(cells: Sequence[str], answer: str | float, exposure: str | None) -> str:
    """The class or the number that these other `cells` would give; nothing, if there are none."""
    if not cells:
        return ""
    outcome = answer if isinstance(answer, str) else _with_digits(answer, 3)
    return f"{' and '.join(cells)} would give {outcome}{_unit(exposure)}"
