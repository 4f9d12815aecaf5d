"""Seeded data for the benchmarks."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize


def labels(X, classes: int, noise: float, random: np.random.Generator) -> np.ndarray:
    """From a random linear rule, with a share `noise` of them moved to another class."""
    y = (X @ random.standard_normal((X.shape[1], classes)).astype(X.dtype)).argmax(axis=1)
    flipped = random.random(len(y)) < noise
    return np.where(flipped, (y + random.integers(1, classes, len(y))) % classes, y)


def dense(seed: int, rows: int, columns: int, classes=2, noise=0.0, dtype=np.float64):
    random = np.random.default_rng([seed, rows, columns])
    X = random.standard_normal((rows, columns), dtype)
    return X, labels(X, classes, noise, random)


def scattered(seed: int, rows: int, columns: int, entries: int, classes=2, noise=0.0):
    """Sparse rows with `entries` values each, in columns drawn evenly."""
    random = np.random.default_rng([seed, rows, columns])
    band = columns // entries
    indices = random.integers(0, band, (rows, entries), np.int32)
    indices += np.arange(entries, dtype=np.int32) * band
    starts = np.arange(rows + 1, dtype=np.int32) * entries
    X = sparse.csr_matrix((random.random(indices.size), indices.ravel(), starts), (rows, columns))
    return X, labels(X, classes, noise, random)


def wordy(seed: int, rows: int, columns: int, entries: int, classes=2, noise=0.0):
    """Sparse rows like documents: about `entries` words each, by Zipf's law, weighted by rarity."""
    random = np.random.default_rng([seed, rows, columns])
    starts = np.concatenate([[0], np.cumsum(random.geometric(1 / entries, rows) + 4)])
    ranks = (columns ** random.random(starts[-1])).astype(np.int32)
    places = random.permutation(columns).astype(np.int32)[ranks]
    X = sparse.csr_matrix((np.log(ranks + 1.0), places, starts), (rows, columns))
    X.sum_duplicates()
    X = normalize(X)
    return X, labels(X, classes, noise, random)


def drawn_shapes(seed: int, count: int, most_values: float) -> list[tuple[int, int]]:
    """Rows and columns, evenly spread on a log scale, so that a new seed tries new shapes."""
    random = np.random.default_rng(seed)
    shapes = []
    while len(shapes) < count:
        rows, columns = (round(10**power) for power in random.uniform([2, 0.3], [7, 3.7]))
        if rows * columns <= most_values and rows > 2 * columns:
            shapes.append((rows, columns))
    return sorted(shapes)
