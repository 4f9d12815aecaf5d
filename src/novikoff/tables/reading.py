"""The one way in: a file as people saved it, to rows that a model can use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.data.cells import Value
from novikoff.data.dataset import UNKNOWN, UNLABELLED, Dataset
from novikoff.data.preparation import Label
from novikoff.data.source import Array, Matrix, Progress
from novikoff.tables.intake import Intake
from novikoff.tables.prepare.classes import as_labels
from novikoff.tables.prepare.deciding import Decided, decide, surveyed, with_account
from novikoff.tables.read_options import ReadOptions
from novikoff.tables.table import Column, Table, joined, row_weights
from novikoff.util.limits import check_memory
from novikoff.util.threads import in_order_on_threads

PIECE_BYTES = 1 << 23
MOST_LABEL_BYTES = 1 << 25

Tables = list[tuple[str, Table]]  # each with the name of its file


def read(
    path: Any,
    *,
    labels: Any = None,
    target: str | int | None = None,
    sheet: str | int | None = None,
    drop: Any = (),
    features: Any = (),
    categorical: Any = (),
    text: Any = (),
    weights: str | int | None = None,
    case: str | None = None,
    na: Any = None,
    missing: str = "fill",
    standardize: bool = False,
    positive: Any = None,
    classes: Any = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    like: Any = None,
    every_row: bool = False,
    progress: Progress | None = None,
) -> Dataset:
    """Read a table, a spreadsheet, a libsvm file, a data frame, or a list of like files.

    Columns and sheets are given by name, or by number from 1. The label is `target`, else a
    column named as one, else the last; or it comes from the file `labels`. Ids, row numbers and
    dates are left out, words become categories, and missing cells are filled. Columns named in
    `text` become a feature for each word, as does free text if there is no other feature. `notes`
    in the result says which of these happened.

    With `like`, a fitted or loaded model, the columns are prepared as that model's were, and
    labels are optional. `every_row` then keeps rows that have no label or one outside `classes`.
    """
    na = "" if isinstance(na, list | tuple) and not na else na  # or `options` would forget it
    given = locals()
    options = ReadOptions(**{name: given[name] for name in ReadOptions.__dataclass_fields__})
    intake = Intake(path, options, like, every_row)
    tables: Tables = []

    def scan() -> Iterator[tuple[str, Table]]:
        tables.clear()
        for named in _tables(intake, progress):
            tables.append(named)
            yield named

    decided = decide(intake, scan)
    return as_dataset(intake, decided, tables, keep=False)


def _tables(intake: Intake, progress: Progress | None = None) -> Iterator[tuple[str, Table]]:
    # The cells are held both as they were read and as they are prepared.
    check_memory(intake.name, 2 * intake.expansion * intake.n_bytes)
    # Splitting text into words takes many times its size for a moment.
    has_text = set(intake.first.verbatim) - {intake.roles.id}
    for piece, table in intake.scan(PIECE_BYTES // (3 if has_text else 1), progress=progress):
        yield piece.reader.name, table


def as_dataset(intake: Intake, decided: Decided, tables: Tables, keep: bool = True) -> Dataset:
    """Unless it is to `keep` the cells, it will read the whole file again if it is split."""
    parts = [table for _, table in tables]
    y = codes = None
    if intake.target_name is not None:
        columns = [table.label for table in parts if table.label is not None]
        codes = np.concatenate([decided.codes(column) for column in columns])
        y = _spelt_labels(decided.classes, codes, columns)
    if codes is not None and (codes == UNLABELLED).all():
        y = codes = None
    at = decided.roles.id
    account: dict[str, Any] = decided.account | {"n_rows": sum(map(len, parts))}
    return Dataset(
        **account,
        X=as_matrix(intake, decided, tables),
        remainders=decided.preparer.remainders(parts),
        y=y,
        codes=codes,
        weights=row_weights(parts),
        row_numbers=np.concatenate([table.rows for table in parts]),
        ids=None if at is None else _spelt([table.column(at) for table in parts]),
        id_name=None if at is None else intake.first.names[at],
        splitter=Splitter(intake, decided, tables if keep else None),
    )


def as_matrix(intake: Intake, decided: Decided, tables: Tables) -> Matrix:
    prepare, width = decided.preparer, decided.preparation.n_features
    if intake.first.sparse:
        return prepare.from_sparse([table for _, table in tables])
    if decided.preparation.makes_sparse_rows:
        return _appended(in_order_on_threads(lambda job: prepare.sparse_rows(*job), tables))
    dtype = np.result_type(*{prepare.dtype(table) for _, table in tables})
    n_rows = sum(len(table) for _, table in tables)
    check_memory(intake.name, n_rows * width * dtype.itemsize)
    X = np.zeros((n_rows, width), dtype)
    shares = np.split(X, np.cumsum([len(table) for _, table in tables[:-1]], dtype=int))
    jobs = [(*named, share) for named, share in zip(tables, shares, strict=True)]
    for _done in in_order_on_threads(lambda job: prepare.fill(*job), jobs):
        pass
    return X


def _appended(parts: Iterator[Matrix]) -> Matrix:
    """Slower than `stacked_sparse`, but the arrays grow in place, so no part need be kept."""
    from scipy.sparse import csr_array

    first = next(parts)
    data, indices, lengths = first.data.copy(), first.indices.copy(), [np.diff(first.indptr)]
    for part in parts:
        for array, more in ((data, part.data), (indices, part.indices)):
            array.resize(len(array) + len(more), refcheck=False)
            array[len(array) - len(more) :] = more
        lengths.append(np.diff(part.indptr))
    kind = np.int32 if len(data) < 2**31 else np.int64
    starts = np.concatenate([[0], *lengths]).cumsum().astype(kind)
    shape = (len(starts) - 1, first.shape[1])
    return csr_array((data, indices.astype(kind, copy=False), starts), shape)


def _spelt_labels(classes: Array, codes: Array, columns: Sequence[Column]) -> Array:
    """The labels as the classes spell them. Any other is as the file has it; a missing one None."""
    if codes.min(initial=0) >= 0:
        # An array of text gives every row the room of the longest label.
        is_vast = classes.dtype.kind == "U" and len(codes) * classes.itemsize > MOST_LABEL_BYTES
        return (classes.astype(object) if is_vast else classes)[codes]
    y = classes.astype(object)[np.maximum(codes, 0)]
    y[codes == UNKNOWN], y[codes == UNLABELLED] = _spelt(columns)[codes == UNKNOWN], None
    if len(set(map(type, y))) == 1:
        return np.array(y.tolist())
    return y


def _spelt(columns: Sequence[Column]) -> Array:
    """Cells as whole numbers if they all are, or else as text."""
    if all(column.words is None for column in columns):
        values = np.concatenate([column.values for column in columns])
        if (values == np.floor(values)).all() and np.abs(values).max(initial=0) < 2**63:
            return values.astype(np.int64)

    def as_cell(value: Value) -> Label:
        return value if isinstance(value, str) else as_labels([value])[0]

    return np.concatenate([column.mapped(as_cell, None, object) for column in columns])


@dataclass
class Splitter:
    """Does `Dataset.split`, from the cells as they were before they were prepared."""

    intake: Intake
    decided: Decided
    tables: Tables | None

    def __call__(self, data: Dataset, train: Array, test: Array) -> tuple[Dataset, Dataset]:
        intake, roles = self.intake, self.decided.roles
        tables = [table for _, table in self.tables or _tables(intake)]
        whole = tables[0] if len(tables) == 1 else joined(tables)
        self.tables = [(intake.name, whole)]
        parts = [[(intake.name, whole.take(rows))] for rows in (train, test)]
        spread = intake.options.standardize and intake.like is None
        surveys = [surveyed(intake, roles, part, spread) for part in parts]
        preparation = data.preparation
        if intake.like is None:
            preparation = surveys[0].fitted(preparation, roles)
        first, second = (
            as_dataset(intake, with_account(intake, survey, roles, preparation, data.classes), part)
            for survey, part in zip(surveys, parts, strict=True)
        )
        return first, second
