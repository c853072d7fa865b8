from . import (
    distances as distances,
    dynamics as dynamics,
    insight as insight,
    kernels as kernels,
    maps as maps,
    plot as plot,
)
from .auto.classifier import AutoLVQ as AutoLVQ
from .auto.regressor import AutoLVQRegressor as AutoLVQRegressor
from .auto.survival import AutoLVQSurvival as AutoLVQSurvival
from .classify.discriminant import DiscriminantPrototypes as DiscriminantPrototypes
from .classify.lmnn import LMNN as LMNN
from .classify.neighbours import KNeighborsClassifier as KNeighborsClassifier
from .classify.per_class import (
    ClusterClassifier as ClusterClassifier,
    MixtureClassifier as MixtureClassifier,
)
from .classify.rbf import RBFNetwork as RBFNetwork, RBFNetworkRegressor as RBFNetworkRegressor
from .cluster.auto_vq import AutoVQ as AutoVQ
from .cluster.fuzzy import FuzzyCMeans as FuzzyCMeans
from .cluster.gas import NeuralGas as NeuralGas, VectorQuantizer as VectorQuantizer
from .cluster.group_count import choose_k as choose_k
from .cluster.hierarchy import Agglomerative as Agglomerative, Divisive as Divisive
from .cluster.kmeans import KMeans as KMeans
from .cluster.mixture import Mixture as Mixture
from .columns.load.whole_table import read_table as read_table
from .engine.chunks.journal import checkpoints as checkpoints
from .exports import export as export
from .fitting.prepare_curves import PrepareCurves as PrepareCurves
from .forecast.forecaster import Forecaster as Forecaster
from .lvq.angle import AngleGMLVQ as AngleGMLVQ
from .lvq.glvq import (
    GLVQ as GLVQ,
    GMLVQ as GMLVQ,
    GRLVQ as GRLVQ,
    RSLVQ as RSLVQ,
    LocalGMLVQ as LocalGMLVQ,
    SupervisedNeuralGas as SupervisedNeuralGas,
)
from .lvq.online import LFM as LFM, LVQ1 as LVQ1, LVQ3 as LVQ3, LVQ21 as LVQ21, LVQPlus as LVQPlus
from .lvq.sparsity import relevance_path as relevance_path
from .maps.gtm import GTM as GTM
from .maps.som import SOM as SOM
from .runtime.errors import (
    DivergenceError as DivergenceError,
    InputError as InputError,
    TableWarning as TableWarning,
)
from .store import load as load, save as save

__version__: str
__all__: list[str]
