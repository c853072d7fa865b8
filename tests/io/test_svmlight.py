"""The svmlight format."""

from protolearn.maps import read_data
from protolearn.studies import Source


def test_svmlight_labels_with_an_exponent_and_latin_1_labels(tmp_path):
    (tmp_path / "rows.txt").write_text("1.0e+00 1:2 3:4\n-1.0e+00 2:5\n" * 3)
    assert Source(tmp_path / "rows.txt").read().matrix.shape == (6, 4)
    (tmp_path / "som.dat").write_bytes("2\n1 2 Jyväskylä\n3 x Töölö\n".encode("latin-1"))
    assert read_data(tmp_path / "som.dat")[1].tolist() == ["Jyväskylä", "Töölö"]
