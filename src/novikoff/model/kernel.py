"""The model that sums a kernel over its support rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from novikoff.data.matrix import is_sparse, require_finite
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Matrix
from novikoff.model.base import Model
from novikoff.model.json_arrays import (
    indices_from_json,
    matrix_from_json,
    matrix_to_json,
    vector_from_json,
    weights_from_json,
    weights_to_json,
)
from novikoff.model.kernel_function import SCALING, Kernel, Points, strips
from novikoff.model.linear import line_count
from novikoff.model.plain_state import fields_of, from_fields
from novikoff.model.scoring import score_overflow
from novikoff.util.language import ngettext

VALUES_AT_ONCE = 1 << 21
FEWEST_ROWS = 16  # with fewer at a time, BLAS would wait for memory


@dataclass(frozen=True, eq=False)
class Support:
    """The training rows that a model keeps, and the kernel that compares other rows with them."""

    kernel: Kernel
    positions: Array  # in the training data, from 0
    rows: Matrix  # over the prepared columns; None for a precomputed kernel

    def __len__(self) -> int:
        return len(self.positions)

    def values(self, X: Matrix) -> Iterator[tuple[slice, Array]]:
        """K(x, z) for a few rows x of X at a time, and every support row z."""
        centre = self._basis.centre if len(self) else None
        copied = 0 if is_sparse(X) and centre is None else X.shape[1]
        width = min(max(len(self), copied), VALUES_AT_ONCE // FEWEST_ROWS)
        for part in strips(X.shape[0], width, VALUES_AT_ONCE):
            require_finite(rows := X[part], part.start)
            if len(self):
                yield part, self.kernel.values(self.kernel.points(rows, centre), self._basis)
            else:
                yield part, np.zeros((rows.shape[0], 0))

    def to_json(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel.to_json(),
            "support": self.positions.tolist(),
            "support_rows": None if self.rows is None else matrix_to_json(self.rows),
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any], n_features: int) -> Self:
        kernel, size = Kernel.from_json(fields["kernel"], n_features), len(fields["support"])
        if kernel.name == "precomputed":
            return cls(kernel, indices_from_json(fields, "support", size, 0, n_features), None)
        rows = matrix_from_json(fields, "support_rows", size, n_features) if size else None
        return cls(kernel, indices_from_json(fields, "support", size, 0, 1 << 53), rows)

    @cached_property
    def _basis(self) -> Points:
        return self.kernel.basis(self.rows, self.positions)


@dataclass(frozen=True, kw_only=True, eq=False)
class SupportModel(Model):
    """A model that is made of training rows."""

    support: Support

    def to_state(self) -> dict[str, Any]:
        kernel = fields_of(self.support.kernel)
        if kernel["scaling"] is not None:  # line by line, since each may be mostly one value
            kernel["scaling"] = dict(zip(SCALING, kernel["scaling"], strict=True))
        return super().to_state() | {"support": fields_of(self.support) | {"kernel": kernel}}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        stored = dict(state["support"]["kernel"])
        if isinstance(scaling := stored.get("scaling"), dict):
            stored["scaling"] = np.array([scaling[part] for part in SCALING])
        kernel = from_fields(Kernel, stored)
        support = from_fields(Support, state["support"] | {"kernel": kernel})
        return super().from_state(state | {"support": support})


@dataclass(frozen=True, kw_only=True, eq=False)
class KernelModel(SupportModel):
    kind = "kernel"
    dual_coef: Array  # alpha y, with a line for each hyperplane and a column for each support row
    intercept: Array

    @property
    def description(self) -> str:
        return ngettext(
            "score = b + the sum of alpha y K(x, z) over {n:,} support row z; K is {kernel}",
            "score = b + the sum of alpha y K(x, z) over {n:,} support rows z; K is {kernel}",
            len(self.support),
        ).format(n=len(self.support), kernel=self.support.kernel.formula)

    @np.errstate(all="ignore")
    def scores(self, X: Matrix) -> Array:
        scores = np.empty((X.shape[0], len(self.intercept)))
        for part, values in self.support.values(X):
            scores[part] = values @ self.dual_coef.T + self.intercept
        return finite_scores(scores)

    def to_json(self) -> dict[str, Any]:
        weights = {"weights": weights_to_json(self.dual_coef), "bias": self.intercept.tolist()}
        return self.support.to_json() | weights

    @classmethod
    def from_json(cls, fields: dict[str, Any], classes: Array, preparation: Preparation) -> Self:
        lines, support = line_count(len(classes)), Support.from_json(fields, preparation.n_features)
        return cls(
            classes=classes,
            preparation=preparation,
            support=support,
            dual_coef=weights_from_json(fields, "weights", lines, len(support)),
            intercept=vector_from_json(fields, "bias", lines),
        )


def finite_scores(scores: Array) -> Array:
    if not np.isfinite(scores).all():
        raise score_overflow()
    return scores
