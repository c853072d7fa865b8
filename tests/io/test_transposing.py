"""A file that has its rows as columns."""

from .doses import BODY, FRAME, check, read


def test_without_a_header_and_transposed(tmp_path):
    check(read(tmp_path, BODY), named=False)
    check(read(tmp_path, FRAME.rename(index="s{}".format).T.to_csv(), transpose=True))
