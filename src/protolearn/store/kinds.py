"""What a model file holds of each kind of object, beside its constructor's parameters.

A field is written `attribute:axes?`. In the file it has the attribute's name without underscores at
its ends; `name=attribute` says otherwise, so that an attribute can be renamed. The letters name an
array's axes, whose lengths must agree throughout one model, and "?" marks a field that only some
models have. `docs/model-files.md` says what the fields mean.
"""

import inspect
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

AXES = {
    "d": "columns, with one for each level of a category",
    "u": "the user's columns",
    "e": "coordinates in which prototypes live",
    "k": "prototypes, units or components",
    "c": "classes, or outputs",
    "n": "training rows",
    "r": "rows of a relevance matrix",
    "a": "anchors or landmarks",
    "s": "scales",
    "f": "factors",
    "l": "levels of all factors",
    "p": "parts of a distance",
    "_": "any length",
}


class Field(NamedTuple):
    name: str
    attribute: str
    axes: str
    is_optional: bool

    @classmethod
    def of(cls, text: str) -> "Field":
        named, _, axes = text.rstrip("?").partition(":")
        name, _, attribute = named.rpartition("=")
        return cls(name or attribute.strip("_"), attribute, axes, text.endswith("?"))


@dataclass(frozen=True)
class Kind:
    """A class of the module `home`. Files name it without that, so that it can move."""

    name: str
    home: str
    fields: tuple[Field, ...]

    @cached_property
    def python_class(self) -> type:
        return getattr(import_module(f"protolearn.{self.home}"), self.name)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        kind = self.python_class
        is_record = is_dataclass(kind) or issubclass(kind, tuple)
        return () if is_record else tuple(inspect.signature(kind).parameters)


_INPUT = "n_features_in_? feature_names_in_? columns_? _sklearn_output_config?"
_TABULAR = _INPUT.replace("n_features_in_?", "n_features_in_")
_DECIDING = "classes_:c class_shares_:c? held_out_? positive_? threshold_?"
_PROTOTYPES = f"{_TABULAR} {_DECIDING} codebook_ reach_"
_NEAREST = f"{_PROTOTYPES} history_ n_iter_ calibration_"
_STREAM = f"{_NEAREST} n_samples_seen_? _early? _recent? _state? _learned_from?"
_NEIGHBOURS = f"{_PROTOTYPES} indices_:k row_weights_:k shared_votes_:kc?"
_QUANTIZER = f"{_TABULAR} codebook_ counts_:k history_? n_iter_? labels_? inertia_? row_means_:kd?"
_MAP = f"{_QUANTIZER} lattice_ unit_labels_:k? unit_values_:k?"
_LINEAR = "mean_:d forward_:de backward_:ed"
_GAUSSIAN = "origin_:d unit_:d floor_:d grains_:d?"
_SCALER = "mean:d shift:d gain:d variance:d gaps"
_MERGE = "scaler_ arity_ weights_:k_ n_iter_"
_SHAPED = (
    f"{_TABULAR} library_ grid_ predictor_ cases_ relevances_:u is_whole_:u reach_ "
    "prototype_shares_:k history_ n_iter_ trials_ chosen_"
)

# By module: the names of classes, and their fields.
_TABLE = {
    "shaped.classifier": {"AutoLVQ": f"{_SHAPED} {_DECIDING}"},
    "shaped.regressor": {"AutoLVQRegressor": f"{_SHAPED} prototype_values_:k link_ spread_"},
    "shaped.estimator": {
        "Trial": "scales prototypes_per_class n_prototypes n_landmarks "
        "loss loss_error accuracy error"
    },
    "shaped.grid": {"Grid": "numbers:s knots:s_ span:s2 fences:s2 factors:f sizes:f is_category:f"},
    "shaped.terms": {
        "Scales": "grid values:s_ frequencies:l ties",
        "Terms": "constant:k linear:sk square:sk table:lk",
    },
    "shaped.filling": {"Ties": "centre:s axes:s_"},
    "shaped.predictor": {"Predictor": "scales nearness labels:k values landmarks gain offset"},
    "shaped.landmarks": {
        "Landmarks": "used:p gains:p middles:p ceilings:p points:pa mean_terms:pa values:ac"
    },
    "shaped.prototypes": {
        "Prototypes": "positions:sk weights:sk level_shares:lk factor_weights:f bias:k in_units:kd"
    },
    "shaped.targets": {"Link": "is_log shift centre spread low high factor"},
    "shaped.intervals": {"Spread": "predictor mean deviation ratios"},
    "classify.glvq": {"GLVQ GRLVQ GMLVQ LocalGMLVQ RSLVQ SupervisedNeuralGas": f"{_STREAM} _rule"},
    "classify.online": {
        "LVQ1 LVQ21 LVQ3 LFM LVQPlus": f"{_STREAM} _centre:e _radius _own_rates:k class_gains_:c?"
    },
    "classify.per_class": {
        "ClusterClassifier": _NEAREST,
        "MixtureClassifier": f"{_PROTOTYPES} mixtures_ priors_:c",
    },
    "classify.discriminant": {"DiscriminantPrototypes": _NEAREST, "Discriminant": _LINEAR},
    "classify.neighbours": {"KNeighborsClassifier": _NEIGHBOURS},
    "classify.lmnn": {"LMNN": f"{_NEIGHBOURS} history_ n_iter_"},
    "classify.rbf": {
        "RBFNetwork": f"{_PROTOTYPES} output_ gain_",
        "RBFNetworkRegressor": f"{_TABULAR} codebook_ level_ output_",
        "OutputLayer": "variance weights",
    },
    "classify.calibration": {"Calibration": "exponent decay typical reach"},
    "classify.decisions": {"HeldOut": "probabilities"},
    "classify.rules": {"Margin": "phi reach", "Likelihood": "variance"},
    "classify.solvers": {"Adam": "mean square size steps"},
    "cluster.kmeans": {"KMeans": _QUANTIZER},
    "cluster.gas": {"NeuralGas VectorQuantizer": _QUANTIZER},
    "cluster.fuzzy": {"FuzzyCMeans": f"{_QUANTIZER} fuzzifier_"},
    "cluster.hierarchy": {
        "Agglomerative Divisive": f"{_TABULAR} linkage_:_4 leaves_:n labels_:n n_clusters_ "
        "prototypes_ codebook_? row_means_?"
    },
    "cluster.mixture": {
        "Mixture": f"{_TABULAR} family_ weights_:k parameters_ history_ n_iter_ converged_ labels_?"
    },
    "cluster.gaussian": {"Gaussian": _GAUSSIAN},
    "cluster.student": {"StudentT": _GAUSSIAN},
    "cluster.families": {"Bernoulli Multinomial Poisson": "overall_:d"},
    "maps": {
        "SOM": f"{_MAP} _edge_lengths?",
        "GTM": f"{_MAP} latent_:k2 _centres:_2 _width _weights:_e precision_",
        "MergeSOM": f"{_MERGE} lattice_",
        "MergeNeuralGas": _MERGE,
        "Lattice": "rows columns hexagonal toroidal",
    },
    "kernels": {
        "KernelGLVQ RelationalGLVQ MedianGLVQ": f"{_INPUT} {_DECIDING} scaler_ normalize_ anchors_ "
        "calibration_ _labels:k offsets_:k prototype_rows_:k coefficients_:ka history_ n_iter_",
        "SubpolynomialSVC": f"{_INPUT} {_DECIDING} scaler_ anchors_ machine_ gain_ dominance_ "
        "candidates_ chosen_",
        "EmpiricalKernelMap": f"{_INPUT} scaler_ anchors_ map_ _n_features_out",
        "EditDistance Linear Polynomial Precomputed Spectrum": "",
        "RBF": "gamma_",
        "Subsequence": "log_unit_",
    },
    "kernels.empirical": {"Subpolynomial": "exponent mean:a size"},
    "kernels.svm": {"Candidate": "form C error", "Machine": "cosine transform weights:ac bias:c"},
    "kernels.inputs": {"Anchors": "kernel rows index:a diagonal:a"},
    "fitting.codebook": {"Codebook": "space W:ke labels:k"},
    "distances": {
        "Euclidean Minkowski": "",
        "Manhattan": "p?",
        "Cosine Correlation": "level_ length_",
        "Gamma KullbackLeibler": "total_",
        "CauchySchwarz": "gamma? total_",
        "Functional Mahalanobis Projected Weighted": _LINEAR,
        "Relevance": "weights_:d anchor_:d",
        "MatrixRelevance": f"{_LINEAR} weights_:re anchor_:re",
        "LocalRelevance": f"{_LINEAR} weights_:_re anchor_:re owners_:k",
        "Combined": "parts_ mean_:d weights_:p anchor_:p",
    },
    "distances.combined": {"Part": "columns:d space start stop typical"},
    "distances.irregular": {"Partial Relational Sparse": ""},
    "distances.scaler": {"Scaler": _SCALER},
    "distances.evening": {"EvenScaler": f"{_SCALER} logged:s offsets:s is_flag:d"},
    "distances.space": {"Space": "scaler distance"},
    "engine.loops.margins": {"Activation": "kind steepness"},
    "engine.chunks.rows": {"Rows": "X y weight n_jobs groups?"},
    "frames": {"Columns": "features", "Feature": "name kind categories"},
    "tables": {
        "TableModel": "schema estimator missing unit_labels unit_regions target? is_ordered? "
        "group? coverage?",
        "Schema": "features left_out identifier source sparse_width usual? spare? is_dna?",
    },
    "tables.usual": {"Usual": "gaps low high sizes unit words_are_gaps cuts shares"},
    "store.format1.auto": {
        "MatrixAutoLVQ": f"{_NEAREST} trials_ chosen_",
        "MatrixTrial": "matrices prototypes_per_class shrinkage regularization rank n_prototypes "
        "accuracy error",
    },
}
KINDS = {
    name: Kind(name, home, tuple(map(Field.of, fields.split())))
    for home, classes in _TABLE.items()
    for names, fields in classes.items()
    for name in names.split()
}
