"""Writing a report, and opening it in a browser."""

from pathlib import Path

from protolearn import report
from protolearn.studies import fit_study


def opened(browser, **context):
    page, trouble = browser.new_context(offline=True, **context).new_page(), []
    page.on("pageerror", trouble.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url),
    )
    page.goto(Path("out/report.html").resolve().as_uri())
    assert not trouble
    return page


def written(frame, **options):
    study = fit_study(frame, folds=2, **options)
    report.write(study, "out")
    return study
