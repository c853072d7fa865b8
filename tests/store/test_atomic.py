import numpy as np
import pytest
from sklearn.datasets import load_iris

import protolearn as pl

X, y = load_iris(return_X_y=True)


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    pl.save(model := pl.GLVQ().fit(X, y), path := tmp_path / "model.npz")
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", lambda file, **_: (file.write(b"half"), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        pl.save(model, path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    pl.save(model := pl.GLVQ().fit(X, y), path := tmp_path / "model.npz")
    path.chmod(0o640)
    pl.save(model, path)
    assert path.stat().st_mode & 0o777 == 0o640
