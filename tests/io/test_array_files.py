"""The files of NumPy and MATLAB."""

import numpy as np
from scipy import sparse
from scipy.io import savemat

import protolearn as pl

from .doses import MATRIX


def test_arrays(tmp_path):
    labels = np.arange(60) % 2
    np.save(tmp_path / "t.npy", np.column_stack([MATRIX, labels]))
    np.savez(tmp_path / "t.npz", X=MATRIX, y=labels)
    savemat(tmp_path / "t.mat", {"lbl": labels, "fvec": MATRIX})
    for name in ("t.npy", "t.npz", "t.mat"):
        X, y = pl.read_table(tmp_path / name).split()
        np.testing.assert_array_equal(X.to_numpy(), MATRIX)
        assert y.tolist() == labels.astype(str).tolist()


def test_labels_as_a_column_and_sparse_matrices(tmp_path):
    X, y = np.random.default_rng(0).random((40, 3)).round(1), np.arange(40) % 2
    np.savez(tmp_path / "column.npz", X=X, y=y[:, None])
    savemat(tmp_path / "sparse.mat", {"X": sparse.csc_array(X), "y": y})
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(np.column_stack([X, y])))
    for name in ("column.npz", "sparse.mat", "sparse.npz"):
        found, labels = pl.read_table(tmp_path / name).split()
        np.testing.assert_array_equal(found.to_numpy(), X)
        assert labels.tolist() == y.astype(str).tolist()
