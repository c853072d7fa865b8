"""One tab for all pages, and the reports that several tests read but none changes."""

from functools import cache
from pathlib import Path

import pytest

from tests.report.making import FORMULA, QUICK, commanded, written


@pytest.fixture(scope="session")
def tabs(browser):
    """A tab for a mouse, and one for a finger. Each new one would start another process."""

    @cache
    def tab(has_touch):
        return browser.new_context(offline=True, has_touch=has_touch).new_page()

    return tab


@pytest.fixture
def opened(tabs):
    """Opens the report in a folder. It must raise no error, and ask for nothing outside itself."""
    trouble = []
    pages = set()

    def on_error(error):
        trouble.append(error)

    def on_request(request):
        if not request.url.startswith(("file:", "data:")):
            trouble.append(request.url)

    def open_report(folder="out", width=1280, height=720, has_touch=False):
        page = tabs(has_touch)
        if page not in pages:
            pages.add(page)
            page.on("pageerror", on_error)
            page.on("request", on_request)
        page.emulate_media(media="null")
        page.set_viewport_size({"width": width, "height": height})
        page.goto(Path(folder, "report.html").resolve().as_uri())
        assert not trouble
        return page

    yield open_report
    for page in pages:
        page.remove_listener("pageerror", on_error)
        page.remove_listener("request", on_request)
    assert not trouble


@pytest.fixture(scope="session")
def clinic_report(patients, tmp_path_factory):
    """`fit`, on the table of the fixture `clinic`."""
    X, y, _ = patients()
    return commanded(X.assign(outcome=y), tmp_path_factory.mktemp("clinic"), f"fit {QUICK}")


@pytest.fixture(scope="session")
def class_report(patients, tmp_path_factory):
    """400 patients, ill or well, with scores by their site, whose column is named `FORMULA`."""
    X, y, _ = patients(400)
    frame = X.rename(columns={"site": FORMULA}).assign(target=y)
    return written(frame, tmp_path_factory.mktemp("class"), repeats=2, by=[FORMULA])


@pytest.fixture(scope="session")
def cost_report(patients, tmp_path_factory):
    """The cost of 700 patients."""
    X, _, cost = patients(700)
    return written(X.assign(target=cost), tmp_path_factory.mktemp("cost"))


@pytest.fixture(scope="session")
def spectrum_report(spectra, tmp_path_factory):
    """The height of a band, in 120 spectra of 20 channels."""
    X, fat = spectra(120, 20)
    return written(X.assign(target=fat), tmp_path_factory.mktemp("spectrum"))
