"""Files of format 4, as format 5. Nothing else in the package knows of format 4."""

from typing import cast

import numpy as np

from ..engine import Array
from ..fitting.calibration import Adjustment
from ..fitting.decisions import HeldOut
from .codec import Reader, Stored, Writer

_ONLINE = "LVQ1", "LVQ21", "LVQ3", "LFM", "LVQPlus"
_OF_THE_GLVQ_FAMILY = "GLVQ", "GRLVQ", "GMLVQ", "LocalGMLVQ", "SupervisedNeuralGas"
_OTHERS = "LMNN", "ClusterClassifier", "MixtureClassifier", "DiscriminantPrototypes", "RBFNetwork"
# The parameters that estimators have gained, at the values under which they fit as they did.
_GAINED: dict[str, dict[str, object]] = {
    **{name: {"scale": True} for name in (*_ONLINE, *_OTHERS)},
    **{name: {"scale": True, "tether": None} for name in _OF_THE_GLVQ_FAMILY},
    "RSLVQ": {"scale": True, "tether": 0.0},
    **{name: {"n_regions": None} for name in ("SOM", "GTM")},
}


class _Fields:
    """The fields of one stored object, as Python values."""

    def __init__(self, stored: Stored, arrays: dict[str, Array]) -> None:
        self._stored = stored["fields"]
        self._reader = Reader(arrays)
        self._writer = Writer(arrays)

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def __getitem__(self, name: str) -> Array:
        return self._reader.decode(self._stored[name])

    def __setitem__(self, name: str, value: object) -> None:
        self._stored[name] = self._writer.encode(value)

    def pop(self, name: str) -> Array | None:
        return self._reader.decode(self._stored.pop(name))


def _sort_classes(fields: _Fields) -> None:
    """Ordered classes stood in their order, which is still how a model numbers them."""
    classes = fields["classes"]
    sorting = np.argsort(classes)
    if (np.diff(sorting) > 0).all():
        return
    fields["classes"] = classes[sorting]
    fields["order"] = classes
    if "class_shares" in fields:
        fields["class_shares"] = fields["class_shares"][sorting]


def _note_sensitivity(fields: _Fields) -> None:
    """A threshold for a sensitivity was one of the held-out probabilities, whose rank tells it."""
    positive = fields["classes"].tolist().index(fields["positive"])
    held = cast("HeldOut", fields["held_out"]).probabilities[positive]
    thresholds = np.r_[0, held]
    if fields["threshold"] in thresholds and len(held):
        rank = (thresholds >= fields["threshold"]).sum()
        fields["sensitivity"] = (rank - 0.5) / (len(held) + 1)


def _adjust_by_gains(fields: _Fields) -> None:
    """A factor for each class is now a shift of its log odds."""
    gains = fields.pop("class_gains")
    if gains is not None:
        fields["adjustment"] = Adjustment(1.0, np.log(gains))


def _hand_over_regions(stored: Stored) -> None:
    """A map's regions lay beside it, in the model of its table."""
    regions = stored["fields"].pop("unit_regions", None)
    if regions:
        stored["fields"]["estimator"]["fields"]["regions"] = regions


def _hand_over_order(table_model: Stored, arrays: dict[str, Array]) -> None:
    """Only the model of the table knew that the classes were ordered."""
    is_ordered = table_model["fields"].pop("is_ordered", False)
    if is_ordered:
        estimator = _Fields(table_model["fields"]["estimator"], arrays)
        if "order" not in estimator:  # the order is the sorted one
            estimator["order"] = estimator["classes"]


def from_format_4(value: object, arrays: dict[str, Array]) -> object:
    """A value of a manifest of format 4, as format 5 has it. New arrays are added to `arrays`."""
    if isinstance(value, list):
        return [from_format_4(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    stored: Stored = {key: from_format_4(item, arrays) for key, item in value.items()}
    if "fields" not in value:
        return stored
    stored["parameters"] = _GAINED.get(stored["class"], {}) | stored["parameters"]
    fields = _Fields(stored, arrays)
    if "classes" in fields:
        _sort_classes(fields)
    if "class_gains" in fields:
        _adjust_by_gains(fields)
    if stored["class"] == "AutoLVQ" and "threshold" in fields:
        _note_sensitivity(fields)
    _hand_over_regions(stored)
    if stored["class"] == "TableModel":
        _hand_over_order(stored, arrays)
    return stored
