"""Fitting a sweep to the processor's caches."""

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.records import ROWS_AT_ONCE, Data

# Modest guesses, in bytes: of each core's two caches, the one they share, and a page of memory.
NEAREST, OWN, SHARED, PAGE = 24 << 10, 256 << 10, 16 << 20, 4096
PREFETCHED, SHORT_ROW = 6144, 128
LEAST_ROWS, FEW_ROWS = 4, 32


def stretch(row_bytes: int) -> int:
    """How many dense rows stay in the cache while one subproblem after another visits them."""
    return max(NEAREST // row_bytes, min(FEW_ROWS, OWN // row_bytes), LEAST_ROWS)


def lookahead(rows: int, row_bytes: int, in_sequence: bool) -> int:
    """Small data is in the cache already, and the processor reads on in sequence by itself."""
    cached = rows * row_bytes <= (SHARED if in_sequence else 4 * OWN)
    if cached or row_bytes >= PAGE or (in_sequence and row_bytes <= SHORT_ROW):
        return 0
    return max(min(PREFETCHED // row_bytes, FEW_ROWS), LEAST_ROWS)


def abreast(rows: int, row_bytes: int, in_sequence: bool) -> int:
    """Reading a few rows of one page side by side hides their sequence from the processor."""
    streamed = in_sequence and rows * row_bytes > SHARED
    return 1 if streamed and PAGE // 16 < row_bytes < PAGE // 2 else ROWS_AT_ONCE


def as_cached(data: Data) -> Data:
    """For rows that will be in the cache when they are visited."""
    return data._replace(lookahead=0, abreast=ROWS_AT_ONCE)


def padded(array: Array) -> Array:
    """A copy with room around it, since cores that write near each other both slow down."""
    margin = PAGE // 2 // array[0].nbytes + 1
    copy = np.empty((len(array) + 2 * margin, *array.shape[1:]), array.dtype)[margin:-margin]
    copy[:] = array
    return copy
