"""How a file's columns became the model's features, kept so that other files get the same."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from novikoff.data.cells import Lookup
from novikoff.data.matrix import is_sparse, side_by_side, unit_rows
from novikoff.data.preparation_checks import faulty_field
from novikoff.data.prepared_rows import unmarked
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.util.language import _

Label: TypeAlias = int | bool | str

# Older stored forms lack these, so each is stored only if it is not the default.
OPTIONAL = (
    *("words", "rarities", "pairs", "dates", "flags_gaps"),
    *("na", "keep_case", "codes", "spellings", "normalize"),
)
X0 = "x0"
LOG_DIGITS = 6  # of logarithms, whose last bits differ between machines
LEAST_PAIR_ROWS = 2  # a pair of words that one row has could only name that row
# Rows are sparse if they are wider than this, and under one value in `SPARSE_FROM` is not zero.
DENSE_UP_TO, SPARSE_FROM = 256, 8
MOST_UNUSED_STORED = 1024  # of the scales of sparse rows; past that only the used ones are stored


@dataclass(frozen=True, eq=False)
class NumberedNames(Sequence[str]):
    """x1, x2, ... made on demand, since sparse data can have millions of columns."""

    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [f"x{number}" for number in self.numbers[at]]
        return f"x{self.numbers[at]}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self[:] == list(other)

    def tolist(self) -> list[str]:
        return self[:]


@dataclass(frozen=True, eq=False)
class SparseScales(Sequence[float]):
    """A scale for each of `width` columns. It is 1 but in the `used` ones, which are in order."""

    width: int
    used: Array
    values: Array

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, at: Any) -> Any:
        return self.take(np.array(range(self.width)[at], np.int64)).tolist()

    def __iter__(self) -> Iterator[float]:
        return iter(np.asarray(self).tolist())

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        scales = np.ones(self.width, dtype)
        scales[self.used] = self.values
        return scales

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SparseScales):
            return isinstance(other, Sequence) and np.array_equal(self, other)
        used = np.union1d(self.used, other.used)
        return self.width == other.width and np.array_equal(self.take(used), other.take(used))

    def take(self, columns: Array) -> Array:
        if columns.size >= self.width:  # a table of them all is then no larger, and is faster
            return np.asarray(self)[columns]
        places = np.searchsorted(self.used, columns)
        found = np.append(self.used, -1)[places] == columns
        return np.where(found, np.append(self.values, 1.0)[places], 1.0)

    def to_json(self) -> Any:
        if self.width - len(self.used) <= max(MOST_UNUSED_STORED, len(self.used)):
            return list(self)
        return {"columns": self.used.tolist(), "values": self.values.tolist()}


def scales_at(scales: Sequence[float], columns: Array) -> Array:
    return (scales if isinstance(scales, SparseScales) else np.array(scales, float)).take(columns)


def rarities_of(n_rows: float, rows_with_word: Array) -> tuple[float, ...]:
    """Each word's inverse document frequency, smoothed as scikit-learn smooths it."""
    return tuple((1 + np.log((1 + n_rows) / (1 + rows_with_word))).round(LOG_DIGITS).tolist())


@dataclass(frozen=True)
class Input:
    """A column of the file that the model uses.

    Attributes
    ----------
    name : str
    fill : float, str or None
        What takes the place of a missing cell.
    categories : tuple of str or None
        Of a column of categories. Each becomes a 0/1 feature.
    words, rarities : tuple or None
        Of a column of text. Each word becomes a feature, and is multiplied by its rarity.
    pairs : bool
        Whether the text gives pairs of words, and shapes in place of long runs of digits.
    dates : str or None
        Of a column of dates, which become days since 1970: how the training file wrote them.
    flags_gaps : bool
        Whether the column ends in a 0/1 feature that says that its cell was empty.
    """

    name: str
    fill: float | str | None = None
    categories: tuple[str, ...] | None = None
    words: tuple[str, ...] | None = None
    rarities: tuple[float, ...] | None = None
    pairs: bool = False
    dates: str | None = None
    flags_gaps: bool = False

    @property
    def holds_numbers(self) -> bool:
        return self.categories is None and self.words is None

    @property
    def width(self) -> int:
        values = 1 if self.holds_numbers else len(self.categories or self.words or ())
        return values + self.flags_gaps

    @property
    def feature_names(self) -> list[str]:
        if self.words is not None:
            return [f"{self.name}:{word}" for word in self.words]
        names = [f"{self.name}={category}" for category in self.categories or ()] or [self.name]
        return names + [f"{self.name} is empty"] * self.flags_gaps


@dataclass(frozen=True)
class Preparation:
    """How a file's columns became features. docs/reading.md describes each field."""

    n_features: int
    inputs: tuple[Input, ...] = ()  # empty when features are known only by number
    first_index: int = 1  # the number of the first feature, as a libsvm file counts
    columns: tuple[str, ...] = ()  # every column of the training file, in its order
    named: bool = False  # whether that file named its columns
    target: str | None = None
    id_column: str | None = None
    positive: Label | None = None  # the label that was set against the rest
    only: tuple[Label, ...] | None = None  # rows with any other label were left out
    centres: tuple[float, ...] | None = None  # a feature is (value - centre) / scale
    scales: Sequence[float] | None = None
    na: tuple[str, ...] | None = None  # the marks of a missing cell, if not the usual ones
    keep_case: tuple[str, ...] = ()  # the columns, the label among them, where `a` is not `A`
    codes: tuple[str, ...] = ()  # likewise, where `1.10` is not `1.1`
    spellings: tuple[str, ...] = ()  # of the classes, if the file wrote TRUE or +1
    normalize: bool | str = False  # whether rows get length 1; "x0" first puts a 1 before each

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def cache(self) -> dict[str, Any]:
        """Holds the encoder, whose tables take longer to build than a row takes to predict."""
        return {}

    @classmethod
    def plain(cls, n_features: int, names: Sequence[str] | None = None) -> Preparation:
        """For a model that was fitted on a bare array or data frame."""
        if names is None:
            return cls(int(n_features))
        columns = tuple(map(str, names))
        return cls(int(n_features), tuple(map(Input, columns)), columns=columns, named=True)

    @cached_property
    def features(self) -> Sequence[str]:
        """The input columns that are used."""
        if self.inputs:
            return [column.name for column in self.inputs]
        stop = self.first_index + self.n_features - (self.normalize == X0)
        return NumberedNames(range(self.first_index, stop))

    @cached_property
    def feature_names(self) -> Sequence[str]:
        """The prepared columns, with one for each category or word."""
        names = [name for column in self.inputs for name in column.feature_names] or self.features
        return [X0, *names[:]] if self.normalize == X0 else names

    def places(self) -> Iterator[tuple[Input, slice]]:
        """Each input, and the prepared columns that it becomes."""
        start = int(self.normalize == X0)
        for column in self.inputs:
            yield column, slice(start, start := start + column.width)

    def known(self, name: str | None, values: Sequence[Any]) -> Lookup:
        """The categories of a column, or the classes of the label, to match cells against."""
        return Lookup(values, name in self.keep_case, name in self.codes)

    def extends(self, other: Preparation) -> bool:
        """Whether this is the other, but for any categories, words and columns that were added."""
        names = [[column.name for column in each.inputs] for each in (self, other)]
        if names[0] != names[1] or self.n_features < other.n_features:
            return False
        if (self.positive, self.normalize) != (other.positive, other.normalize):
            return False
        places = (
            other.positions_in(self).tolist() if self.inputs or self.centres or self.scales else []
        )

        def kept(name: str) -> bool:
            mine, theirs = getattr(self, name), getattr(other, name)
            if mine is None or theirs is None:
                return mine is theirs
            return all(mine[new] == theirs[old] for old, new in enumerate(places))

        return kept("feature_names") and kept("centres") and kept("scales")

    def positions_in(self, grown: Preparation) -> Array:
        """Where each feature is in a preparation that was extended from this one."""
        positions = np.arange(self.n_features)
        for (column, old), (_column, new) in zip(self.places(), grown.places(), strict=True):
            positions[old] += new.start - old.start
            if column.flags_gaps:  # new categories come before the flag
                positions[old.stop - 1] = new.stop - 1
        return positions

    @property
    def was_read(self) -> bool:
        """Whether it came from the cells of a table, rather than from bare numbers."""
        return bool(self.inputs) and (self.inputs[0].fill is not None or self.has_text)

    @property
    def has_text(self) -> bool:
        return any(column.words is not None for column in self.inputs)

    @property
    def makes_sparse_rows(self) -> bool:
        """Whether a table's prepared rows are a CSR matrix."""
        widest = max(DENSE_UP_TO, SPARSE_FROM * len(self.inputs))
        return self.has_text or (bool(self.inputs) and self.n_features > widest)

    def in_user_units(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """The same planes over the values in the file, rather than the standardized ones."""
        if self.scales is not None:
            # Zeros that are never written take no memory, and most of a wide model is zeros.
            given, used, coef = coef, np.nonzero(coef), np.zeros(coef.shape)
            coef[used] = given[used] / scales_at(self.scales, used[-1])
        if self.centres is not None:
            intercept = intercept - coef @ np.array(self.centres)
        return coef, intercept

    @np.errstate(all="ignore")
    def standardized(self, X: Matrix, remainders: Matrix | None = None) -> Matrix:
        """(X - centres) / scales. `remainders` are what X lost of whole numbers past 2^53."""
        if self.centres is not None:
            X = _plus(X, -np.array(self.centres, float))
            X = X if remainders is None else X + remainders
        return self._rescaled(X, np.divide)

    def before_normalizing(self) -> Preparation:
        width = self.n_features - (self.normalize == X0)
        return replace(self, normalize=False, n_features=width) if self.normalize else self

    def normalized(self, X: Matrix) -> Matrix:
        """The last step, for rows that `before_normalizing` has prepared."""
        if self.normalize == X0:
            X = side_by_side([np.ones((X.shape[0], 1), X.dtype), X])
        return unit_rows(X) if self.normalize else X

    def values_in_user_units(self, X: Matrix) -> Matrix:
        """The inverse of `standardized`."""
        X = self._rescaled(unmarked(X), np.multiply)
        return X if self.centres is None else _plus(X, np.array(self.centres, float))

    def _rescaled(self, X: Matrix, operation: np.ufunc) -> Matrix:
        if self.scales is None:
            return X
        if not is_sparse(X):
            return operation(X, np.array(self.scales, float))
        X = X.tocsr().astype(np.float64)
        operation(X.data, scales_at(self.scales, X.indices), out=X.data)
        return X

    def to_json(self) -> dict[str, Any]:
        stored = _stored(self) | {"inputs": [*map(_stored, self.inputs)]}
        if isinstance(self.scales, SparseScales):
            stored["scales"] = self.scales.to_json()
        return stored

    @classmethod
    def from_json(cls, stored: Any) -> Preparation:
        try:
            inputs = tuple(Input(**_with_tuples(column)) for column in stored["inputs"])
            given: dict[str, Any] = _with_tuples(stored) | {"inputs": inputs}
            missing = {field.name for field in fields(cls)} - {*stored, *OPTIONAL}
            fault = faulty_field(cls(**given), missing)
            if not fault and isinstance(scales := given["scales"], dict):
                used, values = (
                    np.array(scales["columns"], np.int64),
                    np.array(scales["values"], float),
                )
                given["scales"] = SparseScales(given["n_features"], used, values)
        except (TypeError, KeyError, AttributeError, OverflowError):
            message = _(
                "The stored preparation of the columns is damaged: a field is missing, unknown or "
                "of the wrong type."
            )
            raise InputError(message) from None
        if fault:
            message = _('The stored preparation of the columns is damaged: "{field}" is wrong.')
            raise InputError(message.format(field=fault))
        return cls(**given)


def _plus(X: Matrix, row: Array) -> Matrix:
    """With `row` added to each row. Sparse rows gain only its values that are not zero."""
    if not is_sparse(X):
        return X + row
    from scipy.sparse import csr_array

    return X + csr_array(np.ones((X.shape[0], 1))) @ csr_array(row[None])


def _stored(record: Input | Preparation) -> dict[str, Any]:
    return {
        field.name: list(value) if isinstance(value, tuple) else value
        for field in fields(record)
        if (value := getattr(record, field.name)) != field.default or field.name not in OPTIONAL
    }


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
