"""Rows as the user knows them: by their number in the file. `data` is a Dataset or a stream."""

from collections.abc import Callable
from typing import Any

import numpy as np

from novikoff.data.source import Array


def numbering(data: Any) -> Callable[[Array], Array]:
    """From positions in the data to numbers in the file. A stream works them out when asked."""
    numbers = data.row_numbers
    return numbers if callable(numbers) else numbers.take


def row_numbers(rows: Array, data: Any) -> list[int]:
    return np.asarray(numbering(data)(rows)).tolist()


def row_files(rows: Array, data: Any) -> list[str]:
    """The file that each row is in, if there are several."""
    names = getattr(data, "file_names", None)
    return names(rows) if names and len(set(names([0, data.n_rows - 1]))) > 1 else []


def row_places(rows: Array, data: Any) -> list[Any]:
    """Such as `7`, or `second.csv:7` if there are several files."""
    numbers = row_numbers(rows, data)
    in_files = [f"{file}:{row}" for file, row in zip(row_files(rows, data), numbers, strict=False)]
    return in_files or numbers
