"""The one way in: a file as people saved it, to rows that a model can use."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.cells import value_key
from novikoff.data.dataset import UNKNOWN, UNLABELLED, Dataset
from novikoff.data.matrix import stacked
from novikoff.data.source import Array, Matrix, Progress
from novikoff.errors import InputError
from novikoff.features.table import Column, Table, past_exact, row_weights
from novikoff.tables.loader import TableLoader
from novikoff.tables.notes import account_of
from novikoff.tables.plan import Plan, plan_for
from novikoff.tables.read_options import Like, ReadOptions
from novikoff.tables.schema.classes import as_labels
from novikoff.util.language import _
from novikoff.util.limits import check_memory
from novikoff.util.threads import in_order_on_threads

PIECE_BYTES = 1 << 23
MOST_LABEL_BYTES = 1 << 25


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
    groups: str | int | None = None,
    case: str | None = None,
    na: Any = None,
    missing: str = "fill",
    standardize: bool = False,
    normalize: bool | str = False,
    positive: Any = None,
    classes: Any = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    format: str | None = None,
    like: Any = None,
    every_row: bool | str = False,
    progress: Progress | None = None,
) -> Dataset:
    """Read a table, and prepare its columns as features.

    Ids are left out, words become categories, text becomes tf-idf, dates become days, and missing
    cells are filled and flagged. The result's `notes` say which of these happened. Columns and
    sheets are given by name, or by number from 1.

    Parameters
    ----------
    path : path, open file, data frame, array, or list of paths
        A text table, spreadsheet, libsvm, ARFF, Parquet or other data file; or a folder with a
        folder of texts for each class. Several files must have the same columns.
    labels : path or array-like, optional
        The labels, if they are not among the columns.
    target : str or int, optional
        The label's column. By default it is the one that is clearly the likeliest.
    sheet : str or int, optional
        The sheet of a workbook, or the array of an npz or MATLAB file.
    drop, features : column or list of columns, optional
        Columns to leave out; or the only ones to use.
    categorical, text : column or list of columns, optional
        Columns to take as categories, or as text, whatever they hold.
    weights, groups : str or int, optional
        The column that says how much each row counts; the one that says which rows go together.
    case : {"keep", "fold"}, optional
        Whether values such as `AA` and `Aa` stay apart or become one.
    na : str or list, optional
        The marks of a missing cell, in place of the usual ones.
    missing : {"fill", "drop", "error"}, default="fill"
        What to do with a row that has a missing cell.
    standardize : bool, default=False
        Scale the number columns to mean 0 and deviation 1.
    normalize : bool or "x0", default=False
        Scale each row to length 1. With "x0", a constant feature x0 = 1 is added first.
    positive : label, optional
        The class to set against all the others.
    classes : list of labels, optional
        Keep only the rows of these classes.
    header : bool, optional
        Whether the first row names the columns.
    separator, encoding : str, optional
        Of a text file, if they are not found rightly.
    decimal : {"point", "comma"}, optional
        The decimal mark, for numbers such as `1,234`.
    day_first : bool, optional
        Whether `01/02/2024` is in February.
    format : {"text", "libsvm", "arff", "json"}, optional
        What a text file holds.
    like : estimator, model or Dataset, optional
        Prepare the columns as its own were. Labels are then optional.
    every_row : bool or "but totals", default=False
        With `like`, keep the rows that have no label, or one that the model left out, and
        any totals.
    progress : callable, optional
        Called now and then with what is being done, how much is done, and out of how much.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in two ways. The message names the cause.
    """
    na = "" if isinstance(na, list | tuple) and not na else na  # or `options` would forget it
    given = locals()
    options = ReadOptions(**{name: given[name] for name in ReadOptions.__dataclass_fields__})
    loader = TableLoader(path, options, like, every_row)
    # The cells are held both as they were read and as they are prepared.
    check_memory(loader.name, 2 * loader.expansion * loader.n_bytes)
    loader.piece_bytes, loader.keep = PIECE_BYTES // loader.text_factor, True
    loader.progress = progress
    plan = plan_for(loader)
    tables = plan.tables or [*plan.rows.scan(loader.scan())]
    return as_dataset(plan, account_of(plan), tables)


def extending(model: Any) -> Like:
    """For `like=`: read as the model's file was, but add the new categories, words and classes.

    The classes keep their positions, and `Preparation.positions_in` says where the features went.
    """
    return replace(Like.of(model), extend=True)


def as_dataset(plan: Plan, account: dict[str, Any], tables: Sequence[Table]) -> Dataset:
    schema, loader, y, codes = plan.schema, plan.loader, None, None
    if schema.target_name is not None:
        codes = np.concatenate([*map(plan.codes, tables)])
        y = _spelt_labels(plan.classes, codes, [table.label for table in tables if table.label])
    if codes is not None and (codes == UNLABELLED).all():
        y = codes = None

    def cells(at: int) -> list[Column]:
        return [table.column(at) for table in tables]

    texts = {
        column.name: np.concatenate([own.texts() for own in cells(at)])
        for at, column in schema.inputs.items()
        if column.words is not None
    }
    account = account | {"n_rows": sum(map(len, tables))}
    return Dataset(
        **account,
        X=as_matrix(plan, tables),
        remainders=None if plan.preparation.normalize else plan.encoder.remainders(tables),
        y=y,
        codes=codes,
        weights=row_weights(tables),
        groups=None if loader.groups is None else _group_numbers(cells(loader.groups)),
        row_numbers=np.concatenate([table.rows for table in tables]),
        ids=None if schema.id is None else _spelt(cells(schema.id)),
        id_name=None if schema.id is None else loader.first.names[schema.id],
        texts=texts,
        read_like_model=loader.like is not None,
    )


def as_matrix(plan: Plan, tables: Sequence[Table]) -> Matrix:
    encoder, preparation = plan.encoder, plan.encoder.preparation
    if plan.loader.first.sparse:
        X = _renumbered(tables, plan.first_index, preparation.n_features)
        # For a model of dense rows, centring fills every column.
        X = X.toarray() if preparation.centres and preparation.scales else X
        X = preparation.standardized(X)
    elif encoder.is_sparse:
        X = stacked([*in_order_on_threads(encoder.rows, tables)])
    else:
        dtype = np.result_type(*{encoder.dtype(table) for table in tables})
        n_rows = sum(map(len, tables))
        check_memory(plan.loader.name, n_rows * preparation.n_features * dtype.itemsize)
        X = np.zeros((n_rows, preparation.n_features), dtype)
        shares = np.split(X, np.cumsum([*map(len, tables[:-1])], dtype=int))
        gaps = bool((plan.profile.sums.counts < plan.profile.n_rows).any())
        jobs = zip(tables, shares, strict=True)
        list(in_order_on_threads(lambda job: encoder.fill(*job, gaps), jobs))
    return plan.preparation.normalized(X)


def _renumbered(tables: Sequence[Table], first: int, width: int) -> Matrix:
    """The sparse rows of all the tables, with only the model's features, numbered from 0."""
    parts = [table.numbers for table in tables]
    widest = max(first + width, *(part.shape[1] for part in parts))
    X = stacked([type(p)((p.data, p.indices, p.indptr), (p.shape[0], widest)) for p in parts])
    if widest > first + width or X.indices.min(initial=first) < first:
        return X[:, first : first + width]
    X = type(X)((X.data, X.indices - first, X.indptr), (X.shape[0], width))
    X.has_canonical_format = True
    return X


def _group_numbers(columns: Sequence[Column]) -> Array:
    keys = np.concatenate([column.mapped(value_key, "", object) for column in columns]).tolist()
    if n_gaps := keys.count(""):  # such rows could belong to any group
        message = _("The column of --groups is empty in {n:,} of the rows. Give each its group.")
        raise InputError(message.format(n=n_gaps))
    return Column.of_cells(keys, None, spelt=True).values


def _spelt_labels(classes: Array, codes: Array, columns: Sequence[Column]) -> Array:
    """The labels as the classes spell them. Any other is as the file has it; a missing one None."""
    if codes.min(initial=0) >= 0:
        # An array of text gives every row the room of the longest label.
        is_vast = classes.dtype.kind == "U" and len(codes) * classes.itemsize > MOST_LABEL_BYTES
        return (classes.astype(object) if is_vast else classes)[codes]
    y = classes.astype(object)[np.maximum(codes, 0)]
    texts = np.concatenate([column.texts() for column in columns])[codes == UNKNOWN]
    others = {
        text: text if classes.dtype.kind == "U" else as_labels([text])[0] for text in {*texts}
    }
    y[codes == UNKNOWN], y[codes == UNLABELLED] = [others[text] for text in texts], None
    if len(set(map(type, y))) == 1:
        return np.array(y.tolist())
    return y


def _spelt(columns: Sequence[Column]) -> Array:
    """Ids as whole numbers if they all are, and are written as such; or else as text."""
    if all(map(_is_whole, columns)):
        return np.concatenate([column.parsed[0] for column in columns]).astype(np.int64)
    return np.concatenate(
        [column.mapped(lambda text: text or None, None, object) for column in columns]
    )


def _is_whole(column: Column) -> bool:
    if column.has_words() or past_exact(values := column.parsed[0]):
        return False
    if (values != np.floor(values)).any():
        return False
    return column.cells is None or (column.texts() == values.astype(np.int64).astype(str)).all()


class Splitter:
    """Earlier pickles of a Dataset name this class, so it has to be found here."""
