"""Every class that a model file may hold, with its fields."""

from ..columns.kinds import registry
from .fields import Axis, Field, StoredClass, optional, required

_EXPANDED, _COLUMNS, _COORDINATES = Axis.EXPANDED, Axis.COLUMNS, Axis.COORDINATES
_PROTOTYPES, _OUTPUTS, _ROWS, _RANK = Axis.PROTOTYPES, Axis.OUTPUTS, Axis.ROWS, Axis.RANK
_ANCHORS, _SCALES, _FACTORS, _LEVELS = Axis.ANCHORS, Axis.SCALES, Axis.FACTORS, Axis.LEVELS
_PARTS, _DONORS, _ANY = Axis.PARTS, Axis.DONORS, Axis.ANY

KINDS: dict[str, StoredClass] = {}


def _store(home: str, names: str | tuple[str, ...], *fields: Field) -> None:
    for name in [names] if isinstance(names, str) else names:
        KINDS[name] = StoredClass(name, home, fields)


def _shaped(shape: tuple[Axis | int, ...], *attributes: str) -> tuple[Field, ...]:
    return tuple(Field(attribute, shape) for attribute in attributes)


def _plain(*attributes: str) -> tuple[Field, ...]:
    return _shaped((), *attributes)


# What many estimators have.
_NAMES = optional("feature_names_in_"), optional("columns_"), optional("_sklearn_output_config")
_INPUT = optional("n_features_in_"), *_NAMES
_TABULAR = required("n_features_in_"), *_NAMES
_HISTORY = _plain("history_", "n_iter_")
_DECIDING = (
    required("classes_", _OUTPUTS),
    optional("order_", _OUTPUTS),
    optional("class_shares_", _OUTPUTS),
    *map(optional, ("held_out_", "positive_", "prevalence_", "census_")),
    *map(optional, ("threshold_", "sensitivity_", "costs_")),
)

# The default models.
_DEFAULT = (
    *_TABULAR,
    *_HISTORY,
    *_plain("library_", "predictor_", "cases_", "reach_", "trials_", "chosen_"),
    *_shaped((_COLUMNS,), "relevances_", "is_whole_"),
    Field("grid_", stands_apart=True),
    *map(optional, ("inputs_", "background_", "curves_", "pattern_", "recalibrated_on_")),
    required("_prototype_shares", _PROTOTYPES),
)
_store("auto.classifier", "AutoLVQ", *_DEFAULT, *_DECIDING)
_store(
    "auto.regressor",
    "AutoLVQRegressor",
    *_DEFAULT,
    required("prototype_values_", _PROTOTYPES),
    required("link_"),
    optional("census_"),
    Field("spread_", stands_apart=True),
    Field("new_spread_", is_optional=True, stands_apart=True),
)
_store(
    "auto.survival",
    "AutoLVQSurvival",
    *_DEFAULT,
    required("prototype_values_", _PROTOTYPES),
    *_plain("link_", "baseline_"),
    optional("causes_"),
    optional("census_"),
    Field("competitors_", is_optional=True, stands_apart=True),
)
_store("auto.model.baseline_hazard", "Baseline", required("hazards", _PROTOTYPES, _ANY))
_store("auto.error_models", "RateErrors")
_store("columns.span", "Span")
_store("auto.search.job", "Trial")
_store(
    "auto.inputs.binning",
    "Binning",
    required("numbers", _SCALES),
    required("knots", _SCALES, _ANY),
    required("span", _SCALES, 2),
    *_shaped((_FACTORS,), "factors", "sizes", "is_category"),
)
_store(
    "auto.model.terms",
    "Scales",
    required("values", _SCALES, _ANY),
    required("frequencies", _LEVELS),
)
_store(
    "auto.model.terms",
    "Terms",
    required("constant", _PROTOTYPES),
    *_shaped((_SCALES, _PROTOTYPES), "linear", "square"),
    required("table", _LEVELS, _PROTOTYPES),
)
_store(
    "auto.inputs.imputation",
    "Imputer",
    required("centre", _SCALES),
    required("axes", _SCALES, _ANY),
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
    required("labels", _PROTOTYPES),
)
_store(
    "auto.model.landmarks",
    "Landmarks",
    *_shaped((_PARTS,), "used", "gains", "middles", "ceilings"),
    required("points", _PARTS, _ANCHORS),
    required("values", _ANCHORS, _OUTPUTS),
)
_store(
    "auto.explain.case_distances",
    "Prototypes",
    required("bias", _PROTOTYPES),
    required("in_units", _PROTOTYPES, _EXPANDED),
)
_store("auto.model.predictor", "Matrices", required("owners", _PROTOTYPES))
_store("auto.model.predictor", "Nearest", required("outputs", _PROTOTYPES, _ANY))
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
    *map(optional, ("library_", "adjustment_", "recalibrated_on_")),
    optional("_served", _PROTOTYPES),
)
_NEAREST = *_CODEBOOK, *_HISTORY, required("calibration_")
_STREAM = (
    *_NEAREST,
    *map(optional, ("n_samples_seen_", "_early", "_recent", "_state", "_learned_from")),
)
_NEIGHBOURS = (
    *_CODEBOOK,
    *_shaped((_PROTOTYPES,), "indices_", "row_weights_"),
    optional("shared_votes_", _PROTOTYPES, _OUTPUTS),
)
_LINEAR = (
    required("mean_", _EXPANDED),
    required("forward_", _EXPANDED, _COORDINATES),
    required("backward_", _COORDINATES, _EXPANDED),
)
_GRADIENT = *_STREAM, required("_rule"), optional("_learning")
_store("lvq.glvq", ("GLVQ", "GRLVQ", "RSLVQ", "SupervisedNeuralGas"), *_GRADIENT)
_store("lvq.angle", "AngleGMLVQ", *_GRADIENT, required("_usual_size"))
_store("lvq.tethered", "Learning")
_store("lvq.focus", "Focus", *_shaped((_EXPANDED,), "price", "gate_centres"))
# An AutoLVQ of format 1 opens as one of these two, with the record of its search.
_SEARCHED = optional("trials_"), optional("chosen_")
_store("lvq.glvq", ("GMLVQ", "LocalGMLVQ"), *_GRADIENT, *_SEARCHED)
_store(
    "lvq.online",
    ("LVQ1", "LVQ21", "LVQ3", "LFM", "LVQPlus"),
    *_STREAM,
    required("_centre", _COORDINATES),
    required("_radius"),
    required("_own_rates", _PROTOTYPES),
)
_store("lvq.rules", ("Margin", "Likelihood", "NearestLikelihood"))
_store("lvq.solvers", "Adam")
_store("classify.per_class", "ClusterClassifier", *_NEAREST)
_store(
    "classify.per_class",
    "MixtureClassifier",
    *_CODEBOOK,
    Field("_mixtures", stands_apart=True),
    required("_priors", _OUTPUTS),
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
_store("fitting.calibration", "Adjustment", required("shifts", _OUTPUTS))
_store("fitting.decisions", "HeldOut")
_store(
    "fitting.codebook",
    "Codebook",
    required("W", _PROTOTYPES, _COORDINATES),
    required("labels", _PROTOTYPES),
    optional("offsets", _PROTOTYPES),
)

# Clusters and maps.
_QUANTIZER = (
    *_TABULAR,
    required("codebook_"),
    required("counts_", _PROTOTYPES),
    *map(optional, ("history_", "n_iter_", "labels_", "inertia_")),
    optional("row_means_", _PROTOTYPES, _EXPANDED),
    optional("_usualness"),
)
_MAP = (
    *_QUANTIZER,
    required("lattice_"),
    optional("unit_labels_", _PROTOTYPES),
    optional("unit_values_", _PROTOTYPES),
    optional("_regions", _PROTOTYPES),
    Field("_findings", is_optional=True, stands_apart=True),
)
_GAUSSIAN = *_shaped((_EXPANDED,), "origin_", "unit_", "floor_"), optional("grains_", _EXPANDED)
_MERGE = *_plain("scaler_", "arity_", "n_iter_"), required("weights_", _PROTOTYPES, _ANY)
_store("cluster.auto_vq", "AutoVQ", *_QUANTIZER, required("findings_"))
_store(
    "cluster.groups.search",
    "Findings",
    *_shaped((_EXPANDED,), "is_idle", "relevances", "usual_counts"),
)
_store("cluster.groups.verdict", "Verdict")
_store("cluster.kmeans", "KMeans", *_QUANTIZER)
_store("cluster.gas", ("NeuralGas", "VectorQuantizer"), *_QUANTIZER)
_store("cluster.fuzzy", "FuzzyCMeans", *_QUANTIZER, required("fuzzifier_"))
_store(
    "cluster.hierarchy",
    ("Agglomerative", "Divisive"),
    *_TABULAR,
    required("linkage_", _ANY, 4),
    *_shaped((_ROWS,), "leaves_", "labels_"),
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
    required("weights_", _PROTOTYPES),
    *map(optional, ("labels_", "_usualness", "_total_weight")),
)
_store("fitting.usualness", "Usualness", required("evidence", _ANY), required("marks", _ANY, 4))
_store("fitting.surroundings", "Surroundings", required("sizes", _PROTOTYPES))
_store("fitting.surroundings", "Standard", *_shaped((_EXPANDED,), "least", "low", "high"))
_store(
    "fitting.scatter",
    "Scatter",
    *_shaped((_EXPANDED,), "units", "freedom"),
    required("axes", _EXPANDED, _ANY),
)
_store("cluster.gaussian", "Gaussian", *_GAUSSIAN)
_store("cluster.student", "StudentT", *_GAUSSIAN)
_store("cluster.families", ("Bernoulli", "Multinomial", "Poisson"), required("overall_", _EXPANDED))
_store("maps", "SOM", *_MAP, optional("_edge_lengths"))
_store(
    "maps",
    "GTM",
    *_MAP,
    required("latent_", _PROTOTYPES, 2),
    required("_centres", _ANY, 2),
    required("_weights", _ANY, _COORDINATES),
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
    *_shaped((_PROTOTYPES,), "_labels", "offsets_", "prototype_rows_"),
    required("coefficients_", _PROTOTYPES, _ANCHORS),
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
_store("kernels.empirical", "Subpolynomial", required("mean", _ANCHORS))
_store("kernels.svm", "Candidate")
_store(
    "kernels.svm", "Machine", required("weights", _ANCHORS, _OUTPUTS), required("bias", _OUTPUTS)
)
_store("kernels.anchors", "Anchors", *_shaped((_ANCHORS,), "index", "diagonal"))

# Distances.
_ANCHOR = required("anchor_", _RANK, _COORDINATES)
_SCALER = _shaped((_EXPANDED,), "mean", "shift", "gain", "variance")
_store("distances", ("Euclidean", "Minkowski"))
_store("distances", "Manhattan", optional("p"))
_store("distances", ("Cosine", "Correlation"), *_plain("level_", "length_"))
_store("distances", ("Gamma", "KullbackLeibler"), required("total_"))
_store("distances", "CauchySchwarz", optional("gamma"), required("total_"))
_store("distances", ("Functional", "Mahalanobis", "Projected", "Weighted"), *_LINEAR)
_store("distances.linear", ("Fixed", "Projection"), *_LINEAR)
_store("distances", "Relevance", *_shaped((_EXPANDED,), "weights_", "anchor_"))
_ON_COLUMNS = _shaped((_RANK, _EXPANDED), "weights_", "anchor_")
_store("distances.learned", "Matrix", *_ON_COLUMNS)
_store(
    "distances.learned_angle",
    "Angle",
    *_ON_COLUMNS,
    required("mean_", _EXPANDED),
    required("dilution_"),
)
_store(
    "distances.learned",
    "LocalMatrix",
    required("weights_", _ANY, _RANK, _EXPANDED),
    required("anchor_", _RANK, _EXPANDED),
    required("owners_", _PROTOTYPES),
)
_store("distances.dilution", "Dilution", required("typical", _EXPANDED))
_store(
    "distances.donors",
    "Donors",
    required("points", _DONORS, _EXPANDED),
    required("log_shares", _DONORS),
    optional("slopes", _EXPANDED, _EXPANDED),
)
_store("distances", "MatrixRelevance", *_LINEAR, required("weights_", _RANK, _COORDINATES), _ANCHOR)
_store(
    "distances",
    "LocalRelevance",
    *_LINEAR,
    required("weights_", _ANY, _RANK, _COORDINATES),
    _ANCHOR,
    required("owners_", _PROTOTYPES),
)
_store(
    "distances",
    "Combined",
    Field("parts_", stands_apart=True),
    required("mean_", _EXPANDED),
    *_shaped((_PARTS,), "weights_", "anchor_"),
)
_store("distances.combined", "Part", required("columns", _EXPANDED))
_store("distances.irregular", ("Partial", "Relational", "Sparse"))
_store("distances.scaler", "Scaler", *_SCALER)
_EVEN = *_SCALER, *_shaped((_SCALES,), "logged", "offsets"), required("is_flag", _EXPANDED)
_store("distances.log_scaler", "EvenScaler", *_EVEN)
_store("distances.log_scaler", "ShareScaler", *_EVEN, required("usual", _EXPANDED))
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
