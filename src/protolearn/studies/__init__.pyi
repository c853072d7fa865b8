from .cluster.study import ClusterStudy as ClusterStudy, cluster_study as cluster_study
from .data.source import Source as Source
from .evaluate.study import Evaluation as Evaluation, evaluate_study as evaluate_study
from .fit.from_python import fit_study as fit_study
from .fit.study import FitStudy as FitStudy
from .forecast import ForecastStudy as ForecastStudy, forecast_study as forecast_study
from .map import MapStudy as MapStudy, map_study as map_study
