"""Common formulas, in terms of the operations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .operations import (
    Count,
    Highest,
    Interpolate,
    LookUp,
    Node,
    Operand,
    Reading,
    apply,
    cell_of,
    node_of,
)

_LOWEST_EXPONENT = -100.0  # PostgreSQL refuses a result that is too small for a double
_DAYS_TO_1970 = 719_469  # from the March of the year 0


class Value(NamedTuple):
    """A number, or the index of a level; and 1 if it is a gap."""

    number: Node
    is_gap: Node

    def otherwise(self, stand_in: Operand) -> Node:
        return select(self.is_gap, stand_in, self.number)


def select(condition: Node, chosen: Operand, other: Operand) -> Node:
    return apply("select", condition, chosen, other)


def refusing(column: str, reading: Reading, value: Value, is_wrong: Node) -> Value:
    """A column's `value`, which also counts as unread where it `is_wrong`."""
    cell = cell_of(column, reading, value, (1 - value.is_gap) * is_wrong)
    return Value(cell[0], cell[1])


def less(first: Operand, second: Operand) -> Node:
    return apply("less", first, second)


def equal(first: Node, second: Operand) -> Node:
    return 1 - less(0, apply("abs", first - second))


def outside(x: Node, low: float, high: float) -> Node:
    return less(x, low) + less(high, x)


def either(*conditions: Operand) -> Node:
    return less(0, apply("add", *conditions))


def exp(x: Node) -> Node:
    return apply("exp", apply("maximum", x, _LOWEST_EXPONENT))


def arcsinh(x: Node) -> Node:
    size = apply("log", apply("abs", x) + apply("sqrt", apply("square", x) + 1))
    return select(less(x, 0), -size, size)


def floor(x: Node) -> Node:
    return apply("floor", x)


def rounded(x: Node) -> Node:
    """To the nearest whole number; a half goes to the even one, as in NumPy."""
    nearest = floor(x + 0.5)
    return select(less(nearest - x, 0.5), nearest, 2 * floor(nearest / 2))


def remainder(x: Node, period: float) -> Node:
    return x - floor(x / period) * period


def clip(x: Node, low: float, high: float) -> Node:
    if low > -np.inf:
        x = apply("maximum", x, low)
    if high < np.inf:
        x = apply("minimum", x, high)
    return x
    return apply("minimum", x, high) if high < np.inf else x


def total(x: Node) -> Node:
    return x @ np.ones(x.width)


def highest(x: Node) -> Node:
    return Highest(operands=(x,))


def first_highest(x: Node, tied: float = 0.0) -> Node:
    """The first place that is within `tied` of the highest."""
    places = np.arange(x.width)
    return -highest(select(less(x, highest(x) - tied), -x.width, -places))


def softmax(x: Node) -> Node:
    terms = exp(x - highest(x))
    return terms / total(terms)


def log_sum_exp(x: Node) -> Node:
    if x.width == 1:
        return x
    top = highest(x)
    return top + apply("log", total(exp(x - top)))


def interpolate(x: Node, knots: ArrayLike, values: ArrayLike) -> Node:
    knots, values = np.asarray(knots, float), np.asarray(values, float)
    return Interpolate(knots, values, operands=(x,)) if len(knots) > 1 else node_of(values)


def count_below(x: Node, borders: ArrayLike) -> Node:
    borders = np.asarray(borders, float)
    return Count(borders, operands=(x,)) if len(borders) else node_of(0.0)


def look_up(index: Node, table: ArrayLike) -> Node:
    table = np.asarray(table, float)
    return LookUp(table.reshape(len(table), -1), operands=(index,))


def days_since_1970(year: Node, month: Node, day: Operand) -> Node:
    """By the Gregorian calendar. Years are counted from March, so that a leap day comes last."""
    is_early = less(month, 3)
    year = year - is_early
    month = month + 12 * is_early - 3
    leap_days = floor(year / 4) - floor(year / 100) + floor(year / 400)
    days_before_month = floor((153 * month + 2) / 5)  # from March, each five months have 153
    return 365 * year + leap_days + days_before_month + day - _DAYS_TO_1970
