"""The list of the kinds."""

import pytest

from protolearn.columns.kinds import registry
from protolearn.columns.kinds.category import Category
from protolearn.columns.kinds.registry import KINDS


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


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_that_reads_cells_its_own_way_says_so_to_programs(kind):
    """With its parent's `lowering`, the page and the exports would read them otherwise."""
    reader = next(parent for parent in kind.__mro__ if "read" in vars(parent))
    lowerer = next(parent for parent in kind.__mro__ if "lowering" in vars(parent))
    assert issubclass(lowerer, reader)
