"""The workflows behind the commands: a table in, a validated model and its results out."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
