"""Kernel learning from almost orthogonal patterns (Schölkopf and others, 2002)."""

from .empirical import EmpiricalKernelMap, dominance, subpolynomial
from .functions import RBF, Kernel, Linear, Polynomial, Precomputed
from .relational import KernelGLVQ, MedianGLVQ, RelationalGLVQ
from .strings import EditDistance, Spectrum, Subsequence
from .svm import SubpolynomialSVC
from .transductive import shrink_root, spectral, transduce

__all__ = [
    "RBF",
    "EditDistance",
    "EmpiricalKernelMap",
    "Kernel",
    "KernelGLVQ",
    "Linear",
    "MedianGLVQ",
    "Polynomial",
    "Precomputed",
    "RelationalGLVQ",
    "Spectrum",
    "SubpolynomialSVC",
    "Subsequence",
    "dominance",
    "shrink_root",
    "spectral",
    "subpolynomial",
    "transduce",
]
