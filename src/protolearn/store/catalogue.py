"""Every class that a model file may hold, with its fields.

Each `_store` gives a module, its classes, and their fitted attributes with the axes of those that
are arrays. A record, such as a dataclass, lists only the fields that have a shape.
"""

from ..columns.kinds import registry
from .fields import Axis, Field, Shape, StoredClass, optional, required

KINDS: dict[str, StoredClass] = {}


def _store(home: str, names: str | tuple[str, ...], *fields: Field) -> None:
    if isinstance(names, str):
        names = (names,)
    for name in names:
        KINDS[name] = StoredClass(name, home, fields)


def _shaped(shape: Shape, *attributes: str) -> tuple[Field, ...]:
    """Required arrays of one shape."""
    return tuple(Field(attribute, shape) for attribute in attributes)


def _plain(*attributes: str) -> tuple[Field, ...]:
    """Required fields whose shape is not checked."""
    return _shaped((), *attributes)


def _optional(*attributes: str) -> tuple[Field, ...]:
    return tuple(optional(attribute) for attribute in attributes)


# What many estimators have.
_NAMES = optional("feature_names_in_"), optional("columns_"), optional("_sklearn_output_config")
_INPUT = optional("n_features_in_"), *_NAMES
_TABULAR = required("n_features_in_"), *_NAMES
_HISTORY = _plain("history_", "n_iter_")
_DECIDING = (
    required("classes_", Axis.OUTPUTS),
    optional("order_", Axis.OUTPUTS),
    optional("class_shares_", Axis.OUTPUTS),
    *_optional("held_out_", "positive_", "prevalence_", "census_"),
    *_optional("threshold_", "sensitivity_", "costs_"),
)

# The default models.
_DEFAULT = (
    *_TABULAR,
    *_HISTORY,
    *_plain("library_", "predictor_", "cases_", "reach_", "trials_", "chosen_"),
    *_shaped((Axis.COLUMNS,), "relevances_", "is_whole_"),
    Field("grid_", stands_apart=True),
    *_optional("inputs_", "background_", "curves_", "pattern_", "recalibrated_on_"),
    required("_prototype_shares", Axis.PROTOTYPES),
)
_store("auto.classifier", "AutoLVQ", *_DEFAULT, *_DECIDING)
_store(
    "auto.regressor",
    "AutoLVQRegressor",
    *_DEFAULT,
    required("prototype_values_", Axis.PROTOTYPES),
    required("link_"),
    optional("census_"),
    Field("spread_", stands_apart=True),
    Field("new_spread_", is_optional=True, stands_apart=True),
)
_store(
    "auto.survival",
    "AutoLVQSurvival",
    *_DEFAULT,
    required("prototype_values_", Axis.PROTOTYPES),
    *_plain("link_", "baseline_"),
    optional("causes_"),
    optional("census_"),
    Field("competitors_", is_optional=True, stands_apart=True),
)
_store("auto.model.baseline_hazard", "Baseline", required("hazards", Axis.PROTOTYPES, Axis.ANY))
_store("auto.error_models", "RateErrors")
_store("columns.span", "Span")
_store("auto.search.job", "Trial")
_store(
    "auto.inputs.binning",
    "Binning",
    required("numbers", Axis.SCALES),
    required("knots", Axis.SCALES, Axis.ANY),
    required("span", Axis.SCALES, 2),
    *_shaped((Axis.FACTORS,), "factors", "sizes", "is_category"),
)
_store(
    "auto.model.terms",
    "Scales",
    required("values", Axis.SCALES, Axis.ANY),
    required("frequencies", Axis.LEVELS),
)
_store(
    "auto.model.terms",
    "Terms",
    required("constant", Axis.PROTOTYPES),
    *_shaped((Axis.SCALES, Axis.PROTOTYPES), "linear", "square"),
    required("table", Axis.LEVELS, Axis.PROTOTYPES),
)
_store(
    "auto.inputs.imputation",
    "Imputer",
    required("centre", Axis.SCALES),
    required("axes", Axis.SCALES, Axis.ANY),
)
_store(
    "auto.model.predictor",
    (
        "ValuePredictor",
        "ClassPredictor",
        "MatrixPredictor",
        "LocalMatrixPredictor",
        "NearestPredictor",
    ),
    required("labels", Axis.PROTOTYPES),
)
_store(
    "auto.model.landmarks",
    "Landmarks",
    *_shaped((Axis.PARTS,), "used", "gains", "middles", "ceilings"),
    required("points", Axis.PARTS, Axis.ANCHORS),
    required("values", Axis.ANCHORS, Axis.OUTPUTS),
)
_store(
    "auto.explain.case_distances",
    "Prototypes",
    required("bias", Axis.PROTOTYPES),
    required("in_units", Axis.PROTOTYPES, Axis.EXPANDED),
)
_store("auto.model.predictor", "Matrices", required("owners", Axis.PROTOTYPES))
_store("auto.model.predictor", "Nearest", required("outputs", Axis.PROTOTYPES, Axis.ANY))
_store("auto.inputs.derived", "Inputs")
_store("auto.explain.unlike_rows", "Pattern")
_store("columns.channels", "Channels")
_store("auto.model.terms", "Design")
_store("targets.links", "Link")
_store("auto.error_models", "ErrorModel")

# The classical classifiers.
_CODEBOOK = (
    *_TABULAR,
    *_DECIDING,
    *_plain("codebook_", "reach_"),
    *_optional("library_", "adjustment_", "recalibrated_on_"),
    optional("_served", Axis.PROTOTYPES),
)
_NEAREST = *_CODEBOOK, *_HISTORY, required("calibration_")
_STREAM = (
    *_NEAREST,
    *_optional("n_samples_seen_", "_early", "_recent", "_state", "_learned_from"),
)
_NEIGHBOURS = (
    *_CODEBOOK,
    *_shaped((Axis.PROTOTYPES,), "indices_", "row_weights_"),
    optional("shared_votes_", Axis.PROTOTYPES, Axis.OUTPUTS),
)
_LINEAR = (
    required("mean_", Axis.EXPANDED),
    required("forward_", Axis.EXPANDED, Axis.COORDINATES),
    required("backward_", Axis.COORDINATES, Axis.EXPANDED),
)
_GRADIENT = *_STREAM, required("_rule"), optional("_learning")
_store("lvq.glvq", ("GLVQ", "GRLVQ", "RSLVQ", "SupervisedNeuralGas"), *_GRADIENT)
_store("lvq.angle", "AngleGMLVQ", *_GRADIENT, required("_usual_size"))
_store("lvq.tethered", "Learning")
_store("lvq.focus", "Focus", *_shaped((Axis.EXPANDED,), "price", "gate_centres"))
# An AutoLVQ of format 1 opens as one of these two, with the record of its search.
_SEARCHED = optional("trials_"), optional("chosen_")
_store("lvq.glvq", ("GMLVQ", "LocalGMLVQ"), *_GRADIENT, *_SEARCHED)
_store(
    "lvq.online",
    ("LVQ1", "LVQ21", "LVQ3", "LFM", "LVQPlus"),
    *_STREAM,
    required("_centre", Axis.COORDINATES),
    required("_radius"),
    required("_own_rates", Axis.PROTOTYPES),
)
_store("lvq.rules", ("Margin", "Likelihood", "NearestLikelihood"))
_store("lvq.solvers", "Adam")
_store("classify.per_class", "ClusterClassifier", *_NEAREST)
_store(
    "classify.per_class",
    "MixtureClassifier",
    *_CODEBOOK,
    Field("_mixtures", stands_apart=True),
    required("_priors", Axis.OUTPUTS),
)
_store("classify.discriminant", "DiscriminantPrototypes", *_NEAREST)
_store("classify.discriminant", "Discriminant", *_LINEAR)
_store("classify.neighbours", "KNeighborsClassifier", *_NEIGHBOURS)
_store("classify.lmnn", "LMNN", *_NEIGHBOURS, *_HISTORY)
_store("classify.rbf", "RBFNetwork", *_CODEBOOK, *_plain("output_", "gain_"))
_store("classify.rbf", "RBFNetworkRegressor", *_TABULAR, *_plain("codebook_", "level_", "output_"))
_store("classify.rbf", "OutputLayer")
_store("fitting.census", "Census")
_store("fitting.calibration", "Calibration")
_store("fitting.calibration", "Adjustment", required("shifts", Axis.OUTPUTS))
_store("fitting.decisions", "HeldOut")
_store(
    "fitting.codebook",
    "Codebook",
    required("W", Axis.PROTOTYPES, Axis.COORDINATES),
    required("labels", Axis.PROTOTYPES),
    optional("offsets", Axis.PROTOTYPES),
)

# Clusters and maps.
_QUANTIZER = (
    *_TABULAR,
    required("codebook_"),
    required("counts_", Axis.PROTOTYPES),
    *_optional("history_", "n_iter_", "labels_", "inertia_"),
    optional("row_means_", Axis.PROTOTYPES, Axis.EXPANDED),
    optional("_usualness"),
)
_MAP = (
    *_QUANTIZER,
    required("lattice_"),
    optional("unit_labels_", Axis.PROTOTYPES),
    optional("unit_values_", Axis.PROTOTYPES),
    optional("_regions", Axis.PROTOTYPES),
    Field("_findings", is_optional=True, stands_apart=True),
)
_GAUSSIAN = (
    *_shaped((Axis.EXPANDED,), "origin_", "unit_", "floor_"),
    optional("grains_", Axis.EXPANDED),
)
_MERGE = *_plain("scaler_", "arity_", "n_iter_"), required("weights_", Axis.PROTOTYPES, Axis.ANY)
_store("cluster.auto_vq", "AutoVQ", *_QUANTIZER, required("findings_"))
_store(
    "cluster.groups.search",
    "Findings",
    *_shaped((Axis.EXPANDED,), "is_idle", "relevances", "usual_counts"),
)
_store("cluster.groups.verdict", "Verdict")
_store("cluster.kmeans", "KMeans", *_QUANTIZER)
_store("cluster.gas", ("NeuralGas", "VectorQuantizer"), *_QUANTIZER)
_store("cluster.fuzzy", "FuzzyCMeans", *_QUANTIZER, required("fuzzifier_"))
_store(
    "cluster.hierarchy",
    ("Agglomerative", "Divisive"),
    *_TABULAR,
    required("linkage_", Axis.ANY, 4),
    *_shaped((Axis.ROWS,), "leaves_", "labels_"),
    *_plain("n_clusters_", "prototypes_"),
    optional("codebook_"),
    optional("row_means_"),
    Field("_usualness", is_optional=True, stands_apart=True),  # its codebook holds the rows
)
_store(
    "cluster.mixture",
    "Mixture",
    *_TABULAR,
    *_HISTORY,
    *_plain("family_", "parameters_", "converged_"),
    required("weights_", Axis.PROTOTYPES),
    *_optional("labels_", "_usualness", "_total_weight"),
)
_store(
    "fitting.usualness", "Usualness", required("evidence", Axis.ANY), required("marks", Axis.ANY, 4)
)
_store("fitting.surroundings", "Surroundings", required("sizes", Axis.PROTOTYPES))
_store("fitting.surroundings", "Standard", *_shaped((Axis.EXPANDED,), "least", "low", "high"))
_store(
    "fitting.scatter",
    "Scatter",
    *_shaped((Axis.EXPANDED,), "units", "freedom"),
    required("axes", Axis.EXPANDED, Axis.ANY),
)
_store("cluster.gaussian", "Gaussian", *_GAUSSIAN)
_store("cluster.student", "StudentT", *_GAUSSIAN)
_store(
    "cluster.families", ("Bernoulli", "Multinomial", "Poisson"), required("overall_", Axis.EXPANDED)
)
_store("maps", "SOM", *_MAP, optional("_edge_lengths"))
_store(
    "maps",
    "GTM",
    *_MAP,
    required("latent_", Axis.PROTOTYPES, 2),
    required("_centres", Axis.ANY, 2),
    required("_weights", Axis.ANY, Axis.COORDINATES),
    *_plain("_width", "precision_"),
)
_store("maps", "MergeSOM", *_MERGE, required("lattice_"))
_store("maps", "MergeNeuralGas", *_MERGE)
_store("maps", "Lattice")

# Kernels.
_ANCHORED = *_INPUT, *_plain("scaler_", "anchors_")
_store(
    "kernels",
    ("KernelGLVQ", "RelationalGLVQ", "MedianGLVQ"),
    *_ANCHORED,
    *_DECIDING,
    *_HISTORY,
    *_plain("normalize_", "calibration_"),
    *_shaped((Axis.PROTOTYPES,), "_labels", "offsets_", "prototype_rows_"),
    required("coefficients_", Axis.PROTOTYPES, Axis.ANCHORS),
)
_store(
    "kernels",
    "SubpolynomialSVC",
    *_ANCHORED,
    *_DECIDING,
    *_plain("machine_", "gain_", "dominance_", "candidates_", "chosen_"),
)
_store("kernels", "EmpiricalKernelMap", *_ANCHORED, *_plain("map_", "_n_features_out"))
_store("kernels", ("EditDistance", "Linear", "Polynomial", "Precomputed", "Spectrum"))
_store("kernels", "RBF", required("gamma_"))
_store("kernels", "Subsequence", required("log_unit_"))
_store("kernels.empirical", "Subpolynomial", required("mean", Axis.ANCHORS))
_store("kernels.svm", "Candidate")
_store(
    "kernels.svm",
    "Machine",
    required("weights", Axis.ANCHORS, Axis.OUTPUTS),
    required("bias", Axis.OUTPUTS),
)
_store("kernels.anchors", "Anchors", *_shaped((Axis.ANCHORS,), "index", "diagonal"))

# Distances.
_ANCHOR = required("anchor_", Axis.RANK, Axis.COORDINATES)
_SCALER = _shaped((Axis.EXPANDED,), "mean", "shift", "gain", "variance")
_store("distances", ("Euclidean", "Minkowski"))
_store("distances", "Manhattan", optional("p"))
_store("distances", ("Cosine", "Correlation"), *_plain("level_", "length_"))
_store("distances", ("Gamma", "KullbackLeibler"), required("total_"))
_store("distances", "CauchySchwarz", optional("gamma"), required("total_"))
_store("distances", ("Functional", "Mahalanobis", "Projected", "Weighted"), *_LINEAR)
_store("distances.linear", ("Fixed", "Projection"), *_LINEAR)
_store("distances", "Relevance", *_shaped((Axis.EXPANDED,), "weights_", "anchor_"))
_ON_COLUMNS = _shaped((Axis.RANK, Axis.EXPANDED), "weights_", "anchor_")
_store("distances.learned", "Matrix", *_ON_COLUMNS)
_store(
    "distances.learned_angle",
    "Angle",
    *_ON_COLUMNS,
    required("mean_", Axis.EXPANDED),
    required("dilution_"),
)
_store(
    "distances.learned",
    "LocalMatrix",
    required("weights_", Axis.ANY, Axis.RANK, Axis.EXPANDED),
    required("anchor_", Axis.RANK, Axis.EXPANDED),
    required("owners_", Axis.PROTOTYPES),
)
_store("distances.dilution", "Dilution", required("typical", Axis.EXPANDED))
_store(
    "distances.donors",
    "Donors",
    required("points", Axis.DONORS, Axis.EXPANDED),
    required("log_shares", Axis.DONORS),
    optional("slopes", Axis.EXPANDED, Axis.EXPANDED),
)
_store(
    "distances",
    "MatrixRelevance",
    *_LINEAR,
    required("weights_", Axis.RANK, Axis.COORDINATES),
    _ANCHOR,
)
_store(
    "distances",
    "LocalRelevance",
    *_LINEAR,
    required("weights_", Axis.ANY, Axis.RANK, Axis.COORDINATES),
    _ANCHOR,
    required("owners_", Axis.PROTOTYPES),
)
_store(
    "distances",
    "Combined",
    Field("parts_", stands_apart=True),
    required("mean_", Axis.EXPANDED),
    *_shaped((Axis.PARTS,), "weights_", "anchor_"),
)
_store("distances.combined", "Part", required("columns", Axis.EXPANDED))
_store("distances.irregular", ("Partial", "Relational", "Sparse"))
_store("distances.scaler", "Scaler", *_SCALER)
_EVEN = *_SCALER, *_shaped((Axis.SCALES,), "logged", "offsets"), required("is_flag", Axis.EXPANDED)
_store("distances.log_scaler", "EvenScaler", *_EVEN)
_store("distances.log_scaler", "ShareScaler", *_EVEN, required("usual", Axis.EXPANDED))
_store("distances.space", "Space")
_store("engine.loops.margins", "Activation")
_store("engine.chunks.rows", "Rows")

# Forecasts.
_store(
    "forecast.forecaster",
    "Forecaster",
    *_plain("library_", "arrangement_", "horizon_", "method_", "remarks_", "latest_"),
    optional("orders_"),
    optional("latest_details_"),
)
_store("forecast.order_lists", "Orders")
_store("forecast.arrangement", ("Arrangement", "Clock"))
_store("forecast.spacing", "Spacing")
_store("forecast.method", "Method")

# Tables.
_store("columns.coded", "Columns")
_store("columns.kinds.shared.feature", ("Unused", "Sequences"))
_store("columns.kinds.subject", "Subject")
for _kind in registry.KINDS:
    _store(_kind.__module__.removeprefix("protolearn."), _kind.__name__)
_store(
    "columns.kinds.shared.derivations",
    ("Replace", "Cut", "Cycle", "Difference", "BagSum", "Filter"),
)
_store("columns.kinds.shared.date_layouts", "Layouts")
_store("columns.kinds.shared.distribution", "Distribution")
_store("columns.schema", "Schema")
_store("store.table_model", "TableModel")

# What a table's model predicts.
_store("targets.classes", ("Classes", "OrderedClasses"))
_store("targets.quantity", "Quantity")
_store("targets.counts", "Count")
_store("targets.quantile", "Quantile")
_store("targets.events", "Event")
