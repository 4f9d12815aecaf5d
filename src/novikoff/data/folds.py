"""Splitting rows so that each part has its share of every class."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from novikoff.data.identical import copies
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.util.language import _


class Folds:
    """Folds in which no record is both trained on and held out.

    Copies of a record share a fold, and so do the rows of a group. A row whose whole weight counts
    different records, such as all the applicants to one department, is shared among the folds.
    """

    def __init__(self, X: Matrix, weights: Array | None, groups: Array | None) -> None:
        self.total = np.ones(X.shape[0]) if weights is None else weights
        counts = not (self.total % 1).any()
        self.original, copied = copies(X, self.total if counts else None)
        self.groups = groups
        self.shared = (self.total > 1) & ~copied & (counts and groups is None)

    def weights(self, strata: Array, count: int, seed: int) -> Iterator[tuple[Array, Array]]:
        """For each fold, each row's weight in training and its weight in the test."""
        whole = (self.total > 0) & ~self.shared
        units = (self.original if self.groups is None else self.groups)[whole]
        left = self.total[self.shared].astype(np.int64)
        most = len(np.unique(units)) + int(left.sum())
        if not (isinstance(count, Integral) and 2 <= count <= most):
            wanted = _("Cross-validation needs from 2 to {most} folds, not {count}.")
            if self.groups is not None:
                wanted = _("With {most} groups there can be from 2 to {most} folds, not {count}.")
            raise InputError(wanted.format(most=most, count=count))
        fold, random = np.full(len(whole), -1), np.random.default_rng(seed)
        fold[whole] = fold_numbers(strata[whole], units, count, seed)
        for k in range(count):
            held = self.total * (fold == k)
            held[self.shared] = taken = random.binomial(left, 1 / (count - k))
            left -= taken
            trained = self.total - held
            trained[np.isin(self.original, self.original[fold == k])] = 0  # copies in other groups
            if not trained.any():
                raise InputError(_("Every training row of a fold is a copy of a held-out row."))
            if held.any():
                yield trained, held


def fold_numbers(codes: Array, units: Array, count: int, seed: int) -> Array:
    """Each row's fold. Rows with the same number in `units` share one.

    The units are dealt in turn, class by class and the largest first. A unit of several classes
    goes with the rarest of them, which most needs spreading.
    """
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    classes, commonest_first = np.zeros(len(sizes), int), np.argsort(-np.bincount(codes)[codes])
    classes[units[commonest_first]] = codes[commonest_first]
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.lexsort((-sizes[order], classes[order]))]
    fold = np.empty(len(sizes), int)
    fold[order] = np.arange(len(sizes)) % count
    return fold[units]


def held_out(codes: Array, share: float, seed: int) -> tuple[Array, Array]:
    """The rows to train on, and about `share` of each class's rows to judge by."""
    sizes = np.bincount(codes)
    taken = np.minimum(np.ceil(sizes * share), sizes - 1)
    rows = np.random.default_rng(seed).permutation(len(codes))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    place_in_class = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held = place_in_class < taken[codes[rows]]
    if not held.any():
        raise InputError(_("There are too few rows to hold any out for early stopping."))
    return np.sort(rows[~held]), np.sort(rows[held])
