"""Which parts of a report go with which kind of target."""

from ...targets.target import Target
from .class_parts import ClassParts
from .count_parts import CountParts
from .event_parts import EventParts
from .number_parts import NumberParts
from .quantile_parts import QuantileParts
from .target_parts import TargetParts

_PARTS: dict[str, type[TargetParts]] = {
    "classes": ClassParts,
    "number": NumberParts,
    "count": CountParts,
    "quantile": QuantileParts,
    "event": EventParts,
}


def parts_of(target: Target) -> TargetParts:
    return _PARTS[target.task](target)
