"""A page that needs no network: its text, data, style and scripts are all in one file."""

from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader

from novikoff.show.notation import DIGITS, label_text, numeral
from novikoff.util.facts import Cell
from novikoff.util.files import PathLike, replacing
from novikoff.util.language import _, language, ngettext, pgettext
from novikoff.util.text import plain
from novikoff.util.wording import sentences

LONGEST_CELL = 72  # letters of a name: about the width of a card
# Plotly 5.24 asks the network for this as it loads, though no page has a map.
MAP_STYLE = "https://unpkg.com/maplibre-gl@^4.3.2/dist/maplibre-gl.css"


def rendered(template: str, **contents: Any) -> str:
    """`template` is a path within the package. All of `contents` is escaped."""
    return _templates().get_template(template).render(**contents)


@cache
def _templates() -> Environment:
    loader = PackageLoader("novikoff", ".")
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.globals |= {"_": _, "ngettext": ngettext, "pgettext": pgettext, "language": language}
    pages.globals |= {"sentences": sentences, "inlined": _inlined}
    pages.filters |= {"plain": plain, "cell_text": _cell_text}
    return pages


def _cell_text(cell: Cell, digits: int) -> str:
    if isinstance(cell.value, float):
        return numeral(cell.value, min(digits, DIGITS))
    return plain(cell.value) if cell.long else label_text(cell.value, LONGEST_CELL)


def _inlined(package: str, path: str) -> str:
    source = files(package).joinpath(path).read_bytes().decode()
    return source.replace(MAP_STYLE, "data:text/css,")


@dataclass(frozen=True, repr=False)
class Report:
    """An interactive page. It shows itself in a notebook."""

    html: str

    def save(self, path: PathLike) -> None:
        with replacing(path) as scratch:
            scratch.write_bytes(self.html.encode())

    def __repr__(self) -> str:
        return f"<Report of {len(self.html) / 1e6:.1f} MB>"

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" style="width:100%;height:820px;border:0"'
        return f'<iframe title="novikoff" {frame} srcdoc="{escape(self.html)}"></iframe>'
