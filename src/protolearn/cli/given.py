"""What the user has given on the command line, in the terms of the studies."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import studies
from ..io.options import Options
from ..runtime.errors import InputError

if TYPE_CHECKING:
    from ..studies.fit_options import FitOptions


def given(arguments: Namespace, names: str) -> dict[str, Any]:
    """Those of the `names`, separated by spaces, that this command has."""
    return {name: getattr(arguments, name) for name in names.split() if hasattr(arguments, name)}


def _given_fields(arguments: Namespace, record: type) -> dict[str, Any]:
    return given(arguments, " ".join(field.name for field in fields(record)))


def source_of(arguments: Namespace) -> studies.Source:
    options = Options(**_given_fields(arguments, Options))
    return studies.Source(options=options, **_given_fields(arguments, studies.Source))


def fit_options_of(arguments: Namespace) -> "FitOptions":
    from ..studies.fit_options import FitOptions

    settings = getattr(arguments, "set", {})  # `inspect` has no --set
    return FitOptions(settings=settings, **_given_fields(arguments, FitOptions))


def check_settings(arguments: Namespace, **options: object) -> None:
    """--set must not contradict these `options`, which are parameters of the estimator too."""
    for name, value in options.items():
        if value is not None and arguments.set.get(name, value) != value:
            raise InputError(f"--set {name} contradicts the option that sets it; give one of them.")


def settings_of(arguments: Namespace, **options: object) -> dict[str, object]:
    """--set, together with those of the `options` that were given."""
    check_settings(arguments, **options)
    return {name: value for name, value in options.items() if value is not None} | arguments.set


def model_path(arguments: Namespace) -> Path:
    path = Path(arguments.model)
    return path / "model.npz" if path.is_dir() else path
