"""Files of format 3, as format 4. Nothing else in the package knows of format 3."""

from .codec import Stored

# The parameters that estimators have gained, at the values under which they fit as they did.
_DEFAULT = {"form": "auto", "anonymous": False}
_RELEVANCES: dict[str, object] = {"relevances": None, "learn_relevances": True}
_GAINED: dict[str, dict[str, object]] = {
    "AutoLVQ": _DEFAULT,
    "AutoLVQRegressor": _DEFAULT | {"quantile": None},
    "Forecaster": {"every": None, "holidays": None},
    "GRLVQ": _RELEVANCES,
    "GMLVQ": _RELEVANCES,
    "AutoLVQSurvival": _DEFAULT | {"positive": None},
}
# The same for fields, at the values under which a model answers as it did.
_GAINED_FIELDS: dict[str, dict[str, object]] = {
    "Method": {"adapts": False, "fadings": {"tuple": [0.88, 0.55]}},
    "Text": {"with_slashes": False},
}
_RENAMED = {"Method": {"trust": "credibility"}}  # fields, by their class


def from_format_3(value: object) -> object:
    """A value of a manifest of format 3, as format 4 has it."""
    if isinstance(value, list):
        return [from_format_3(item) for item in value]
    if not isinstance(value, dict):
        return value
    stored: Stored = {key: from_format_3(item) for key, item in value.items()}
    if "fields" in value:
        stored["parameters"] = _GAINED.get(value["class"], {}) | stored["parameters"]
        renamed = _RENAMED.get(value["class"], {})
        fields = {renamed.get(name, name): field for name, field in stored["fields"].items()}
        stored["fields"] = _GAINED_FIELDS.get(value["class"], {}) | fields
    return stored
