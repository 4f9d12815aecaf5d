"""A file's rows, prepared for training, with an account of what was done to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.prepared_rows import marked, unmarked
from novikoff.data.refitting import refitted
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError

UNKNOWN, UNLABELLED = -1, -2  # the codes of a label that is not a class, and of a missing one
MOST_NAMES = 1 << 20  # a summary does not spell out more of x1, x2, ...
PICKLE_VERSION = 1
BY_ROW = ("X", "remainders", "y", "codes", "weights", "groups", "row_numbers", "ids")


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
            "dates": [column.name for column in inputs if column.dates],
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
    """A table that `read` has prepared. Estimators and models take it in place of X and y.

    Attributes
    ----------
    X : ndarray or scipy.sparse.csr_array
        The prepared rows, with a column for each of `feature_names`.
    y : ndarray or None
        The labels, or None if the file has none.
    classes : ndarray
        The different labels. Of two, the second is the positive one.
    codes : ndarray or None
        Each label's position in `classes`.
    weights : ndarray or None
        How many times each row counts, or None for once.
    groups : ndarray or None
        A number for each row's group, if `read` was given `groups`.
    row_numbers : ndarray
        The line or sheet row of each row, from 1.
    ids : ndarray or None
        The cells of the column `id_name`, which names the rows.
    texts : dict
        The cells of each column that was read as text.
    preparation : Preparation
        How the columns became features.
    notes : list of str
        Whatever was guessed, left out, filled or merged.
    """

    X: Matrix
    remainders: Matrix | None = None  # what X lost of whole numbers past 2^53, as sparse rows
    y: Array | None
    codes: Array | None
    weights: Array | None = None
    groups: Array | None = None
    row_numbers: Array
    ids: Array | None
    id_name: str | None = None
    texts: dict[str, Array] = field(default_factory=dict)
    read_like_model: bool = False  # if so, the preparation owes nothing to these rows

    def __post_init__(self) -> None:
        if self.preparation.centres is not None or self.preparation.scales is not None:
            vars(self)["X"] = marked(self.X)

    def split(self, train_rows: Any, test_rows: Any) -> tuple[Dataset, Dataset]:
        """Make two parts, both prepared with what is learnt from the first alone.

        Parameters
        ----------
        train_rows, test_rows : array-like or slice
            Positions among the rows, from 0.

        Returns
        -------
        train, test : Dataset
        """
        train, test = (np.arange(self.n_rows)[rows] for rows in (train_rows, test_rows))
        preparation, X, remainders = self.preparation, unmarked(self.X), self.remainders
        if not self.read_like_model:
            preparation, X, kept = refitted(preparation, X, train, self.weights)
            remainders = None if remainders is None else remainders[:, kept]
        whole = replace(self, preparation=preparation, X=X, remainders=remainders)
        return whole._part(train), whole._part(test)

    def _part(self, rows: Array) -> Dataset:
        taken = {name: v[rows] for name in BY_ROW if (v := getattr(self, name)) is not None}
        flags = {c.name: at.stop - 1 for c, at in self.preparation.places() if c.flags_gaps}
        filled = {name: int((taken["X"][:, [at]] != 0).sum()) for name, at in flags.items()}
        return replace(
            self,
            **taken,
            n_rows=len(rows),
            filled={name: n for name, n in filled.items() if n},
            texts={name: cells[rows] for name, cells in self.texts.items()},
        )

    def __getstate__(self) -> dict[str, Any]:
        """Plain values and arrays, which name no other class of ours and no folder."""
        options = dict(self.options)
        if "labels" in options:
            options["labels"] = PurePath(options["labels"]).name
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        plain = {"X": unmarked(self.X), "preparation": self.preparation.to_json()}
        return state | plain | {"options": options, "version": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("version", 0) > PICKLE_VERSION:
            raise InputError("This pickle was written by a newer novikoff. Upgrade novikoff.")
        if "version" in state:  # earlier releases stored the objects themselves
            state = state | {"preparation": Preparation.from_json(state["preparation"])}
        given = {field.name: state[field.name] for field in fields(self) if field.name in state}
        vars(self).update(vars(Dataset(**given)))
