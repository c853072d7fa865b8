"""How a class says what a model file holds of it."""

import dataclasses
import inspect
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from importlib import import_module
from typing import TypeAlias


class Axis(Enum):
    """Within one model, all arrays agree on the length of each axis."""

    EXPANDED = "expanded columns"
    COLUMNS = "user's columns"
    COORDINATES = "coordinates"
    PROTOTYPES = "prototypes"
    OUTPUTS = "classes or outputs"
    ROWS = "training rows"
    RANK = "rows of a relevance matrix"
    ANCHORS = "anchors or landmarks"
    SCALES = "scales"
    FACTORS = "factors"
    LEVELS = "levels of all factors"
    PARTS = "parts of a distance"
    DONORS = "donors"
    ANY = "any length"


Shape: TypeAlias = tuple[Axis | int, ...]


@dataclass(frozen=True)
class Field:
    """A fitted attribute. The file names it without the underscores around it."""

    attribute: str
    shape: Shape = ()
    is_optional: bool = False
    stands_apart: bool = False  # a model within the model, with axes of its own

    @property
    def name(self) -> str:
        return self.attribute.strip("_")


def required(attribute: str, *shape: Axis | int) -> Field:
    return Field(attribute, shape)


def optional(attribute: str, *shape: Axis | int) -> Field:
    return Field(attribute, shape, is_optional=True)


@dataclass(frozen=True)
class StoredClass:
    """A class of the module `home`. Files name it without that, so that it can move.

    An estimator has its parameters and the `declared` fields. A record, such as a dataclass, has
    all its own fields, and declares only those that have a shape.
    """

    name: str
    home: str
    declared: tuple[Field, ...] = ()

    @cached_property
    def python_class(self) -> type:
        return getattr(import_module(f"protolearn.{self.home}"), self.name)

    @cached_property
    def is_record(self) -> bool:
        return dataclasses.is_dataclass(self.python_class) or issubclass(self.python_class, tuple)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return () if self.is_record else tuple(inspect.signature(self.python_class).parameters)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """A record's field is optional if it has a default."""
        if not self.is_record:
            return self.declared
        declared = {field.attribute: field for field in self.declared}
        fields = []
        for name, parameter in inspect.signature(self.python_class).parameters.items():
            field = declared.get(name, Field(name))
            fields.append(replace(field, is_optional=parameter.default is not parameter.empty))
        return tuple(fields)
