"""Files of format 1, as format 2. Nothing else in the package knows of format 1.

It stored each object's attributes as they were named in Python.
"""

from ..codec import arranged
from ..kinds import KINDS

_RENAMED = {"AutoLVQ": "MatrixAutoLVQ", "Trial": "MatrixTrial"}
_NEW_PARAMETERS: dict[str, dict[str, object]] = {
    "MatrixAutoLVQ": {"max_landmarks": 1000}
    | dict.fromkeys(["max_columns", "monotone", "positive", "time_limit"]),
    **{name: {"class_weight": None} for name in ("LVQ1", "LVQ21", "LVQ3", "LFM", "LVQPlus")},
}


def migrated(value: object) -> object:
    """A value of a manifest of format 1, as format 2 has it."""
    if isinstance(value, list):
        return [migrated(item) for item in value]
    if not isinstance(value, dict):
        return value
    if set(value) != {"class", "state"}:
        return {key: migrated(item) for key, item in value.items()}
    name = _RENAMED.get(value["class"]) or str(value["class"])
    state = {attribute: migrated(item) for attribute, item in value["state"].items()}
    return arranged(KINDS[name], _NEW_PARAMETERS.get(name, {}) | state)
