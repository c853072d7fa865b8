"""Prototype-based machine learning. The names in `__init__.pyi` load on first use."""

import lazy_loader

from .runtime import notebook, version


def _report_of(study):
    from .report import html_of

    return html_of(study)


notebook.renderer = _report_of
__version__ = version.VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
