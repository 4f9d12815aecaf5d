"""SPSS, Stata and SAS files, through pyreadstat."""

from collections import Counter
from typing import Any

import polars as pl

from novikoff.data.cells import spelling
from novikoff.tables.formats import isolation
from novikoff.tables.formats.frames import FrameReader
from novikoff.tables.formats.plain_file import PlainFile
from novikoff.tables.read_options import ReadOptions
from novikoff.util.extras import require
from novikoff.util.language import _
from novikoff.util.limits import SAVE_TO_STREAM, check_memory
from novikoff.util.wording import listed


def statistics_reader(file: PlainFile, kind: str, options: ReadOptions) -> FrameReader:
    """`kind` ends the name of pyreadstat's function, such as `sav` for `read_sav`."""
    frame, partly = isolation.load_isolated(_load, file, kind, options.encoding)
    reader = FrameReader(file.name, frame.lazy, options.decimal)
    if partly:
        note = _("Read the codes of {columns}, since only some have value labels.")
        reader.note(note.format(columns=listed(partly)))
    return reader


def _load(file: PlainFile, kind: str, encoding: str | None) -> tuple[pl.DataFrame, list[str]]:
    """The table, and the columns that have labels for only some of their values."""
    load = getattr(require("pyreadstat", "stats"), f"read_{kind}")
    settings = {"encoding": encoding} if encoding and kind != "por" else {}
    about = load(file.path, metadataonly=True, output_format="dict", **settings)[1]
    check_memory(file.name, 16 * (about.number_rows or 0) * about.number_columns, _(SAVE_TO_STREAM))
    frame, about = load(file.path, output_format="polars", **settings)
    partly = []
    for name, labels in about.variable_value_labels.items():
        met = set(frame[name].drop_nulls().unique())
        if met <= labels.keys():
            frame = frame.with_columns(_labelled(frame[name], labels))
        elif met & labels.keys():
            partly.append(name)
    return frame, partly


def _labelled(codes: pl.Series, labels: dict[Any, str]) -> pl.Series:
    """The labels in place of their codes. Codes that share a label stay apart."""
    uses = Counter(labels.values())
    names = {
        code: label if uses[label] == 1 else f"{label} ({spelling(code)})"
        for code, label in labels.items()
    }
    return pl.Series(codes.name, [names.get(code) for code in codes], pl.Enum([*names.values()]))
