from .cluster.clustering import ClusterStudy as ClusterStudy, cluster_study as cluster_study
from .common.source import Source as Source
from .evaluate.evaluation import Evaluation as Evaluation, evaluate_study as evaluate_study
from .fit.fitting import FitStudy as FitStudy, fit_study as fit_study
from .forecast.forecasting import ForecastStudy as ForecastStudy, forecast_study as forecast_study
from .map.mapping import MapStudy as MapStudy, map_study as map_study
