"""What a file of format 1 must hold. It has no checksum, so fields and shapes are checked.

Each class lists its fields. After a colon, letters name an array's axes, which must agree
throughout one model: d columns, e coordinates of the prototypes, k prototypes, c classes, n rows.
"_" is any length.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from ...engine import Array

_LINEAR = "mean_:d forward_:de backward_:ed"
_TREE = "n_features_in_ linkage_:_4 leaves_:n labels_:n n_clusters_ prototypes_"
_PROTOTYPES = "n_features_in_ classes_:c codebook_ reach_"
_NEAREST = f"{_PROTOTYPES} history_ n_iter_ calibration_"
_QUANTIZER = "n_features_in_ codebook_ counts_:k"
_NEIGHBOURS = f"{_PROTOTYPES} indices_:k row_weights_:k"
_KERNEL = (
    "scaler_ classes_:c anchors_ calibration_ normalize_ _labels:k offsets_:k prototype_rows_:k "
    "coefficients_:ka"
)
_FIELDS = {
    "Codebook": "space W:ke labels:k",
    "Space": "scaler distance",
    "Scaler": "mean:d shift:d gain:d variance:d gaps",
    "Calibration": "exponent decay typical reach",
    "Partial": "mean:d",
    "Relevance": "weights_:d anchor_:d",
    "Discriminant Functional Mahalanobis": _LINEAR,
    "MatrixRelevance": "mean_:d forward_:de backward_:ed weights_:re anchor_:re",
    "LocalRelevance": f"{_LINEAR} weights_:_re anchor_:re owners_:k",
    "Correlation": "level_ length_",
    "Gamma KullbackLeibler": "total_",
    "Combined": "parts_ mean_:d weights_:p anchor_:p",
    "Part": "columns:d space start stop typical",
    "Lattice": "rows columns hexagonal toroidal",
    "Anchors": "kernel rows index:a diagonal:a",
    "Machine": "cosine transform weights:ac bias:c",
    "OutputLayer": "variance weights",
    "Subpolynomial": "exponent mean:a size",
    "StudentT": "origin_:d unit_:d floor_:d",
    "Gaussian": "origin_:d unit_:d floor_:d",
    "Agglomerative Divisive": _TREE,
    "AutoLVQ": f"{_NEAREST} trials_ chosen_",
    "GLVQ GRLVQ GMLVQ LocalGMLVQ RSLVQ SupervisedNeuralGas": _NEAREST,
    "LVQ1 LVQ21 LVQ3 LFM LVQPlus": f"{_NEAREST} _centre:e _own_rates:k",
    "ClusterClassifier DiscriminantPrototypes": _NEAREST,
    "KNeighborsClassifier LMNN": _NEIGHBOURS,
    "KMeans NeuralGas VectorQuantizer": _QUANTIZER,
    "FuzzyCMeans": f"{_QUANTIZER} fuzzifier_",
    "SOM": f"{_QUANTIZER} lattice_",
    "GTM": f"{_QUANTIZER} lattice_ latent_:k2 _centres:_2 _weights:_e _width precision_",
    "Mixture": "n_features_in_ family_ weights_:k parameters_",
    "MixtureClassifier": f"{_PROTOTYPES} mixtures_ priors_:c",
    "RBFNetwork": f"{_PROTOTYPES} output_ gain_",
    "RBFNetworkRegressor": "n_features_in_ codebook_ level_ output_",
    "KernelGLVQ RelationalGLVQ MedianGLVQ": _KERNEL,
    "SubpolynomialSVC": "scaler_ classes_:c chosen_ gain_ anchors_ machine_",
    "EmpiricalKernelMap": "scaler_ anchors_ map_",
    "MergeSOM MergeNeuralGas": "scaler_ arity_ weights_:k_",
    "TableModel": "schema estimator missing unit_labels unit_regions",
    "Schema": "features left_out identifier source sparse_width",
    "Feature": "name kind categories",
}
_OF_CLASS = {name: own.split() for names, own in _FIELDS.items() for name in names.split()}
_OWN_AXES = ("Part", "Mixture")  # these are models within a model
_IN_PLACE = ("Euclidean", "Partial", "Manhattan", "Minkowski", "Relevance", "Cosine", "Correlation")
Stored = dict  # a value of the manifest


def _objects(value: object) -> Iterator[Stored]:
    """The objects in `value`, but not those within them."""
    if isinstance(value, dict) and "state" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects(item)


class _Axes:
    """The lengths that one model's axes have been seen to have."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays, self.lengths = arrays, {"2": 2, "4": 4}

    def shape(self, value: object) -> tuple[int, ...] | None:
        if not isinstance(value, dict):
            return None
        return self.arrays[value["array"]].shape if "array" in value else value.get("shape")

    def agree(self, axes: str, shape: tuple[int, ...] | None) -> None:
        if shape is None:
            return
        for axis, length in zip(axes, shape, strict=True):
            if axis != "_" and self.lengths.setdefault(axis, length) != length:
                raise ValueError(f"an array of shape {shape} does not fit the others")

    def within(self, indices: Stored, length: int) -> None:
        if not np.isin(self.arrays[indices["array"]], range(length)).all():
            raise ValueError("an index points past the end of its array")


def _check_fields(name: str, state: Stored, axes: _Axes) -> None:
    for entry in _OF_CLASS.get(name, ()):
        field, _, letters = entry.partition(":")
        if field not in state:
            raise ValueError(f"{name} lacks {field}")
        if letters:
            axes.agree(letters, axes.shape(state[field]))


def _check_sizes(name: str, state: Stored, axes: _Axes) -> None:
    """What the letters cannot say."""
    if "n_features_in_" in state:
        axes.agree("d", (state["n_features_in_"],))
    if name == "Lattice":
        axes.agree("k", (state["rows"] * state["columns"],))
    elif name == "Anchors" and (rows := axes.shape(state["rows"])):
        axes.agree("a", rows[:1])
    elif name == "OutputLayer":
        shape = axes.shape(state["weights"]) or (0,)
        axes.agree("kc"[: len(shape)], (shape[0] - 1, *shape[1:]))
    elif name == "Mixture":
        parameters = dict(state["parameters_"]["dict"])
        for key in parameters.keys() & {"means", "chances", "covariances", "dof"}:
            shape = axes.shape(parameters[key]) or ()
            axes.agree("kdd"[: len(shape)], shape)
    elif name in ("Agglomerative", "Divisive"):
        axes.agree("n", ((axes.shape(state["linkage_"]) or (0,))[0] + 1,))
        if state["distance"] != "precomputed":
            axes.agree("n", axes.shape(state["codebook_"]["state"]["labels"]))
    elif name == "MergeNeuralGas":
        axes.agree("k", (state["n_clusters"],))
    elif name == "LocalRelevance":
        axes.within(state["owners_"], (axes.shape(state["weights_"]) or (0,))[0])


def _check_object(stored: Stored, axes: _Axes) -> None:
    name, state = stored.get("class", ""), stored["state"]
    axes = _Axes(axes.arrays) if name in _OWN_AXES else axes
    _check_fields(name, state, axes)
    _check_sizes(name, state, axes)
    for field, value in state.items():
        is_fitted = field.endswith("_") or field in (
            "space",
            "scaler",
            "estimator",
            "schema",
            "features",
        )
        if is_fitted or (name, field) in (("Space", "distance"), ("Machine", "transform")):
            for part in _objects(value):
                _check_object(part, axes)
    if name == "Space" and state["distance"].get("class") in _IN_PLACE:
        axes.agree("e", (axes.lengths["d"],))
    if "classes_" in state and "codebook_" in state and not name.startswith("RBF"):
        axes.within(state["codebook_"]["state"]["labels"], axes.lengths["c"])
    if "_labels" in state:
        axes.within(state["_labels"], axes.lengths["c"])


def check(stored: Stored, arrays: Mapping[str, Array]) -> None:
    """Raise a `ValueError` if a field is missing, or an array does not fit the others."""
    _check_object(stored, _Axes(arrays))
