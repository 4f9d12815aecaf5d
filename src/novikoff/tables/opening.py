"""Which reader a file needs, told by what it holds rather than by its name."""

from collections.abc import Sequence
from typing import Any

from novikoff.tables.delimited import DelimitedReader
from novikoff.tables.options import Options
from novikoff.tables.plain import PlainFile, as_utf8, plain_file
from novikoff.tables.table import Reader


def open_reader(source: Any, options: Options, known: Sequence[str] = ()) -> Reader:
    """`known` are column names to expect, which help to tell a header from data."""
    return _file_reader(plain_file(source), options, known)


def _file_reader(file: PlainFile, options: Options, known: Sequence[str]) -> Reader:
    start = file.read(0, 8)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from novikoff.tables.sheets import SheetReader

        return SheetReader(file, options, known)
    file, encoding = as_utf8(file, options.encoding)
    return DelimitedReader(file, options, known)
