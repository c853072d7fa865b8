"""How cells spell numbers."""

import polars

from protolearn.io.cells import Notation


def test_a_minus_after_a_grade_is_no_sign():
    values, is_word = Notation().parse(polars.Series(["2-", "2+", "3", "(4.5)", "(a)", "-$5"]))
    assert values[~is_word].tolist() == [3, -4.5, -5]
    assert Notation().parse(polars.Series(["2-", "1,200.5-"]))[0].tolist() == [-2, -1200.5]
