import io
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris

import protolearn as pl

X, y = load_iris(return_X_y=True)
SECOND = Path(__file__).with_name("format2")
FOURTH = Path(__file__).with_name("format4")


@pytest.mark.parametrize(
    "name",
    ["table-ordered.npz", "table-event.npz", "table-number.npz", "table-map.npz", "points.csv"],
)
def test_the_command_answers_from_a_file_of_format_4_as_it_did(name, run):
    expected = pd.read_csv(FOURTH / f"{Path(name).stem}-predicted.csv")
    found = pd.read_csv(io.StringIO(run("predict", FOURTH / name, FOURTH / "rows.csv").out))
    pd.testing.assert_frame_equal(found.iloc[:, : expected.shape[1]], expected)


def test_a_stored_model_of_the_glvq_family_is_fitted_again_as_it_was():
    for path in (FOURTH / "RSLVQ.npz", FOURTH / "LocalGMLVQ-ordered.npz", SECOND / "GMLVQ.npz"):
        assert not pl.load(path).fit(X, y).offsets_.any()
