"""Files whose `TableModel` has its target in loose fields, and those that hold it whole."""

import json
from pathlib import Path

import numpy as np
import pytest

import protolearn as pl
from protolearn.runtime.errors import InputError

HERE = Path(__file__).parent
KINDS = {
    "format1/table": "Classes",
    "format2/table-classes": "Classes",
    "format2/table-number": "Quantity",
    "format2/table-clusters": "NoneType",
    "format3/table-count": "Count",
    "format3/table-event": "Event",
    "format4/table-ordered": "OrderedClasses",
    "format4/table-map": "NoneType",
    "format5/table-classes": "Classes",
    "format5/table-count": "Count",
    "format5/table-event": "Event",
    "format5/table-quantile": "Quantile",
}


def target_in(name):
    return pl.load(HERE / f"format5/table-{name}.npz").target


@pytest.mark.parametrize("name, kind", KINDS.items())
def test_a_target_opens_as_its_kind_and_is_saved_as_that(name, kind, tmp_path):
    model = pl.load(HERE / f"{name}.npz")
    assert type(model.target).__name__ == kind
    pl.save(model, tmp_path / "model.npz")
    assert pl.load(tmp_path / "model.npz").target == model.target
    with np.load(tmp_path / "model.npz") as arrays:
        fields = json.loads(arrays["manifest"].tobytes())["model"]["fields"]
    assert not {"span", "weight", "competing", "at"} & set(fields)


def test_no_loose_field_is_lost():
    classes, count, event, quantile = map(target_in, ["classes", "count", "event", "quantile"])
    for target in (classes, count, event, quantile):
        assert (target.name, target.weight) == ("y", "pw")
    assert classes.classes.tolist() == ["no", "yes"] and classes.prevalence == (1, 0.1)
    assert count.span.name == event.span.name == "years"
    assert (event.event, event.competing, event.censored) == ("died", ("relapse",), ("alive",))
    assert event.at == (2, 4)
    assert quantile.level == 0.8


def test_a_refusal_of_times_names_the_target(tmp_path):
    model = pl.load(HERE / "format5/table-quantile.npz")
    with pytest.raises(InputError, match='which "y" is not'):
        pl.export(model, tmp_path / "model.js", at=[1])
