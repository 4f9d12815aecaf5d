"""What every fitted model can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.matrix import as_matrix, column_names, is_sparse
from novikoff.data.preparation import Preparation
from novikoff.data.prepared_rows import is_marked
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.features.raw_rows import are_raw, encoded
from novikoff.model import plain_state
from novikoff.model.scoring import class_positions, probabilities
from novikoff.util.files import PathLike, write_json
from novikoff.util.language import _
from novikoff.util.text import plain

FILE_VERSION = 3
LABEL_TYPES = ({str}, {bool}, {int}, {float})


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(ABC):
    kind: ClassVar[str]
    classes: Array  # of two, the second is the positive one
    preparation: Preparation
    slope: float | None = None  # from a score to its log-odds, if the model is calibrated

    def __init_subclass__(cls) -> None:
        # Or each dataclass would print all its arrays, and the whole preparation.
        cls.__repr__ = Model.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        labels, features = self.classes.tolist(), self.preparation.features
        classes, names = (_first(values) for values in (labels, features))
        return f"<{type(self).__name__}: classes {classes}; features {names}>"

    @abstractmethod
    def scores(self, X: Matrix) -> Array:
        """One column for two classes, else one for each class."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The fields that this kind of model adds to a saved file."""

    @classmethod
    @abstractmethod
    def from_json(cls, fields: dict[str, Any], classes: Array, preparation: Preparation) -> Self:
        """The inverse of `to_json`. Damage may raise KeyError, TypeError or ValueError."""

    def decision_function(self, X: Any) -> Array:
        """Each row's score: one number for two classes, else one for each class."""
        scores = self.scores(self.prepared(X))
        return scores[:, 0] if len(self.classes) == 2 else scores

    def codes_from_scores(self, scores: Array) -> Array:
        """Positions in `classes`, from `scores` or `decision_function`."""
        return class_positions(scores)

    def labels(self, X: Matrix) -> Array:
        return self.classes.take(self.codes_from_scores(self.scores(X)))

    def predict(self, X: Any) -> Array:
        return self.labels(self.prepared(X))

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes`. The predicted class has the largest."""
        return self.probabilities(self.scores(self.prepared(X)))

    def probabilities(self, scores: Array) -> Array:
        """From `scores`."""
        if self.slope is None:
            raise no_probabilities()
        return probabilities(scores, self.slope)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `novikoff.load` and `novikoff predict`."""
        classes = self.classes.tolist()
        if set(map(type, classes)) not in LABEL_TYPES:
            raise InputError("Only labels that are text, numbers or booleans can be saved.")
        fields = {
            "format": "novikoff-model",
            "version": FILE_VERSION,
            "kind": self.kind,
            "classes": classes,
            "preparation": self.preparation.to_json(),
            "slope": self.slope,
            **self.to_json(),
        }
        write_json(path, fields)

    def prepared(self, X: Any) -> Matrix:
        return as_prepared(X, self.preparation)

    def to_state(self) -> dict[str, Any]:
        """What a pickle holds. Unlike a file, it takes any labels and a callable kernel."""
        return plain_state.fields_of(self) | {"preparation": self.preparation.to_json()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        preparation = Preparation.from_json(state["preparation"])
        return plain_state.from_fields(cls, state | {"preparation": preparation})

    def __getstate__(self) -> dict[str, Any]:
        return plain_state.sealed(self.to_state())

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "version" in stored:  # the first release stored the fields as they are
            stored = vars(self.from_state(plain_state.opened(stored)))
        vars(self).update(stored)


def no_probabilities() -> InputError:
    return InputError(
        _(
            "This model has no probabilities: it comes from a particular algorithm, such as the "
            "textbook's, or from an earlier novikoff. Fit it again with a goal, as the default "
            "does."
        )
    )


def _first(values: Sequence[Any], most: int = 6) -> str:
    more = f", ... ({len(values):,} in all)" if len(values) > most else ""
    return ", ".join(map(plain, values[:most])) + more


def as_prepared(X: Any, preparation: Preparation) -> Matrix:
    """A model's features, from a Dataset, from raw rows, or from an array in the user's units."""
    if isinstance(X, Dataset):
        if X.preparation is not preparation and X.preparation != preparation:
            raise InputError(
                "This data was not prepared as the model's was. Use read(path, like=model)."
            )
        return as_matrix(X.X, any_layout=True)
    if isinstance(X, str) and preparation.has_text:
        raise InputError(
            "Pass a list of texts, even of one. For a file, pass read(path, like=model)."
        )
    if not is_marked(X) and are_raw(X, preparation):
        return encoded(X, preparation)
    if not isinstance(X, np.ndarray) and (names := column_names(X)):
        X = _by_name(X, names, preparation)
    matrix = as_matrix(X, any_layout=True)
    if preparation.normalize and matrix.shape[1] == preparation.before_normalizing().n_features:
        return preparation.normalized(matrix)
    if matrix.shape[1] != preparation.n_features:
        raise InputError(
            f"X has {matrix.shape[1]} features, but the model is expecting "
            f"{preparation.n_features} features as input."
        )
    if is_marked(X) or (preparation.centres is None and preparation.scales is None):
        return matrix
    given, remainders = X if is_sparse(X) else np.asarray(X), None
    if preparation.centres is not None and given.dtype.kind in "iu":
        with np.errstate(all="ignore"):  # what a float lost of a time in nanoseconds
            remainders = (given - matrix.astype(given.dtype)).astype(np.int64)
    return preparation.standardized(matrix, remainders)


def _by_name(frame: Any, names: list[str], preparation: Preparation) -> Any:
    if not preparation.named or names == (wanted := list(preparation.features)):
        return frame
    if absent := sorted(set(wanted) - set(names)):
        raise InputError(f"The data lacks the model's columns {', '.join(absent)}.")
    return frame[wanted]
