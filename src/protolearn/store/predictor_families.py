"""A stored `Predictor`, as the class of its family. Nothing else knows of that stored class.

It stood for all families, with null for the fields of the others. Files of formats 2 to 4 have it,
and so do some of format 5. So this step goes by the class, and not by the file's format.
"""

from collections.abc import Mapping
from typing import Any

from ..engine import Array
from .codec import Stored


def _family_of(fields: Stored, arrays: Mapping[str, Array]) -> str:
    if "nearest" in fields:
        return "NearestPredictor"
    if "values" in fields:
        return "ValuePredictor"
    if "matrices" in fields:
        omegas = arrays[fields["matrices"]["fields"]["omegas"]["array"]]
        return "LocalMatrixPredictor" if omegas.shape[1] > 1 else "MatrixPredictor"
    return "ClassPredictor"


def with_families(value: object, arrays: Mapping[str, Array]) -> Any:
    """A value of a manifest, with each `Predictor` in it as its family."""
    if isinstance(value, list):
        return [with_families(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("class") != "Predictor":
        return {key: with_families(item, arrays) for key, item in value.items()}
    fields = {name: field for name, field in value["fields"].items() if field is not None}
    return value | {"class": _family_of(fields, arrays), "fields": fields}
