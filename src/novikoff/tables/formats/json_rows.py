"""JSON with an object for each row."""

import json
import re

import numpy as np
import polars as pl
from polars.exceptions import PanicException, PolarsError

from novikoff.errors import InputError
from novikoff.tables.formats.frames import FrameReader, polars_errors
from novikoff.tables.formats.plain_file import PlainFile
from novikoff.tables.reader import unreadable
from novikoff.util.language import _


def json_reader(file: PlainFile, decimal: str | None, training: bool) -> FrameReader:
    """One object to a line, or one array of objects."""
    data = file.read(0, file.size).removeprefix(b"\xef\xbb\xbf")
    if b"NaN" in data:  # Python writes it, though JSON has no such number
        data = re.sub(rb'(?<=[^\\]":) ?NaN(?=\s*[,}])', b"null", data)
    if data.lstrip().startswith(b"["):
        with polars_errors(file.name):
            frame = pl.read_json(data, infer_schema_length=None)
        return FrameReader(file.name, frame.lazy, decimal)
    if training and _is_one_object(data):
        message = _(
            "{file} is one JSON object. Save an object for each row, as pandas does with "
            'orient="records".'
        )
        raise InputError(message.format(file=file.name))
    lines = {
        number: line
        for number, line in enumerate(data.split(b"\n"), 1)
        if line.strip() and not line.lstrip().startswith((b"#", b"//", b"```"))
    }
    try:
        frame = pl.read_ndjson(b"\n".join(lines.values()), infer_schema_length=None)
    except (PolarsError, PanicException) as error:
        raise _json_fault(file.name, lines) or unreadable(file.name, error) from None
    return FrameReader(file.name, frame.lazy, decimal, np.array(list(lines)))


def _is_one_object(data: bytes) -> bool:
    first, _end, rest = data[: 1 << 24].strip().partition(b"\n")
    return not rest or first.strip() == b"{"


def _json_fault(name: str, lines: dict[int, bytes]) -> InputError | None:
    """Polars does not say which line is wrong."""

    def refuse(constant: str) -> None:
        raise ValueError(_("{word} is not a JSON number").format(word=constant))

    for number, line in lines.items():
        try:
            if not isinstance(json.loads(line, parse_constant=refuse), dict):
                raise ValueError(_("it is another kind of value"))
        except (ValueError, RecursionError) as error:
            message = _("{file}, row {row} is not one JSON object ({cause}).")
            cause = getattr(error, "msg", error)
            return InputError(message.format(file=name, row=number, cause=cause))
    return None
