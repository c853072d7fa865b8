"""Files that hold the class `Predictor`. test_later_formats.py checks their answers."""

from pathlib import Path

import numpy as np
import pytest

import protolearn as pl

HERE = Path(__file__).parent
FAMILIES = {
    "format2/AutoLVQ-landmarks": "ClassPredictor",
    "format2/AutoLVQRegressor": "ValuePredictor",
    "format3/AutoLVQSurvival": "ValuePredictor",
    "format4/AutoLVQ-costs": "ClassPredictor",
    "format5/ClassPredictor": "ClassPredictor",
    "format5/ValuePredictor": "ValuePredictor",
    "format5/MatrixPredictor": "MatrixPredictor",
    "format5/LocalMatrixPredictor": "LocalMatrixPredictor",
    "format5/NearestPredictor": "NearestPredictor",
}


def manifest_of(path):
    with np.load(path) as arrays:
        return arrays["manifest"].tobytes().decode()


@pytest.mark.parametrize("name, family", FAMILIES.items())
def test_a_predictor_opens_as_its_family_and_is_saved_as_that(name, family, tmp_path):
    old, new = HERE / f"{name}.npz", tmp_path / "model.npz"
    pl.save(pl.load(old), new)
    assert '"class": "Predictor"' in manifest_of(old)
    assert '"class": "Predictor"' not in manifest_of(new)
    for path in (old, new):
        assert type(pl.load(path).predictor_).__name__ == family
