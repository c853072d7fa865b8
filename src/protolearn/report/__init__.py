"""A study's files: one self-contained HTML page, the model, and a result for each row."""

import os
from pathlib import Path
from typing import Any

from ..store import save
from ..store.atomic import replacing
from ..studies import ClusterStudy, FitStudy, MapStudy
from ..studies.output import write_csv
from .page import Page, render

__all__ = ["page_of", "write"]


def page_of(study: Any) -> Page:
    if isinstance(study, FitStudy):
        from .classification import page
    elif isinstance(study, ClusterStudy):
        from .clustering import page  # type: ignore[assignment]
    elif isinstance(study, MapStudy):
        from .mapping import page  # type: ignore[assignment]
    else:
        from .learning import page  # type: ignore[assignment]
    return page(study)


def write(study: Any, folder: str | os.PathLike[str], command: str | None = None) -> Page:
    """Write `report.html`, `model.npz` and `rows.csv`. Earlier ones stay until all are ready."""
    names, page = (
        ["report.html", *["model.npz", "rows.csv"] * hasattr(study, "rows")],
        page_of(study),
    )
    Path(folder).mkdir(parents=True, exist_ok=True)
    with replacing(*(Path(folder, name) for name in names)) as drafts:
        drafts[0].write_text(render(page, command), "utf-8")
        if hasattr(study, "rows"):
            save(study.model, drafts[1])
            with drafts[2].open("wb") as file:
                write_csv(study.rows(), file)
    return page
