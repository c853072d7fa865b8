import numpy as np
from hypothesis import given, strategies as st

from protolearn.engine.thinning import thinned


@given(st.integers(1, 5000), st.integers(1, 300))
def test_thinned_rows_are_few_and_span_the_table(count, most):
    kept = thinned(np.arange(count), most)
    steps = np.diff(kept, append=count)
    assert min(count, most) / 2 <= len(kept) <= most
    assert kept[0] == 0 and (steps[:-1] == steps[0]).all() and steps[-1] <= steps[0]
