"""A table with accents, gaps and labels that look like gaps, and its check."""

import numpy as np
import pandas as pd

import protolearn as pl

RNG = np.random.default_rng(0)

FRAME = pd.DataFrame(
    {
        "Größe": RNG.normal(5, 2, 60).round(2),
        "dose": np.where(np.arange(60) % 9 == 4, np.nan, RNG.integers(-50, 3000, 60)),
        "site": RNG.choice(["north", "süd"], 60),
        "class": RNG.choice(["007", "NA", "None"], 60),
    }
)

CLEAN = FRAME.to_csv(index=False, lineterminator="\n")

HEAD, BODY = CLEAN.split("\n", 1)

MATRIX = np.column_stack([FRAME["Größe"], FRAME["dose"], FRAME["site"] == "süd"])


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return pl.read_table(tmp_path / name, **options)


def check(table, named=True):
    X, y = table.split()
    np.testing.assert_array_equal(X.to_numpy(), MATRIX)
    assert y.tolist() == FRAME["class"].tolist()
    assert not named or X.columns == ["Größe", "dose", "site = süd"]
