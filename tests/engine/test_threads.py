import threading

import pytest

from protolearn.engine.chunks.threads import in_order


def test_nested_work_keeps_its_order_on_a_full_pool():
    def outer(i):
        return list(in_order(lambda j: (i, j), range(7), 2))

    assert list(in_order(outer, range(5), 2)) == [[(i, j) for j in range(7)] for i in range(5)]


def test_an_idle_thread_takes_over_nested_work():
    both = threading.Barrier(2, timeout=30)  # it breaks unless two chunks run at once

    def fold(chunks):
        return sorted(in_order(lambda _: both.wait(), chunks, 3))

    assert list(in_order(fold, [range(2), []], 3)) == [[0, 1], []]


def test_an_error_in_nested_work_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda i: list(in_order(lambda j: 1 / j, [2, 1, i], 2)), [1, 0], 2))
