"""Docstrings that are whole in `help()`, though each shared entry is written once.

A class's docstring describes its own parameters and attributes, in numpydoc's sections. Those of
its bases, and of `_SHARED`, are added to it, each parameter with its type and default.
"""

import inspect
import re
import textwrap
from typing import ClassVar

_SHARED = """
Parameters
----------
prototypes_per_class
    A number, one number for each class, or a dict by label.
n_clusters
    The number of groups.
distance
    A name, a `Distance` or a linear transformer; see `protolearn.distances`.
scale
    Whether to standardise the columns first; clusterers and maps also take "even".
class_weight
    None, "balanced", or a dict by label.
learning_rate
    The first step's rate.
schedule
    How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
    share of training done to the share of the rate.
max_iter
    The most iterations, or passes over the rows.
tol
    Training stops once it changes the cost by less than this share.
random_state
    Seeds every random choice.
n_jobs
    Threads; None is all. The result does not depend on it.
"""
_HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.M)
_ENTRY = re.compile(r"^(\w[\w, ]*?)(?: : .*)?\n((?: {4}.*\n?)+)", re.M)


def _sections(docstring: str | None) -> dict[str, str]:
    """By heading; the text above the first has the heading ""."""
    first, *rest = _HEADING.split(inspect.cleandoc(docstring or "") + "\n")
    return {"": first} | dict(zip(rest[::2], rest[1::2]))


def _entries(docstrings: list[str | None], heading: str) -> dict[str, str]:
    """Each entry's text by its names. Of those for one name, the first docstring's counts."""
    found: dict[str, str] = {}
    for docstring in docstrings:
        for names, text in _ENTRY.findall(_sections(docstring).get(heading, "")):
            known = {name for key in found for name in key.split(", ")}
            if new := [name for name in names.split(", ") if name not in known]:
                found[", ".join(new)] = text.rstrip()
    return found


def _described(parameter: inspect.Parameter) -> str:
    """Its type, in the words that a user would look for, and its default."""
    written = re.sub(r"(\w+\.)+|<class '|'>", "", str(parameter.annotation))
    written = re.sub(r"_Buffer.*(?=\]$)|\[.*\]", "", written).replace(" | ", " or ")
    written = "str or array-like" if "Union" in written or "_" in written else written
    return f"{parameter.name} : {written}, default={parameter.default!r}"


class Documented:
    """Completes each subclass's docstring. `_example` is a doctest, with {name} for the class."""

    _example: ClassVar[str] = ""
    _own_doc: ClassVar[str | None] = None

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        cls._own_doc, own = cls.__doc__, _sections(cls.__doc__)
        if not cls.__doc__ or "Examples" in own or cls.__init__ is object.__init__:
            return
        docstrings = [
            vars(base).get("_own_doc", base.__doc__)
            for base in cls.__mro__
            if base.__module__.startswith("protolearn") or base is cls
        ]
        texts = {
            name: text
            for names, text in _entries([*docstrings, _SHARED], "Parameters").items()
            for name in names.split(", ")
        }
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        sections = {
            "Parameters": "\n".join(
                f"{_described(p)}\n{texts.get(p.name, '')}" for p in parameters
            ),
            "Attributes": "\n".join(map("\n".join, _entries(docstrings, "Attributes").items())),
            "Examples": textwrap.dedent(cls._example).strip().format(name=cls.__name__),
        }
        parts = [f"{name}\n{'-' * len(name)}\n{text}" for name, text in sections.items() if text]
        cls.__doc__ = "\n\n".join([own[""].strip(), *parts])
