"""Files of format 2, as format 3. Nothing else in the package knows of format 2."""

from .codec import Stored

_RENAMED = {"Grid": "Binning", "Ties": "Imputer", "Spread": "ErrorModel"}


def from_format_2(value: object) -> object:
    """A value of a manifest of format 2, as format 3 has it."""
    if isinstance(value, list):
        return [from_format_2(item) for item in value]
    if not isinstance(value, dict):
        return value
    found: Stored = {key: from_format_2(item) for key, item in value.items()}
    if "fields" in value:
        found["class"] = _RENAMED.get(value["class"], value["class"])
        found["fields"] = {{"ties": "imputer"}.get(k, k): v for k, v in found["fields"].items()}
    return found
