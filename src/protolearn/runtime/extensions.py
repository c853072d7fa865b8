"""Finding a class that no list names: one in a new file of the package, or the user's own."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module


def _descendants(base: type) -> Iterator[type]:
    child: type
    for child in type.__subclasses__(base):
        yield child
        yield from _descendants(child)


def subclass_named(name: str, *bases: type) -> type | None:
    """The latest subclass of this name, in any letter case. Every module beside those of the
    `bases` is imported first."""
    for base in bases:
        package = import_module(base.__module__.rpartition(".")[0])
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    classes = [kind for base in bases for kind in _descendants(base)]
    named = [kind for kind in classes if kind.__name__.lower() == name.lower()]
    return named[-1] if named else None
