"""The estimators that the commands offer. This imports nothing, so that `--help` is instant."""

KERNEL_CLASSIFIERS = ("SubpolynomialSVC", "KernelGLVQ", "RelationalGLVQ", "MedianGLVQ")
CLASSIFIERS = (
    "AutoLVQ",
    "GMLVQ",
    "LocalGMLVQ",
    "AngleGMLVQ",
    "GRLVQ",
    "GLVQ",
    "RSLVQ",
    "SupervisedNeuralGas",
    "LVQ1",
    "LVQ21",
    "LVQ3",
    "LFM",
    "LVQPlus",
    "KNeighborsClassifier",
    "LMNN",
    "ClusterClassifier",
    "MixtureClassifier",
    "DiscriminantPrototypes",
    "RBFNetwork",
    *KERNEL_CLASSIFIERS,
)
REGRESSORS = ("AutoLVQRegressor", "RBFNetworkRegressor")
CLUSTERERS = (
    "AutoVQ",
    "KMeans",
    "FuzzyCMeans",
    "Mixture",
    "NeuralGas",
    "VectorQuantizer",
    "Agglomerative",
    "Divisive",
)
MAPS = ("SOM", "GTM")

# For each value of --scale, the estimators' parameter `scale`.
SCALES: dict[str, bool | str] = {"even": "even", "standard": True, "none": False}

# What --model takes in place of a full name.
SHORT = {"auto": "autolvq", "knn": "kneighborsclassifier", "svm": "subpolynomialsvc"}


# The estimators for each kind of target.
MODELS = {
    "classes": CLASSIFIERS,
    "number": REGRESSORS,
    "count": ("AutoLVQRegressor",),
    "quantile": ("AutoLVQRegressor",),
    "event": ("AutoLVQSurvival",),
}
