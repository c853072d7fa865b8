"""Files of format 1, as format 2. Nothing else in the package knows of format 1.

It stored each object's attributes as they were named in Python.
"""

from .catalogue import KINDS
from .codec import Stored, arranged

_ONLINE = ("LVQ1", "LVQ21", "LVQ3", "LFM", "LVQPlus")
_SOFTPLUS = {"class": "Activation", "state": {"kind": 2, "steepness": 8.0}}
# The parameters of the models among which `AutoLVQ` searched.
_DEFAULTS = {
    "prototypes_per_class": 1,
    "rank": None,
    "shrinkage": 0.3,
    "cost": "softplus",
    "steepness": 8.0,
    "rank_penalty": 0.0,
    "sparsity": 0.0,
    "solver": "lbfgs",
    "learning_rate": 0.03,
    "batch_size": 64,
    "max_iter": 60,
    "tol": 1e-6,
    "init": "means",
    "class_weight": None,
    "random_state": 0,
    "n_jobs": None,
}
_OWN_DEFAULTS: dict[str, Stored] = {
    "GMLVQ": {"regularization": 10.0},
    "LocalGMLVQ": {"regularization": 1.0, "per": "class"},
}
# The attributes of `MixtureClassifier` that are no longer public.
_PRIVATE = {"mixtures_": "_mixtures", "priors_": "_priors"}
_UNKNOWN = {"float": "nan"}


def _as_trial(old: Stored) -> Stored:
    """Models were compared by their accuracy alone."""
    kept = {key: old[key] for key in ("prototypes_per_class", "n_prototypes", "accuracy", "error")}
    unknown = {"n_landmarks": 0, "loss": _UNKNOWN, "loss_error": _UNKNOWN}
    return {"scales": f"{old['matrices']} matrix", **kept, **unknown}


def _as_gmlvq(old: Stored) -> tuple[str, Stored]:
    """`AutoLVQ` was a search among `GMLVQ` and `LocalGMLVQ` models, and held the winner."""
    chosen = old["chosen_"]["state"]
    kind = "GMLVQ" if chosen["matrices"] == "global" else "LocalGMLVQ"
    defaults = _DEFAULTS | _OWN_DEFAULTS[kind]
    known = defaults | old | chosen
    settings = {name: known[name] for name in defaults}
    fitted = {name: value for name, value in old.items() if name.endswith("_")}
    rule = {"class": "Margin", "state": {"phi": _SOFTPLUS, "reach": 0.0}}
    return kind, settings | fitted | {"_rule": rule, "n_samples_seen_": 0, "_early": None}


def from_format_1(value: object) -> object:
    """A value of a manifest of format 1, as format 2 has it."""
    if isinstance(value, list):
        return [from_format_1(item) for item in value]
    if not isinstance(value, dict):
        return value
    if set(value) != {"class", "state"}:
        return {key: from_format_1(item) for key, item in value.items()}
    name = value["class"]
    state = value["state"]
    if name == "AutoLVQ":
        name, state = _as_gmlvq(state)
    elif name == "Trial":
        state = _as_trial(state)
    elif name in _ONLINE:
        state = {"class_weight": None} | state
    elif name == "MixtureClassifier":
        state = {_PRIVATE.get(attribute, attribute): item for attribute, item in state.items()}
    state = {attribute: from_format_1(item) for attribute, item in state.items()}
    if name == "Feature":
        return {"class": name, "parameters": {}, "fields": state}
    return arranged(KINDS[name], state)
