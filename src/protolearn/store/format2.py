"""Files of format 2, as format 3. Nothing else in the package knows of format 2."""

from .codec import Stored

_RENAMED = {"Grid": "Binning", "Ties": "Imputer", "Spread": "ErrorModel", "Usual": "Distribution"}


_DROPPED = {"Binning": "fences", "Landmarks": "mean_terms"}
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


def from_format_2(value: object) -> object:
    """A value of a manifest of format 2, as format 3 has it."""
    if isinstance(value, list):
        return [from_format_2(item) for item in value]
    if not isinstance(value, dict):
        return value
    found: Stored = {key: from_format_2(item) for key, item in value.items()}
    if "fields" not in value:
        return found
    name = found["class"] = _RENAMED.get(value["class"], value["class"])
    fields = found["fields"] = {
        {"ties": "imputer"}.get(key, key): item
        for key, item in found["fields"].items()
        if key != _DROPPED.get(str(name))
    }
    if name == "Feature":
        _as_its_kind(found)
    elif name == "AutoLVQRegressor":
        found["parameters"]["counts"] = None
    elif name == "Schema":
        for feature, seen in zip(
            fields["features"]["tuple"], fields.pop("usual", {}).get("tuple", ())
        ):
            feature["fields"]["seen"] = seen
    return found
