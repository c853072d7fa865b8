"""A small table, to be saved in each format."""

import zipfile

import numpy as np
import pandas as pd

import protolearn as pl

RNG = np.random.default_rng(0)

FRAME = pd.DataFrame(
    {
        "age": RNG.integers(20, 80, 40).astype(float),
        "crp": np.where(RNG.random(40) < 0.2, np.nan, RNG.lognormal(size=40).round(2)),
        "site": RNG.choice(["north", "south", "east"], 40),
        "outcome": RNG.choice(["ill", "well"], 40),
    }
)

CSV = FRAME.to_csv(index=False).encode()


def zipped(path, **files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def read(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return pl.read_table(path, **options)
