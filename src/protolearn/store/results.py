"""Telling our own results from the user's files, which are never replaced.

A report states the digest of each file that was written with it.
"""

import hashlib
import json
import re
import zipfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from .atomic import drafts_of
from .seal import Seal, not_ours

REPORT = "report.html"
MODEL = "model.npz"
POINTS = "points.csv"
PAPER_TABLES = ("participants.csv", "calibration.csv", "decision-curve.csv")
FIT_TABLES = (*PAPER_TABLES, POINTS)
# What only some studies write.
ASIDES = ("tree.nwk", "curves.csv", "test-rows.csv", "samples.csv", "totals.csv", *FIT_TABLES)

_DOCTYPE = b"<!doctype html>"
_MADE_BY = re.compile(rb"<p>Made by protolearn [\w.+]+\. ")
_SEAL = Seal(b"\n<!-- protolearn-report ", b" -->\n")
_DIGEST = re.compile(rb'<meta name="protolearn-file" content="(\S+) ([0-9a-f]+)">')


def sealed(page: str) -> bytes:
    """The report, with its own digest at its end, by which an edit shows."""
    return _SEAL.on(page.encode())


def _is_unedited(path: Path) -> bool:
    """The reports of early releases have no seal."""
    return _SEAL.opening not in path.read_bytes() or _SEAL.is_whole_in(path)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_DOCTYPE)) == _DOCTYPE and bool(_MADE_BY.search(file.read()))


def _is_commands_model(path: Path) -> bool:
    """Whether it holds a `TableModel`, which is what a command writes."""
    with (
        suppress(OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays,
    ):
        return json.loads(arrays["manifest"].tobytes())["model"]["class"] == "TableModel"
    return False


def recorded(folder: Path) -> set[tuple[str, str]]:
    """Names and digests, from the folder's report and from those that a killed run left."""
    reports = filter(_is_report, [folder / REPORT, *drafts_of(folder / REPORT)])
    pairs = (pair for report in reports for pair in _DIGEST.findall(report.read_bytes()))
    return {(name.decode(), digest.decode()) for name, digest in pairs}


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.name == REPORT:
        return _is_report(path) and _is_unedited(path)
    digests = {digest for name, digest in recorded(path.parent) if name == path.name}
    if digests and digest_of(path) in digests:
        return True
    return path.name == MODEL and _is_commands_model(path)


def stale_in(folder: Path, names: Collection[str]) -> list[Path]:
    """Earlier results that would not belong to the files of these `names`, and so are removed."""
    return [folder / name for name in ASIDES if name not in names and is_ours(folder / name)]


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        if (path := folder / name).exists() and not is_ours(path):
            raise not_ours(path)
