"""Importing scikit-learn without the two libraries that take most of its time."""

import sys
from importlib import import_module
from types import ModuleType

# `sklearn.utils.fixes` imports both, but needs neither until a function is called.
_DEFERRED = "scipy.stats", "pandas"


class _Deferred(ModuleType):
    """Stands in for a module, which is imported when something of it is asked for."""

    def __getattr__(self, name: str) -> object:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def import_sklearn(with_examples: bool = False) -> None:
    """Afterwards, whoever imports one of those libraries gets the real one."""
    deferred = {name: _Deferred(name) for name in _DEFERRED if name not in sys.modules}
    sys.modules.update(deferred)
    try:
        import_module("sklearn.datasets" if with_examples else "sklearn")
    finally:
        for name, module in deferred.items():
            if sys.modules.get(name) is module:
                del sys.modules[name]
