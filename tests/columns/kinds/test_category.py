"""Columns of categories."""

import pandas as pd
import pyreadstat
import pytest

import protolearn as pl
from protolearn.columns.schema import Schema

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")


def test_value_labels_are_labels_in_their_order(tmp_path):
    labels = {"children": {0: "None", 1: "One", 2: "A few"}}
    frame = pd.DataFrame({"children": [2.0, 0, 1] * 5})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    (feature,) = Schema.of(pl.read_table(tmp_path / "t.sav")).features
    assert feature.levels == ("None", "One", "A few")
