"""The layers of a query."""

import pandas as pd
import pytest

from protolearn.columns.kinds.number import number_cell
from protolearn.program.operations import Output, Program
from protolearn.program.readers import NumberReader

pytestmark = pytest.mark.slow


def test_a_query_has_no_more_layers_than_mysql_can_nest(judges):
    x = number_cell(NumberReader("x"))[0]
    for _ in range(140):
        x = (0.5 * x + 0.5 * x + 1).named("next")
    found = judges["mysql"](Program([Output("y", x)]), pd.DataFrame({"x": [1.0, 2.5]}))
    assert found.y.tolist() == [141, 142.5]
