"""The perceptron, with proofs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from novikoff import plot as plot
    from novikoff.errors import InputError as InputError
    from novikoff.estimators.dual import DualPerceptron as DualPerceptron
    from novikoff.estimators.perceptron import Perceptron as Perceptron
    from novikoff.estimators.voted import VotedPerceptron as VotedPerceptron
    from novikoff.model.dataset import Dataset as Dataset
    from novikoff.model.saving import load as load
    from novikoff.tables.reading import read as read
    from novikoff.workflows.experiment import experiment as experiment
    from novikoff.workflows.export import export as export
    from novikoff.workflows.generate import generate as generate
    from novikoff.workflows.separability import separability as separability

# Names load on first use: scikit-learn and Numba take a second to import.
_HOMES = {
    "Perceptron": "estimators.perceptron",
    "DualPerceptron": "estimators.dual",
    "VotedPerceptron": "estimators.voted",
    "separability": "workflows.separability",
    "experiment": "workflows.experiment",
    "generate": "workflows.generate",
    "read": "tables.reading",
    "export": "workflows.export",
    "load": "model.saving",
    "Dataset": "model.dataset",
    "InputError": "errors",
}

__all__ = [*_HOMES, "plot"]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.plot")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
