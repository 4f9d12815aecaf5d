"""The perceptron, with proofs."""

from importlib import import_module
from typing import Any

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
