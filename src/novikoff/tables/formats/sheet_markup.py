"""What a sheet's XML says beside its cells: its extent, merges and hidden parts."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

from novikoff.errors import InputError
from novikoff.tables.formats.plain_file import chunks_of
from novikoff.util.language import _
from novikoff.util.limits import MAX_SHEET_CELLS

Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # first and last (row, column), from 0

FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_MARKS = (b"visibility=", b"-spanned=")


@dataclass
class Markup:
    hidden_rows: list[range] = field(default_factory=list)  # from 0
    hidden_columns: list[range] = field(default_factory=list)
    merged: list[Range] = field(default_factory=list)


def markup_of(archive: ZipFile | None, sheet: str) -> Markup:
    """What calamine does not tell: the hidden parts of ods and xlsx, and the merges of ods."""
    if archive is None or "xl/workbook.bin" in archive.namelist():  # xls and xlsb have no XML
        return Markup()
    if "content.xml" in archive.namelist():
        return _ods_markup(archive.read("content.xml"), sheet)
    return _xlsx_markup(archive, sheet)


def _xlsx_markup(archive: ZipFile, sheet: str) -> Markup:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    own = next((found.attrib for found in sheets if found.get("name") == sheet), {})
    link = next((value for name, value in own.items() if name.endswith("}id")), None)
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next((found.get("Target", "") for found in links if found.get("Id") == link), "")
    markup, part = Markup(), target[1:] if target.startswith("/") else f"xl/{target}"
    if re.search(rb'hidden="[1t]', xml := archive.read(part)):  # which spares most sheets a parse
        for _event, line in ElementTree.iterparse(io.BytesIO(xml)):
            if line.get("hidden") in ("1", "true"):
                first, last = (int(line.get(end) or line.get("r", "0")) for end in ("min", "max"))
                hidden = markup.hidden_columns if line.tag.endswith("col") else markup.hidden_rows
                hidden.append(range(first - 1, last))
            line.clear()
    return markup


def _ods_markup(content: bytes, sheet: str) -> Markup:
    markup = Markup()
    if not any(mark in content for mark in ODS_MARKS):
        return markup
    tables = ElementTree.fromstring(content).iter(f"{ODS}table")
    table = next(found for found in tables if found.get(f"{ODS}name") == sheet)
    for kind, hidden in (("row", markup.hidden_rows), ("column", markup.hidden_columns)):
        for line, places in _repeated(table.iter(f"{ODS}table-{kind}"), f"{kind}s"):
            if line.get(f"{ODS}visibility", "visible") != "visible":
                hidden.append(places)
            for cell, columns in _repeated(line, "columns"):
                height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
                if height * width > 1:
                    top, left = places.start, columns.start
                    markup.merged.append(((top, left), (top + height - 1, left + width - 1)))
    return markup


def _repeated(
    elements: Iterable[ElementTree.Element], what: str
) -> Iterable[tuple[ElementTree.Element, range]]:
    """Each row or cell with the places that it takes, since ods writes a run of like ones once."""
    start = 0
    for element in elements:
        stop = start + _number(element, f"{what}-repeated")
        yield element, range(start, stop)
        start = stop


def _number(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{ODS}number-{name}", 1))


def check_extent(name: str, archive: ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    for part in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
            with archive.open(part) as xml:
                declared = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
                if declared and _area(declared) <= MAX_SHEET_CELLS:
                    continue
                xml.seek(0)  # formatting alone can stretch what is declared
                filled = (found for chunk in chunks_of(xml) for found in FILLED.findall(chunk))
                if _area(filled) > MAX_SHEET_CELLS:
                    message = _(
                        "A sheet of {file} spans over {most:,} cells. Delete any stray cell far "
                        "from the table, or save the table as CSV."
                    )
                    raise InputError(message.format(file=name, most=MAX_SHEET_CELLS))


def _area(places: Iterable[tuple[bytes, bytes]]) -> int:
    last, height = b"", 0
    for letters, number in places:
        last, height = max(last, letters.rjust(3, b"@")), max(height, int(number))
    # Column A is 1, and AA is 27.
    return height * sum((letter - ord("@")) * 26**at for at, letter in enumerate(last[::-1]))
