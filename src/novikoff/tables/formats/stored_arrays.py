"""NumPy, MATLAB and Matrix Market files. Names and shapes tell which arrays are X and y."""

from collections.abc import Iterator
from functools import partial
from math import prod
from typing import Any

import numpy as np

from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.tables.formats import isolation
from novikoff.tables.formats.arrays import ArrayReader, SparseReader, array_reader
from novikoff.tables.formats.plain_file import PlainFile
from novikoff.tables.read_options import ReadOptions, pick
from novikoff.tables.reader import Reader
from novikoff.util.language import _
from novikoff.util.limits import SAVE_TO_STREAM, check_memory
from novikoff.util.wording import listed

X_NAMES = ("x", "data", "features", "images", "inputs", "fea")
Y_NAMES = ("y", "labels", "label", "target", "targets", "gnd")


def npy_reader(file: PlainFile) -> Reader:
    try:
        array = np.load(file.path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # the header is parsed as Python, and fails in many ways
        message = _("Cannot read {file} as an array of numbers: {cause}")
        raise InputError(message.format(file=file.name, cause=error)) from error
    # That parsing is not safe on two threads at once, so it is not repeated.
    order = "C" if array.flags.c_contiguous else "F"
    layout = {"dtype": array.dtype, "offset": array.offset, "shape": array.shape, "order": order}
    return ArrayReader(file.name, partial(_mapped, file, layout))


def _mapped(file: PlainFile, layout: dict[str, Any]) -> Array:
    """Mapped anew for each piece, so that pages which have been read do not stay resident."""
    file.read(0, 0)  # refuses a file that has changed
    return np.memmap(file.path, mode="r", **layout)


def npz_reader(file: PlainFile, options: ReadOptions) -> Reader:
    try:
        with np.load(file.path, allow_pickle=False) as stored:
            arrays = dict(stored)
        if {"format", "shape", "data"} <= arrays.keys():
            from scipy.sparse import load_npz

            return SparseReader(file.name, load_npz(file.path))
    except Exception as error:
        message = _("Cannot read {file} as arrays of numbers: {cause}")
        raise InputError(message.format(file=file.name, cause=error)) from error
    return _chosen(file.name, arrays, options)


def matrix_market_reader(file: PlainFile, options: ReadOptions) -> Reader:
    return _chosen(file.name, {"X": isolation.load_isolated(_load_matrix, file)}, options)


def _load_matrix(file: PlainFile) -> Any:
    from scipy.io import mminfo, mmread

    # An open file, since on Windows the parser cannot open a path that is not ASCII.
    with open(file.path, "rb") as stream:
        n_rows, _width, n_values = mminfo(stream)[:3]
    check_memory(file.name, 24 * (n_rows + n_values), _(SAVE_TO_STREAM))
    with open(file.path, "rb") as stream:
        return mmread(stream, spmatrix=False)


def matlab_reader(file: PlainFile, options: ReadOptions) -> Reader:
    if not (arrays := isolation.load_isolated(_load_matlab, file)):
        message = _("{file} holds no array. Save a MATLAB table as CSV, with writetable.")
        raise InputError(message.format(file=file.name))
    return _chosen(file.name, arrays, options)


def _load_matlab(file: PlainFile) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    shapes = [shape for _name, shape, kind in whosmat(file.path) if kind != "sparse"]
    check_memory(file.name, 8 * sum(map(prod, shapes)), _(SAVE_TO_STREAM))
    return dict(_matlab_arrays(loadmat(file.path, appendmat=False, spmatrix=False)))


def _matlab_arrays(variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The arrays among the variables and the fields of structs. A cell gives its one value."""
    for name, value in variables.items():
        if is_sparse(value):
            columns = value.tocsc()
            columns.check_format()
            yield name, columns
        elif type(value) is not np.ndarray or name.startswith("__"):
            continue
        elif value.dtype.names and value.size == 1:
            fields = {f"{name}.{field}": value[field].item() for field in value.dtype.names}
            yield from _matlab_arrays(fields)
        elif value.dtype == object:
            if all(np.size(cell) <= 1 and cell.dtype.kind in "fiubU" for cell in value.flat):
                cells = [cell.item() if cell.size else None for cell in value.flat]
                yield name, np.array(cells, object).reshape(value.shape)
        elif not value.dtype.names:
            yield name, value


def _chosen(file: str, arrays: dict[str, Any], options: ReadOptions) -> Reader:
    name = _table_name(file, arrays, options.sheet)
    X = arrays.pop(name)
    y = None if options.labels is not None else _labels_name(file, arrays, name, X.shape)
    labels = None if y is None else dense(arrays.pop(y)).ravel()
    notes = []
    if labels is not None and len(labels) != X.shape[0]:
        X = X.T
        note = _("Took each column of {array} as a point, since {labels} has a label for each.")
        notes.append(note.format(array=name, labels=y))
    if unused := [other for other, array in arrays.items() if prod(array.shape) > 1]:
        note = _("Read {arrays}, not {others}; --sheet picks another array.")
        notes.append(note.format(arrays=listed([name, y] if y else [name]), others=listed(unused)))
    reader = array_reader(file, X, labels)
    reader.notes = notes
    return reader


def _table_name(file: str, arrays: dict[str, Any], wanted: str | int | None) -> str:
    if wanted is not None:
        return list(arrays)[pick(wanted, list(arrays), "--sheet")]
    tables = [name for name in arrays if _key(name) in X_NAMES]
    tables = tables or [name for name, array in arrays.items() if not _is_vector(array)]
    tables = tables or [name for name in arrays if _key(name) not in Y_NAMES] or [*arrays]
    if len(tables) > 1:
        message = _("{file} holds {arrays}. Say which to read with --sheet.")
        raise InputError(message.format(file=file, arrays=listed(tables)))
    return tables[0]


def _labels_name(
    file: str, arrays: dict[str, Any], table: str, shape: tuple[int, ...]
) -> str | None:
    """A vector with a value for each row; or, if it is named as the labels, for each column."""
    partners = {table.lower().replace("x", "y", 1), table.lower().replace("data", "labels", 1)}
    named = [name for name in arrays if name.lower() in partners]
    named = named or [name for name in arrays if _key(name) in Y_NAMES]
    lengths = shape if named and len(shape) == 2 else shape[:1]
    fitting = [
        name
        for name in named or arrays
        if _is_vector(arrays[name]) and prod(arrays[name].shape) in lengths
    ]
    if len(fitting) > 1:
        message = _("In {file}, {arrays} could be the labels. Name one y.")
        raise InputError(message.format(file=file, arrays=listed(fitting, "or")))
    if named and not fitting:
        message = _("In {file}, {array} does not have one label for each row of data.")
        raise InputError(message.format(file=file, array=named[0]))
    return fitting[0] if fitting else None


def _key(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _is_vector(array: Any) -> bool:
    return sum(length > 1 for length in array.shape) <= 1
