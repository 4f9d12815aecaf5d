"""Three ways to tell that rows are not the same as before, from the cheapest to the surest.

Pickles store the first and checkpoints the last, so neither may change. Certificates have a hash of
their own in proof/checker/, which shares no code with what it checks.
"""

import hashlib
import json
from zlib import crc32

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.matrix import is_sparse, stored_values
from novikoff.data.source import Array, Matrix

FEW_VALUES, MANY_VALUES = 256, 1 << 16


def sampled_checksum(X: Matrix, codes: Array) -> int:
    """Enough to tell a test set or another order, at no cost."""
    total = X.shape[0]
    for values in (stored_values(X).ravel(), codes):
        sample = values[:: len(values) // FEW_VALUES | 1].astype(np.float64)
        total = crc32(sample.tobytes(), total)
    return total


def whole_checksum(X: Matrix) -> list[int]:
    """Notices that an array in memory was changed by its owner, in the time of one read."""
    parts = _arrays(X)
    if not is_sparse(X):
        # A row's sum of bits misses swapped columns and pairs of signs. The sample shows those.
        parts = [np.einsum("ij->i", X.view(f"u{X.itemsize}")), X[:: X.size // MANY_VALUES + 1]]
    return [crc32(np.ascontiguousarray(part).data) for part in parts]


def sha256_of(data: Dataset) -> str:
    """Of its values, labels and weights."""
    digest = hashlib.sha256(json.dumps([data.X.shape, data.classes.tolist()]).encode())
    for array in (data.codes, *_arrays(data.X), data.weights):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _arrays(X: Matrix) -> list[Array]:
    return [X.data, X.indices, X.indptr] if is_sparse(X) else [X]
