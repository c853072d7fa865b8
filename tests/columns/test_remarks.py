from collections import Counter

from protolearn.columns.remarks import on_unread


def test_unknown_values_that_are_as_common_come_in_one_order():
    counts = [(("city", "Bonn"), 1), (("city", "Ulm"), 7), (("city", "Aalen"), 1)]
    remarks = on_unread(Counter(dict(counts)))
    assert remarks == on_unread(Counter(dict(reversed(counts))))
    assert [remark.split('"')[1] for remark in remarks] == ["Ulm", "Aalen", "Bonn"]
