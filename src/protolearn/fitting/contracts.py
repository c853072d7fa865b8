"""What reports, figures and commands may ask of a fitted model, whatever its class.

An estimator joins in by having the members; `offers` tells whether it has them.
"""

from typing import TYPE_CHECKING, Protocol, Self, TypeGuard, TypeVar

from numpy.typing import ArrayLike
from typing_extensions import get_protocol_members

from ..distances.log_scaler import EvenScaler
from ..engine import Array

if TYPE_CHECKING:
    from ..columns.coded import Coded
    from .checks import Label
    from .codebook import Codebook
    from .inputs import Tabular

Contract = TypeVar("Contract")


def offers(model: object, contract: type[Contract]) -> TypeGuard[Contract]:
    """Whether `model` has every member of the protocol.

    From Python 3.12 on, `isinstance` would also count a property that this model cannot give.
    """
    return all(hasattr(model, member) for member in get_protocol_members(contract))


class HasClasses(Protocol):
    """Predicts one of some classes."""

    classes_: Array


class ClassOrder(HasClasses, Protocol):
    """Knows the order of its classes, if they have one."""

    order_: Array | None

    @property
    def numbered_classes_(self) -> Array: ...


class ClassShares(HasClasses, Protocol):
    """Knows each class's share of its training rows, before any `class_weight`."""

    class_weight: object
    class_shares_: Array


class HasPrototypes(Protocol):
    """Serves each row by one of its prototypes."""

    def nearest_prototype(self, X: "Tabular") -> Array: ...


class ServedShares(HasPrototypes, Protocol):
    """Knows the share of its training rows that each prototype served."""

    prototype_shares_: Array


class LabelledPrototypes(Protocol):
    """Each prototype stands for a class."""

    prototype_labels_: Array


class PrototypeValues(Protocol):
    """Each prototype has a number for its answer."""

    prototype_values_: Array


class Form(Protocol):
    """Is nearest, additive or local."""

    @property
    def form_(self) -> str: ...


class Relevances(Protocol):
    """Gives each of the user's columns a share, and they sum to 1."""

    relevances_: Array


class Evidence(Protocol):
    """Knows how much of what it rests on each column's values carry, and not its gaps."""

    @property
    def evidence_shares_(self) -> Array: ...


class LocalRelevances(Protocol):
    """Has relevances for each class, or for each prototype."""

    local_relevances_: Array


class RelevanceMatrix(Protocol):
    """Has a learned distance Λ, which can be drawn."""

    eigenvalues_: Array

    def project(self, X: "Tabular") -> Array: ...


class Geometry(Protocol):
    """Is prototypes in a space with one distance."""

    codebook_: "Codebook"


class Undilutes(Protocol):
    """Takes a row at any dilution, and shows its prototypes at one."""

    def undiluted(self, X: "Tabular") -> "Coded": ...


class History(Protocol):
    """Kept its cost at each iteration."""

    history_: Array


class LatticeShape(Protocol):
    """How the units of a map lie."""

    @property
    def rows(self) -> int: ...

    @property
    def columns(self) -> int: ...

    @property
    def hexagonal(self) -> bool: ...


class OnLattice(Protocol):
    """Is a map."""

    lattice_: LatticeShape


class Regions(Protocol):
    """Is a map whose units fall into regions."""

    regions_: Array


class LabelledUnits(Protocol):
    """Is a map whose units have been given labels."""

    unit_labels_: Array


class Probabilities(Protocol):
    """Says how likely each class, or cluster, is."""

    def predict_proba(self, X: "Tabular") -> Array: ...


class Sets(Protocol):
    """Gives conformal sets of classes, once it `has_held_out` rows."""

    has_held_out: bool

    def hold_out(
        self, X: "Tabular", y: ArrayLike, groups: Array | None, sample_weight: Array | None
    ) -> Self: ...

    def predict_set(self, X: "Tabular", coverage: float = ...) -> Array: ...


class Intervals(Protocol):
    """Gives conformal intervals for a number."""

    def predict_interval(self, X: "Tabular", coverage: float = ...) -> Array: ...


class Positive(Protocol):
    """Of two classes, looks for one."""

    positive_: "Label"


class Threshold(Positive, Protocol):
    """Names its positive class from a chosen probability on."""

    threshold_: float


class Population(Positive, Protocol):
    """Is meant for rows among which its positive class has this share; None for the sample's."""

    prevalence_: float | None


class Prevalence(Protocol):
    """Can be set to another share of its positive class."""

    def with_prevalence(self, prevalence: float) -> Self: ...


class Recalibrates(Protocol):
    """Can learn its level and slope again."""

    def recalibrate(self, X: "Tabular", y: ArrayLike, sample_weight: ArrayLike | None) -> Self: ...


class Shares(Protocol):
    """An explanation: each column's part in each row's answer."""

    shares: Array
    base: Array


class Explains(Protocol):
    """Splits its answers over the columns."""

    def explain(self, X: "Tabular") -> Shares: ...


class UsedColumns(Protocol):
    """Reads only some of the columns that it was given."""

    @property
    def used_columns_(self) -> list[str]: ...


class Reach(Protocol):
    """Knows which rows are unlike its training rows."""

    def is_far(self, X: "Tabular") -> Array: ...


class Streams(Protocol):
    """If it `fits_in_chunks`, `fit` needs only sums over the rows, so they may stay on disk."""

    fits_in_chunks: bool


def threshold_of(model: object) -> float | None:
    """None for a model that names the likeliest class."""
    return model.threshold_ if offers(model, Threshold) else None


def tethered_offsets(model: object) -> Array | None:
    """Of each prototype; None for a model whose prototypes are on no tether."""
    return model.codebook_.offsets if offers(model, Geometry) else None


def log_scaler_of(model: object) -> EvenScaler | None:
    """None for a model that takes no column on a log scale."""
    scaler = model.codebook_.space.scaler if offers(model, Geometry) else None
    return scaler if isinstance(scaler, EvenScaler) and len(scaler.logged) else None


def classes_of(model: object) -> list[object]:
    """In the order in which they are shown. Empty for a model of a number, or of groups."""
    if offers(model, ClassOrder):
        return model.numbered_classes_.tolist()
    return model.classes_.tolist() if offers(model, HasClasses) else []


def positive_label(model: object) -> "Label | None":
    """None for a model that looks for no class."""
    return model.positive_ if offers(model, Positive) else None


class Survival(Protocol):
    """A model of the time to an event, whose `predict` gives a risk."""

    causes_: Array

    @property
    def baseline_(self) -> "Knots": ...

    @property
    def positive_index_(self) -> int: ...

    @property
    def follow_up_end_(self) -> float: ...

    def predict_survival(self, X: "Tabular", times: Array) -> Array: ...


class Knots(Protocol):
    """Runs straight between some times."""

    @property
    def times(self) -> Array: ...
