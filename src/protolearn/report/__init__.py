"""A study's files: one self-contained HTML page, the model, and a result for each row."""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..store import results, save
from ..store.atomic import drafts_of, replacing
from ..store.results import ASIDES, MODEL, REPORT
from ..studies.csv_output import write_csv
from ..studies.study import Study
from .html.page import Page, render

if TYPE_CHECKING:
    from ..studies import FitStudy

__all__ = ["files_of", "html_of", "opening_of", "page_of", "write"]

# The module that makes each study's page. They go by name, so that a command imports only its own.
_AUTHORS = {
    "FitStudy": "fit_page",
    "Evaluation": "evaluation_page",
    "ClusterStudy": "cluster_page",
    "MapStudy": "map_page",
    "ForecastStudy": "forecast_page",
    "DynamicsStudy": "dynamics_page",
}


def _as_asked(study: Study, anonymous: bool) -> Study:
    return study.anonymised() if anonymous and not study.is_anonymous else study


def _author_of(study: Study) -> str:
    for kind in type(study).__mro__:
        if kind.__name__ in _AUTHORS:
            return _AUTHORS[kind.__name__]
    raise TypeError(f"There is no report of a {type(study).__name__}.")


def page_of(study: Study, anonymous: bool = False) -> Page:
    """What the report says, before it is drawn. `anonymous` is as in `write`."""
    from .html.anonymous import without_rows

    study = _as_asked(study, anonymous)
    page: Page = import_module(f".pages.{_author_of(study)}", __name__).page(study)
    return without_rows(page) if study.is_anonymous else page


def opening_of(study: Study) -> Page:
    """The start of `page_of` that is known before the rest. It is empty for all but a fit."""
    if type(study).__name__ != "FitStudy":
        return Page("", [], [])
    from .html.anonymous import without_rows
    from .pages.fit_page import opening_page

    page = opening_page(cast("FitStudy", study))
    return without_rows(page) if study.is_anonymous else page


def html_of(study: Study, anonymous: bool = False) -> str:
    """The report, as the text of one HTML file. `anonymous` is as in `write`."""
    return render(page_of(study, anonymous))


def files_of(kind: type[Study], texts: Mapping[str, str] | tuple[str, ...] = ()) -> list[str]:
    """The names of the files that a study of this class writes, with its further `texts`."""
    names = [REPORT]
    if kind.has_model:
        names.append(MODEL)
    names.extend(texts)
    if kind.rows_file:
        names.append(kind.rows_file)
    return names


def write(
    study: Study,
    folder: str | os.PathLike[str],
    command: str | None = None,
    anonymous: bool = False,
) -> Page:
    """Write `report.html`, `model.npz` and `rows.csv`, which change together or not at all.

    Parameters
    ----------
    study : Study
        What `fit_study`, or another function of `protolearn.studies`, has found.
    folder : path
        Files there are replaced only if they are earlier results.
    command : str, optional
        Shown as the way to repeat the study.
    anonymous : bool, default=False
        Whether the page and the model must hold nothing that rests on fewer than five rows. A
        study that was not carried out so is carried out again.

    Returns
    -------
    page : Page
        What the report says. Its `lines` are the summary for a terminal.
    """
    study = _as_asked(study, anonymous)
    folder = Path(folder)
    texts = study.texts()
    names = files_of(type(study), texts)
    results.check_replaceable(folder, names)
    page = page_of(study)
    folder.mkdir(parents=True, exist_ok=True)
    stale = results.stale_in(folder, names)
    with replacing(*(folder / name for name in names)) as paths:
        drafts = dict(zip(names, paths))
        for name, text in texts.items():
            drafts[name].write_text(text, "utf-8")
        if MODEL in drafts:
            save(study.model, drafts[MODEL])  # type: ignore[attr-defined]
        if study.rows_file in drafts:
            with drafts[study.rows_file].open("wb") as file:
                write_csv(study.rows(), file)
        digests = {name: results.digest_of(drafts[name]) for name in names if name != REPORT}
        drafts[REPORT].write_bytes(results.sealed(render(page, command, digests)))
    for name in (REPORT, MODEL, study.rows_file, *ASIDES):
        stale += drafts_of(folder / name)
    for path in stale:
        path.unlink(missing_ok=True)
    return page
