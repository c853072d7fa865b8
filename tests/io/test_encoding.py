"""Texts in other encodings."""

import numpy as np
import pytest

from .visits import FRAME, read


@pytest.mark.parametrize(
    "encoding, towns",
    [
        ("cp1252", ["Zürich", "Genève", "São Paulo"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("shift_jis", ["東京", "大阪", "名古屋"]),
        ("utf-16", ["Köln", "東京", "Łódź"]),
    ],
)
def test_another_encoding_is_read_and_named(tmp_path, encoding, towns):
    content = FRAME.assign(site=np.resize(towns, 40)).to_csv(index=False).encode(encoding)
    table = read(tmp_path / "t.csv", content)
    assert table["site"].text[:3].to_list() == towns and "Read the text as" in table.notes[0]
