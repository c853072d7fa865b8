"""The list of the kinds."""

import pytest

from protolearn.columns.kinds import registry
from protolearn.columns.kinds.category import Category


class Roman(Category):
    kind = "roman"

    @classmethod
    def recognises(cls, cells):
        return cells.distinct.is_in(["I", "II", "III"]).all()


@pytest.mark.parametrize("last, kind", [("III", "roman"), ("other", "category")])
def test_a_table_asks_each_listed_kind(last, kind, read_column, monkeypatch):
    monkeypatch.setattr(registry, "KINDS", (*registry.KINDS, Roman))
    assert read_column(["I", "II", last] * 10).kinds["c"].name == kind


def test_no_two_kinds_have_one_name():
    assert len({kind.kind for kind in registry.KINDS}) == len(registry.KINDS)
