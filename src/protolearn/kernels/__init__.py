"""Kernel learning from almost orthogonal patterns (Schölkopf, Weston, Eskin, Leslie and Noble, 2002)."""

from .empirical import EmpiricalKernelMap, dominance, subpolynomial
from .functions import RBF, Kernel, Linear, Polynomial, Precomputed
from .prototypes import KernelGLVQ, MedianGLVQ, RelationalGLVQ
from .strings import EditDistance, Spectrum, Subsequence
from .svm import SubpolynomialSVC
from .transductive import shrink_root, spectral, transduce

__all__ = [
    "RBF",
    "EditDistance",
    "Kernel",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Spectrum",
    "Subsequence",
    "EmpiricalKernelMap",
    "KernelGLVQ",
    "MedianGLVQ",
    "RelationalGLVQ",
    "SubpolynomialSVC",
    "dominance",
    "shrink_root",
    "spectral",
    "subpolynomial",
    "transduce",
]
