"""Which reader a file needs, told by what it holds rather than by its name.

Polars and calamine are imported only for a file that needs them, so a small one is read at once.
"""

import os
import re
from typing import Any

from novikoff.data.matrix import is_sparse
from novikoff.errors import InputError
from novikoff.tables.formats import stored_arrays
from novikoff.tables.formats.arff import ArffReader, is_arff
from novikoff.tables.formats.arrays import PandasReader, array_reader
from novikoff.tables.formats.delimited import DelimitedReader
from novikoff.tables.formats.libsvm import LibsvmReader, is_libsvm
from novikoff.tables.formats.plain_file import PlainFile, as_utf8, chunks_of, plain_file, spooled
from novikoff.tables.formats.texts import folder_reader, lines_reader
from novikoff.tables.read_options import Like, ReadOptions
from novikoff.tables.reader import Reader
from novikoff.tables.sniff.dialect import head_of, sniff
from novikoff.util.language import N_, _
from novikoff.util.limits import check_expansion
from novikoff.util.wording import listed

WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# How each kind of file begins.
SIGNATURE_BYTES = 512
SIGNATURES = {
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1",
    "arrow stream": rb"\xff\xff\xff\xff",
    "npy": rb"\x93NUMPY",
    "matlab": rb"(?s)MATLAB.{118}(\x00\x01IM|\x01\x00MI)",
    "matrix market": rb"%%MatrixMarket",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
UNREADABLE = {
    rb"MATLAB 7\.3 MAT": N_("{file} is a MATLAB 7.3 file. Save it again with the option -v7."),
    rb"RD[ABX][23]\n|X\n\0\0\0[\2\3]|A\n[23]\n\d{6}\n\d{6}\n": N_(
        "{file} is an R file (RData or rds). In R, save the table with write.csv."
    ),
    rb"\x80[\x02-\x05]": N_(
        "{file} is a pickle, which could run code. Save the table as CSV, xlsx or Parquet."
    ),
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]": N_(
        "{file} is a zstd, 7z, RAR or tar archive. Unpack it first."
    ),
    rb"\x89HDF": N_("{file} is an HDF5 file. Save the table as CSV, xlsx or Parquet."),
    rb"%PDF|\x89PNG|\xff\xd8\xff": N_(
        "{file} is a PDF or a picture. Save the table as CSV, xlsx or Parquet."
    ),
    rb"SQLite format 3\0": N_("{file} is a database. Save the table as CSV, xlsx or Parquet."),
    rb"(?i)(\xef\xbb\xbf)?\s*(<!doctype|<html|<table|<\?xml)": N_(
        "{file} is a web page or XML. Save the table as CSV, xlsx or Parquet."
    ),
}
# A label, a bar, and then a namespace or some name:value that is not a time of day.
VOWPAL_WABBIT = re.compile(
    r"[-+.\d][^|,;\t]*(?: \|[^\s|]+ [^|]|\|.*(?<!\S)(?!\d\d?:\d\d\b(?!\.))[^\s:|]+:-?[.\d]+(?!\S))"
)


def open_reader(source: Any, options: ReadOptions, like: Like | None = None) -> Reader:
    library = type(source).__module__.partition(".")[0]
    if library in ("polars", "pandas") and hasattr(source, "to_frame"):
        source = source.to_frame(source.name or "label")
    if library == "polars":
        from novikoff.tables.formats.frames import FrameReader

        return FrameReader(_("the data frame"), source.lazy, options.decimal)
    if isinstance(source, str | os.PathLike) and os.path.isdir(os.path.expanduser(source)):
        return folder_reader(source, options, like)
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        reader = _file_reader(file := plain_file(source), options, like)
        reader.file = reader.file or file
        return reader
    if library == "pandas":
        return PandasReader(source, options.decimal)
    return array_reader(_("the matrix") if is_sparse(source) else _("the array"), source)


def _file_reader(file: PlainFile, options: ReadOptions, like: Like | None) -> Reader:
    start = file.read(0, SIGNATURE_BYTES)
    for signature, message in UNREADABLE.items():
        if re.match(signature, start):
            raise InputError(_(message).format(file=file.name))
    match next((kind for kind, sign in SIGNATURES.items() if re.match(sign, start)), None):
        case None:
            return _text_reader(file, options, like)
        case "zip":
            return _zip_reader(file, options, like)
        case "xls":
            from novikoff.tables.formats.sheets import SheetReader

            return SheetReader(file, options, like)
        case "parquet" | "arrow" | "arrow stream" as kind:
            from novikoff.tables.formats.frames import columnar_reader

            return columnar_reader(file, kind, options.decimal)
        case "npy":
            return stored_arrays.npy_reader(file)
        case "matlab":
            return stored_arrays.matlab_reader(file, options)
        case "matrix market":
            return stored_arrays.matrix_market_reader(file, options)
        case kind:
            from novikoff.tables.formats.spss_stata_sas import statistics_reader

            return statistics_reader(file, kind, options)


def _text_reader(file: PlainFile, options: ReadOptions, like: Like | None) -> Reader:
    file, encoding = as_utf8(file, options.encoding)
    head = head_of(file)
    kind = options.format or ("text" if options.separator else _text_format(file.name, head))
    reader: Reader
    if kind == "json":
        from novikoff.tables.formats.json_rows import json_reader

        reader = json_reader(file, options.decimal, training=like is None)
    elif kind == "text":
        dialect = sniff(file, head, options.separator)
        lines = lines_reader(file, head, dialect, options, like)
        reader = lines or DelimitedReader.of(file, head, dialect, options, like)
    else:
        reader = ArffReader(file) if kind == "arff" else LibsvmReader(file)
    if options.encoding is None and not encoding.startswith("utf"):
        note = _("Read {file} as {encoding} text; --encoding names another.")
        reader.notes = [note.format(file=file.name, encoding=encoding), *reader.notes]
    return reader


def _text_format(name: str, head: str) -> str:
    if re.search(r'(?m)^[ \t]*(\[\s*)?\{\s*"[^"]*"\s*:', head[:4096]):
        return "json"
    if is_arff(head):
        return "arff"
    lines = [line[:1000] for line in head.split("\n", 20)[:20] if line.strip()]
    if 2 * sum(VOWPAL_WABBIT.match(line) is not None for line in lines) > len(lines):
        message = _(
            "{file} is in Vowpal Wabbit's format, which is not read. Save it as libsvm or CSV, "
            "or give --separator '|' if it is a table."
        )
        raise InputError(message.format(file=name))
    return "libsvm" if is_libsvm(head) else "text"


def _zip_reader(file: PlainFile, options: ReadOptions, like: Like | None) -> Reader:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(file.path) as archive:
            check_expansion(file.name, file.size, sum(part.file_size for part in archive.filelist))
            names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX", name)]
            if WORKBOOK_PARTS & set(names):
                from novikoff.tables.formats.sheets import SheetReader

                return SheetReader(file, options, like, archive)
            if names and all(name.endswith(".npy") for name in names):
                return stored_arrays.npz_reader(file, options)
            if len(names) != 1 or names[0].lower().endswith(".zip"):
                message = _("{file} holds {parts}. Unpack the one to be read.")
                raise InputError(message.format(file=file.name, parts=listed(names)))
            with archive.open(names[0]) as part:
                return _file_reader(spooled(file.name, chunks_of(part)), options, like)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        message = _("{file} is damaged, cut short or locked: {cause}.")
        raise InputError(message.format(file=file.name, cause=error)) from error
