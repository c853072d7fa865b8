"""Maps: prototypes on a lattice, for vectors, relations, sequences and trees."""

from .dissimilarities import dtw_distances, edit_distances, graph_distances
from .gtm import GTM
from .lattice import Lattice
from .pak import read_codebook, read_data, write_codebook, write_data
from .som import SOM
from .temporal import MergeNeuralGas, MergeSOM, Tree

__all__ = [
    "GTM",
    "SOM",
    "Lattice",
    "MergeNeuralGas",
    "MergeSOM",
    "Tree",
    "dtw_distances",
    "edit_distances",
    "graph_distances",
    "read_codebook",
    "read_data",
    "write_codebook",
    "write_data",
]
