"""A file's rows, prepared for training, with an account of what was done to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Matrix

UNKNOWN, UNLABELLED = -1, -2  # the codes of a label that is not a class, and of a missing one
MOST_NAMES = 1 << 20  # a summary does not spell out more of x1, x2, ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Account:
    """What is known of prepared data, whether its rows are in memory or not."""

    name: str  # what was read, such as "data.xlsx + label.xlsx"
    options: dict[str, Any]  # read(path, **options) repeats the reading
    preparation: Preparation
    classes: Array  # of two, the second is the positive one; empty if there are no labels
    n_rows: int
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # column: why
    rows_left_out: dict[str, int] = field(default_factory=dict)  # why: how many
    filled: dict[str, int] = field(default_factory=dict)  # column: how many cells
    caveats: list[str] = field(default_factory=list)  # see `rests_on`

    def rests_on(self) -> list[str]:
        """How the prepared rows differ from the file: what a verdict on them takes for granted."""
        return self.caveats

    @property
    def features(self) -> Sequence[str]:
        return self.preparation.features

    @property
    def feature_names(self) -> Sequence[str]:
        return self.preparation.feature_names

    def summary(self) -> dict[str, Any]:
        inputs = self.preparation.inputs
        return {
            "data": self.name,
            "rows": self.n_rows,
            "features": self.features[:] if inputs or len(self.features) <= MOST_NAMES else None,
            "target": self.preparation.target,
            "left_out": self.left_out,
            "rows_left_out": self.rows_left_out,
            "filled": {
                column.name: {"cells": self.filled[column.name], "value": column.fill}
                for column in inputs
                if column.name in self.filled
            },
            "encoded": {
                column.name: list(column.categories) for column in inputs if column.categories
            },
            "text": {column.name: column.width for column in inputs if column.words},
            "standardized": self.preparation.scales is not None,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self.name}: {self.n_rows} rows, "
            f"{self.preparation.n_features} features, classes {self.classes.tolist()}>"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset(Account):
    X: Matrix
    remainders: Matrix | None = None  # what X lost of whole numbers past 2^53, as sparse rows
    y: Array | None  # the user's labels; None if the file has none
    codes: Array | None  # int32 positions in `classes`
    weights: Array | None = None  # how many times each row counts, above zero; None for once
    row_numbers: Array  # the line or sheet row of each row, from 1
    ids: Array | None  # the cells of the column `id_name`
    id_name: str | None = None
    splitter: Callable[[Dataset, Array, Array], tuple[Dataset, Dataset]]

    def split(self, train_rows: Any, test_rows: Any) -> tuple[Dataset, Dataset]:
        """Two parts, both prepared with what was learnt from the first alone."""
        everything = np.arange(self.n_rows)
        return self.splitter(self, everything[train_rows], everything[test_rows])
