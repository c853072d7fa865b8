"""Files of format 2, as format 3. Nothing else in the package knows of format 2."""

from .codec import Stored

_RENAMED_CLASSES = {
    "Grid": "Binning",
    "Ties": "Imputer",
    "Spread": "ErrorModel",
    "Usual": "Distribution",
}
_RENAMED_FIELDS = {"ties": "imputer"}
_DROPPED_FIELD = {"Binning": "fences", "Landmarks": "mean_terms"}  # by its class
# One class `Feature` stood for all kinds of column, and each now has its own.
_FEATURES = {
    "number": "Number",
    "category": "Category",
    "unused": "Unused",
    "sequence": "Sequences",
}


def _as_its_kind(feature: Stored) -> None:
    fields = feature["fields"]
    feature["class"] = _FEATURES[fields.pop("kind", "number")]
    if feature["class"] != "Category":
        fields.pop("categories", None)


def _hand_out_distributions(schema: Stored) -> None:
    """The schema held what its columns' values were like; now each column does."""
    fields = schema["fields"]
    distributions = fields.pop("usual", {}).get("tuple", ())
    for feature, seen in zip(fields["features"]["tuple"], distributions):
        feature["fields"]["seen"] = seen


def from_format_2(value: object) -> object:
    """A value of a manifest of format 2, as format 3 has it."""
    if isinstance(value, list):
        return [from_format_2(item) for item in value]
    if not isinstance(value, dict):
        return value
    stored: Stored = {key: from_format_2(item) for key, item in value.items()}
    if "fields" not in value:
        return stored
    old_name: str = value["class"]
    name = _RENAMED_CLASSES.get(old_name, old_name)
    stored["class"] = name
    stored["fields"] = {
        _RENAMED_FIELDS.get(key, key): item
        for key, item in stored["fields"].items()
        if key != _DROPPED_FIELD.get(name)
    }
    if name == "Feature":
        _as_its_kind(stored)
    elif name == "AutoLVQRegressor":
        stored["parameters"]["counts"] = None
    elif name == "Schema":
        _hand_out_distributions(stored)
    return stored
