"""Fitted models that several figures are drawn of. No test changes them."""

import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_wine

import protolearn as pl
from protolearn.studies import fit_study


@pytest.fixture
def ax():
    """Axes that pyplot does not know, so that nothing is left to close."""
    return Figure().add_subplot()


@pytest.fixture(scope="session")
def wine():
    """The rows as a frame, and their classes."""
    return load_wine(return_X_y=True, as_frame=True)


@pytest.fixture(scope="session")
def gmlvq(wine):
    return pl.GMLVQ().fit(*wine)


@pytest.fixture(scope="session")
def wine_study(wine):
    X, y = wine
    return fit_study(X.assign(target=y), "target", task="classes", model=pl.GMLVQ(2), repeats=2)


@pytest.fixture(scope="session")
def cost_model(patients):
    X, _, cost = patients()
    return pl.AutoLVQRegressor().fit(X, cost)


@pytest.fixture(scope="session")
def texts():
    """The words of some artists, or of an axis's ticks."""

    def of(artists):
        if hasattr(artists, "get_ticklabels"):
            artists = artists.get_ticklabels()
        return [artist.get_text() for artist in artists]

    return of
