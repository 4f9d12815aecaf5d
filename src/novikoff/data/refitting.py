"""A preparation learnt again from some of its rows, as each fold of a cross-validation needs.

The prepared rows hold all that this takes, since they flag their gaps: no file is read again.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.column_sums import ColumnSums, SparseSums
from novikoff.data.matrix import dense, is_sparse, side_by_side, unit_rows
from novikoff.data.preparation import LEAST_PAIR_ROWS, Input, Preparation, rarities_of
from novikoff.data.source import Array, Matrix


def refitted(
    old: Preparation, X: Matrix, train: Array, weights: Array | None
) -> tuple[Preparation, Matrix, Any]:
    """The preparation that the rows `train` give, all of X under it, and the features it keeps."""
    plain = all(column.holds_numbers and not column.flags_gaps for column in old.inputs)
    if old.normalize or (plain and old.scales is None):  # a row's length cannot be had back
        return old, X, slice(None)
    if not old.inputs:
        X, sums = old.values_in_user_units(X), SparseSums()
        sums.add(X[train])
        new = replace(old, scales=sums.scales(0, old.n_features))
        return new, new.standardized(X), slice(None)
    times = np.bincount(train, None if weights is None else weights[train], X.shape[0]) * 1.0
    centres, scales = np.zeros(old.n_features), np.ones(old.n_features)
    centres[:], scales[:] = old.centres or 0, 1 if old.scales is None else old.scales
    inputs, parts, kept = [], [], []
    for column, place in old.places():
        part, at = X[:, place], place.start
        if column.holds_numbers:
            column, part, centres[at], scales[at] = _numbers(
                column, dense(part), times, centres[at], None if old.scales is None else scales[at]
            )
            part, used = type(X)(part) if is_sparse(X) else part, np.arange(column.width)
        else:
            column, part, used = (_words if column.words else _categories)(column, part, times)
        inputs.append(column)
        parts.append(part)
        kept += (at + used).tolist()
    new = replace(
        old,
        n_features=len(kept),
        inputs=tuple(inputs),
        centres=old.centres and tuple(centres[kept].tolist()),
        scales=old.scales and tuple(scales[kept].tolist()),
    )
    return new, side_by_side(parts), kept


def _numbers(
    column: Input, part: Array, times: Array, centre: float, scale: float | None
) -> tuple[Input, Array, float, float]:
    """The values stay measured from the old centre, which keeps the digits of large numbers."""
    gaps = part[:, 1] > 0 if column.flags_gaps else np.zeros(len(part), bool)
    values, train = np.where(gaps, np.nan, part[:, 0] * (scale or 1)), times > 0
    sums = ColumnSums(1, spread=scale is not None)
    sums.add(values[train, None], times[train])
    values[gaps] = mean = sums.means().item()
    column = replace(column, fill=float(centre + mean), flags_gaps=bool(gaps[train].any()))
    shift, scale = (0.0, 1.0) if scale is None else (v.item() for v in sums.centres_and_scales())
    features = [(values - shift) / scale, gaps][: column.width]
    return column, np.column_stack(features), centre + shift, scale


def _categories(column: Input, part: Matrix, times: Array) -> tuple[Input, Matrix, Array]:
    names = column.categories or ()
    rows, places = part[:, : len(names)].nonzero()
    codes = np.full(len(times), len(names))
    codes[rows] = places
    gaps = dense(part[:, [-1]])[:, 0] * column.flags_gaps > 0
    totals = np.bincount(codes, times * ~gaps, len(names) + 1)[:-1]
    used = np.flatnonzero(totals) if totals.any() else np.arange(1)
    codes[gaps] = totals.argmax()
    flags, fill = bool(times @ gaps), column.fill and names[totals.argmax()]
    column = replace(
        column, fill=fill, categories=tuple(names[at] for at in used), flags_gaps=flags
    )
    rows = np.flatnonzero(np.isin(codes, used))
    places = np.searchsorted(used, codes[rows])
    if flags:
        rows = np.append(rows, np.flatnonzero(gaps))
        places = np.append(places, np.full(gaps.sum(), len(used)))
        used = np.append(used, len(names))
    shape = len(codes), len(used)
    if is_sparse(part):
        return column, type(part)((np.ones(len(rows)), (rows, places)), shape), used
    part = np.zeros(shape)
    part[rows, places] = 1
    return column, part, used


def _words(column: Input, part: Matrix, times: Array) -> tuple[Input, Matrix, Array]:
    words, rows = column.words or (), times @ (part != 0)
    least = np.array([LEAST_PAIR_ROWS * (" " in word) for word in words])
    used = np.flatnonzero((rows > 0) & (rows >= least)) if rows.any() else np.arange(1)
    rarities, part = rarities_of(times.sum(), rows[used]), part[:, used]
    part.data *= (rarities / np.array(column.rarities)[used])[part.indices]
    words = tuple(words[at] for at in used.tolist())
    return replace(column, words=words, rarities=rarities), unit_rows(part), used
