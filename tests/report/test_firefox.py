"""A few of the pages' checks, in a second browser."""

import os
import shutil
import socket

import numpy as np
import pytest
from marionette_driver.marionette import Marionette

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::ResourceWarning")]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    assert path or not os.environ.get("CI"), "CI must open the pages in Firefox too"
    if path is None:
        pytest.skip("Firefox is not on the PATH")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    browser = Marionette(
        bin=path, port=port, headless=True, workspace=str(folder), gecko_log=str(folder / "log")
    )
    browser.start_session()
    yield browser
    browser.cleanup()


def opened(firefox, fitted):
    firefox.navigate((fitted.folder / "report.html").as_uri())
    return fitted.model


def typed(firefox, path, text):
    field = firefox.find_element("xpath", path)
    field.clear()
    field.send_keys(text)
    return firefox.find_element("css selector", "#case-result p").text


def test_a_typed_case_is_answered_as_python_does(firefox, patients, cost_report):
    X, _, _ = patients(700)
    model = opened(firefox, cost_report)
    rows = X[:20].assign(age=np.r_[5000, X.age[1:20]])
    found = firefox.execute_script(
        "return JSON.parse(arguments[0]).map((row) => explained(row).answers.prediction)",
        [rows.to_json(orient="records")],
        sandbox=None,
    )
    np.testing.assert_allclose(found, model.predict(rows), 1e-9)
    shown = typed(firefox, "//label[starts-with(., 'crp')]//input", "9.5")
    start = firefox.execute_script("return document.getElementById('case-row').selectedIndex")
    case = model.prototype_table().to_dicts()[start]
    expected = model.predict(X[:1].assign(**{name: case[name] for name in X} | {"crp": 9.5}))[0]
    assert float(shown.removeprefix("target: ").replace(",", "")) == float(f"{expected:.3g}")


def test_a_pasted_curve_is_counted_and_the_page_fits_a_narrow_window(
    firefox, spectra, spectrum_report
):
    X, _ = spectra(120, 20)
    model = opened(firefox, spectrum_report)
    cells = X.iloc[0].astype(str).str.replace(".", ",").tolist()
    assert typed(firefox, "//textarea", " ".join(cells)) == f"target: {model.predict(X[:1])[0]:.3g}"
    assert "read 19 values, expected 20" in typed(firefox, "//textarea", " ".join(cells[1:]))
    firefox.set_window_rect(width=450, height=800)
    assert firefox.execute_script(
        "const { scrollWidth, clientWidth } = document.documentElement;"
        "const isDrawn = [...document.images].every((image) => image.naturalWidth > 0);"
        "return isDrawn && clientWidth <= 500 && scrollWidth <= clientWidth;"
    )
