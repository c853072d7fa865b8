"""A stored `TableModel` whose target lay in loose fields, with that as one `Target`.

Files of formats 1 to 4 have those fields, and so do some of format 5. So this step goes by the
fields, and not by the file's format. Nothing else knows of them.
"""

from ..engine import Array
from ..targets.as_learned import target_of
from ..targets.target import Target
from .catalogue import KINDS
from .codec import Reader, Stored, Writer
from .integrity import check_whole

_BESIDE_THE_COLUMN = "span", "weight", "competing", "at"


def _is_whole_target(stored: Stored | None) -> bool:
    return stored is not None and issubclass(KINDS[stored["class"]].python_class, Target)


def with_whole_target(stored: Stored, arrays: dict[str, Array]) -> Stored:
    """A `TableModel` of a manifest, as it is stored now. New arrays are added to `arrays`."""
    if _is_whole_target(stored["fields"].get("target")):
        return stored
    check_whole(stored, arrays)  # before the estimator is asked what it predicts
    fields = dict(stored["fields"])
    decode = Reader(arrays).decode
    loose = {name: decode(fields.pop(name)) for name in _BESIDE_THE_COLUMN if name in fields}
    target = target_of(decode(fields["estimator"]), decode(fields.get("target")), **loose)
    fields["target"] = Writer(arrays).encode(target)
    return stored | {"fields": fields}
