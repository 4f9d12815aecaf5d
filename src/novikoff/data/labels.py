"""Labels of any type as positions in a sorted list of classes, and how scores bear them out."""

from functools import reduce
from operator import iand
from typing import Any

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.matrix import detached
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.util.language import _

SAMPLE = 1024
FEW_CLASSES = 4
INTEGER_SPAN = 1 << 16


def as_labels(y: Any, n_rows: int) -> Array:
    if y is None:
        raise InputError("Training requires y to be passed, but the target y is None.")
    y = np.asarray(detached(y))
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim != 1:
        raise InputError(f"y should be a 1d array of one label per row, not of shape {y.shape}.")
    if len(y) != n_rows:
        raise InputError(
            f"X has {n_rows} rows but y has {len(y)} labels: inconsistent numbers of samples."
        )
    return y


def encode(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each label's position among them."""
    # Sorting every label would cost more than a pass, and a sample nearly always has all classes.
    classes = distinct(sample := y[:: max(1, len(y) // SAMPLE)])
    codes = _nearest(y, classes)
    if len(sample) < len(y) and (unseen := _unseen(y, classes, codes)).any():
        classes = distinct(np.concatenate([classes, y[unseen]]))
        codes = _nearest(y, classes)
    if len(classes) < 2:
        alone = _(
            "Every row has the label {label!r}: that is one class, and it takes two to separate."
        )
        raise InputError(alone.format(label=classes.tolist()[0]))
    return classes, codes


def places_of(classes: Array) -> dict[Any, int]:
    return {label: place for place, label in enumerate(classes.tolist())}


def positions(y: Array, classes: Array) -> Array:
    """Each label's position among classes that are already known."""
    if y.dtype == classes.dtype and y.dtype.kind in "biuf":
        found = np.searchsorted(classes, y).clip(max=len(classes) - 1)
        if (classes[found] == y).all():  # unless the classes are unsorted, or a label is unknown
            return found.astype(np.int32)
    return np.array(look_up(y, places_of(classes)), np.int32)


def look_up(y: Array, places: dict[Any, int]) -> list[int]:
    try:
        return [places[label] for label in y.tolist()]
    except KeyError as error:
        raise InputError(f"The label {error} is not one of the classes {list(places)}.") from None


def codes_to_test(data: Dataset, classes: Array) -> Array:
    """Positions among a model's classes, which may not be the file's own; -1 for other labels."""
    if data.codes is None:
        raise InputError(_("{file} has no labels to test against.").format(file=data.name))
    places = places_of(classes)
    table = [places.get(label, -1) for label in data.classes.tolist()]
    return np.array([*table, -1], np.int32)[data.codes.clip(-1)]


def leads(scores: Array, y: Array) -> tuple[Array, Array]:
    """By how much each row's class `y` outscores its best rival, and that rival.

    Two classes share one column of scores, and the lead is then the books' y (w·x + b).
    """
    if scores.shape[1] == 1:
        rivals = 1 - y
        return scores[:, 0] * (y - rivals), rivals
    rows, others = np.arange(len(y)), scores.copy()
    others[rows, y] = -np.inf
    rivals = others.argmax(axis=1)
    return scores[rows, y] - others[rows, rivals], rivals


def distinct(labels: Array) -> Array:
    if labels.dtype.kind == "O":
        kinds = {type(label) for label in labels}
        if not all(issubclass(kind, str) for kind in kinds):
            if any(label is None or str(label) in ("nan", "<NA>") for label in labels):
                raise InputError("y has a missing label (None or NaN).")
            raise InputError("Unknown label type: y holds objects that are not all text.")
    elif labels.dtype.kind == "c":
        raise InputError("Unknown label type: y holds complex numbers.")
    elif labels.dtype.kind == "f":
        if not np.isfinite(labels).all():
            raise InputError("y contains NaN or infinity.")
        if (labels != np.round(labels)).any():
            raise InputError("Unknown label type: y is continuous, and a perceptron needs classes.")
    if labels.dtype.kind not in "biuf":
        return np.unique(labels)
    rising = np.sort(labels, axis=None)  # for numbers this takes a third of the time
    return np.concatenate([rising[:1], rising[1:][rising[1:] != rising[:-1]]])


def _unseen(y: Array, classes: Array, codes: Array) -> Array:
    if len(classes) <= FEW_CLASSES and y.dtype.kind != "O":
        return reduce(iand, (y != label for label in classes))
    return classes.take(codes, mode="clip") != y


def _nearest(y: Array, classes: Array) -> Array:
    """Positions that are right for every label that is among the classes."""
    if len(classes) <= FEW_CLASSES and y.dtype.kind != "O":
        codes = (y == classes[-1]).astype(np.int32)
        for label in classes[1:-1]:
            codes += y >= label
        return codes
    if y.dtype.kind == "i" and int(classes[-1]) - int(classes[0]) < INTEGER_SPAN:
        table = np.searchsorted(classes, np.arange(int(classes[0]), int(classes[-1]) + 1))
        return table.astype(np.int32).take(y - np.int64(classes[0]), mode="clip")
    if y.dtype.kind == "O":
        places = {label: place for place, label in enumerate(classes)}
        return np.array([places.get(label, 0) for label in y], np.int32)
    return np.searchsorted(classes, y).astype(np.int32)
