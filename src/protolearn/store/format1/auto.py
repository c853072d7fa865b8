"""The `AutoLVQ` of format 1, which must go on predicting as it did."""

from dataclasses import dataclass
from typing import NoReturn, Self

from numpy.typing import ArrayLike

from ...classify.base import Classifier, NearestPrototype
from ...classify.relevance import Readable
from ...fitting.inputs import Tabular
from ...runtime.errors import InputError
from ...shaped import classifier


@dataclass(frozen=True)
class MatrixTrial:
    """A model that the `AutoLVQ` of format 1 tried."""

    matrices: str  # "global" or "local"
    prototypes_per_class: int
    shrinkage: float
    regularization: float
    rank: int | None
    n_prototypes: int
    accuracy: float
    error: float

    @property
    def scales(self) -> str:
        return f"{self.matrices} matrix"


class AutoLVQ(Readable, NearestPrototype, classifier.AutoLVQ):  # type: ignore[misc]
    """An `AutoLVQ` of format 1, which holds a GMLVQ model. Fitting it again gives today's model."""

    stored_as = "MatrixAutoLVQ"
    _takes_codes = False

    # These come from the codebook, as in every classifier but today's `AutoLVQ`.
    prototypes_ = Classifier.prototypes_
    prototype_labels_ = Classifier.prototype_labels_
    nearest_prototype = Classifier.nearest_prototype
    prototype_distances = Classifier.prototype_distances
    is_far = Classifier.is_far
    _moves = Classifier._moves

    def __sklearn_clone__(self) -> classifier.AutoLVQ:
        return classifier.AutoLVQ(**self.get_params(deep=False))

    def fit(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        fitted = self.__sklearn_clone__().fit(X, y, sample_weight, groups)
        self.__class__, self.__dict__ = type(fitted), vars(fitted)  # type: ignore[assignment]
        return self

    def prototype_table(self) -> NoReturn:
        raise InputError("This model is from release 0.1.0; fit it again to get its cases.")


MatrixAutoLVQ = AutoLVQ
