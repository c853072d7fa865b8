"""The formulas agree with Python."""

import numpy as np
from hypothesis import given, strategies as st

from protolearn.program.arrays import run
from protolearn.program.formulas import days_since_1970
from protolearn.program.operations import Output, Program, node_of


@given(st.dates())
def test_the_calendar_is_pythons(date):
    program = Program([Output("days", days_since_1970(*map(node_of, date.timetuple()[:3])))])
    assert run(program, {}, 1)["days"][0, 0] == np.datetime64(date).astype(int)
