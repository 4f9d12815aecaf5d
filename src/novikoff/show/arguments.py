"""What the functions of `novikoff.plot` are given, checked and turned into models and rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from novikoff.data.dataset import Account
from novikoff.data.matrix import dense, is_sparse
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, ArraySource, Matrix
from novikoff.errors import InputError
from novikoff.learn.fit import Fit
from novikoff.learn.outcome import PARTIAL_FIT
from novikoff.model.base import Model
from novikoff.proof.checker import digest
from novikoff.proof.separability import Separability
from novikoff.show.console import drawings
from novikoff.show.geometry.drawn_rows import ArrayAccount, Rows
from novikoff.util.files import PathLike, check_outputs


def test_rows(fit: Fit, test: Any) -> Rows:
    X, y = test if isinstance(test, tuple | list) and len(test) == 2 else (test, None)
    if (rows := Rows.of(X, y, fit.model)).codes is None:
        raise InputError("test must be a pair (X, y), or a Dataset with labels.")
    return rows


@dataclass(frozen=True, kw_only=True, eq=False)
class PipelineModel(Model):
    """A scikit-learn Pipeline as a model over its own input columns, to be drawn there."""

    pipeline: Any
    frame: Any  # the class of data frame that it is given, if its columns have names

    def scores(self, X: Matrix) -> Array:
        rows = dense(X)
        if self.frame:
            rows = self.frame(dict(zip(self.preparation.columns, rows.T, strict=True)))
        return self.pipeline.decision_function(rows).reshape(X.shape[0], -1)

    def to_json(self) -> dict[str, Any]:
        raise TypeError("A pipeline is only drawn, never saved.")

    @classmethod
    def from_json(cls, fields: dict[str, Any], classes: Array, preparation: Preparation) -> Self:
        raise TypeError("A pipeline is only drawn, never loaded.")


def from_pipeline(pipeline: Any, X: Any, new: Any) -> tuple[Any, Any, Any]:
    """The model to draw, and the rows as that model takes them."""
    last = fitted(pipeline[-1])
    if len(pipeline) == 1:
        return last, X, new
    values = X if is_sparse(X) else np.asarray(X)
    if values.ndim == 2 and values.shape[1] <= 2 and values.dtype.kind in "fiub":
        names = getattr(pipeline, "feature_names_in_", None)
        frame = type(X) if names is not None and hasattr(X, "columns") else None
        columns, classes = Preparation.plain(values.shape[1], names), pipeline.classes_
        whole = PipelineModel(classes=classes, preparation=columns, pipeline=pipeline, frame=frame)
        return whole, X, new
    transform = pipeline[:-1].transform
    return last, transform(X), None if new is None else transform(new)


def target_plane(target: Any) -> Array:
    try:
        w, b = (target.coef, target.intercept) if hasattr(target, "coef") else target
        if np.isfinite(plane := np.append(w, b).astype(np.float64)).all():
            return plane
    except (TypeError, ValueError):
        pass
    raise InputError("target must be a pair (w, b), or linear data from novikoff.generate.")


def fitted(estimator: Any) -> Any:
    if isinstance(estimator, Model):
        raise InputError(
            "A saved model keeps no record of its training. Pass the fitted estimator."
        )
    if not hasattr(estimator, "stop_reason_"):
        raise InputError(
            f"This {type(estimator).__name__} is not a fitted novikoff estimator. Call fit first; "
            "of a pipeline, only `boundary` takes the whole, and the others its last step."
        )
    return estimator


def judged_rows(proof: Separability, X: Any, y: Any) -> Rows:
    rows = Rows.of(X, y, proof)
    if rows.codes is not None and len(rows) == proof.n_rows:
        given = ArraySource(rows.X, rows.codes, len(proof.classes))
        if proof._rows.source and digest(given) == digest(proof._rows.source):
            return rows
    raise InputError("Pass the rows and labels that the verdict was reached on.")


def ranked_rows(found: Any, X: Any, y: Any) -> Rows:
    rows = Rows.of(X, y, found.model)
    if rows.codes is None or len(rows) != len(found.rows):
        raise InputError("Pass the rows and labels that were ranked.")
    return rows


def fit_and_rows(estimator: Any, X: Any, y: Any) -> tuple[Fit, Rows]:
    if fitted(estimator).stop_reason_ == PARTIAL_FIT:
        raise InputError("This shows one call of fit, and the model came from partial_fit.")
    rows = Rows.of(X, y, estimator.model_)
    return estimator._recall(rows.X, rows.codes), rows


def account(X: Any, rows: Rows, known: Any) -> Account:
    if isinstance(X, Account):
        return X
    return ArrayAccount.of("X", rows, known.classes, known.preparation)


def check_path(kind: str, path: PathLike | None) -> None:
    if path is not None:
        drawings(**{kind: Path(path)})
        check_outputs([path], [])
