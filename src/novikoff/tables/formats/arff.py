"""Weka's ARFF files: declared columns, then dense or sparse rows.

The words are found as Weka finds them. Commas and spaces both part them, `%` begins a comment, and
either kind of quotation mark protects a word, with backslashes for escapes. The parser is ours
because SciPy's reads neither text nor sparse rows, and liac-arff is no longer kept up.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from novikoff.errors import InputError
from novikoff.features.table import Column, Table, large_columns
from novikoff.tables.formats import delimited
from novikoff.tables.formats.plain_file import PlainFile, decoded, occurrences
from novikoff.tables.reader import Reader, Span
from novikoff.util.language import _
from novikoff.util.wording import listed, quoted

# A token keeps its quotation marks, so that '?' and '{' differ from ? and {.
TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]|[^\x00- ,%{}'"]+""")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
NUMERIC = ("numeric", "real", "integer")


class Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, string or date
    values: list[str]  # of a nominal one

    @property
    def omitted(self) -> str:
        """The token for what a sparse row leaves out: zero, or the first declared value."""
        if self.values:
            return "'" + re.sub(r"(['\\])", r"\\\1", self.values[0]) + "'"
        return "0" if self.kind == "numeric" else "?"


def is_arff(head: str) -> bool:
    return re.search(r"(?im)^[ \t]*@(relation|attribute)\s", head) is not None


class ArffReader(Reader):
    def __init__(self, file: PlainFile) -> None:
        self.file, self.name, self.n_bytes = file, file.name, file.size
        self.attributes, self.first_row = self._declarations()
        self.name_columns([found.name for found in self.attributes], len(self.attributes))
        self.declared = {at: a.values for at, a in enumerate(self.attributes) if a.values}
        self.omitted = [found.omitted for found in self.attributes]

    def _declarations(self) -> tuple[list[Attribute], int]:
        """The attributes, and the number of the line after @data."""
        statements: list[tuple[int, list[str]]] = []
        with open(self.file.path, "rb") as stream:
            for number, line in enumerate(stream, 1):
                tokens = self._tokens(number, decoded(self.file, line, number))
                keyword = tokens[0].lower() if tokens else ""
                if keyword == "@data" and statements:
                    return [self._attribute(*found) for found in statements], number + 1
                if keyword == "@attribute":
                    statements.append((number, tokens[1:]))
                elif statements:  # a long list of values may run on
                    statements[-1][1].extend(tokens)
        message = _("{file} is not whole ARFF: it needs @attribute lines and @data.")
        raise InputError(message.format(file=self.name))

    def _attribute(self, number: int, tokens: list[str]) -> Attribute:
        name, kind = _word(tokens[0]) if tokens else "", "".join(tokens[1:2]).lower()
        if kind == "{" and "}" in tokens[3:]:
            values = map(_word, tokens[2 : tokens.index("}", 3)])
            return Attribute(name, "nominal", list(dict.fromkeys(values)))
        if kind.startswith(NUMERIC):  # a range may follow, as in real[0,1]
            return Attribute(name, "numeric", [])
        if kind in ("string", "date"):
            return Attribute(name, kind, [])
        cause = _("an attribute must be numeric, string, date or a list of values in braces.")
        raise self.row_error(number, cause)

    def _tokens(self, number: int, line: str) -> list[str]:
        if line.isascii() and not any(map(line.__contains__, "%{}'\"")):
            return line.replace(",", " ").split()
        tokens = TOKEN.findall(line)
        if tokens and tokens[-1][0] == "%":
            tokens.pop()
        if "'" in tokens or '"' in tokens:
            raise self.row_error(number, _("a quotation mark is never closed."))
        return tokens

    def spans(self, n_bytes: int) -> Iterator[Span]:
        return self.file.lines(self.file.start_of_line(self.first_row), self.first_row, n_bytes)

    def table(self, span: Span) -> Table:
        data = self.file.read(span.start, span.stop)
        large = self.n_bytes > delimited.SMALL_FILE
        if large and (table := self._with_polars(data, span)) is not None:
            return table
        rows: list[list[str]] = []
        numbers, weights = [], {}
        lines = decoded(self.file, data, span.first_row).split("\n")
        for number, line in enumerate(lines, span.first_row):
            if tokens := self._tokens(number, line):
                if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
                    weights[number] = self._weight(number, tokens[-2])
                    del tokens[-3:]
                rows.append(self._cells(number, tokens))
                numbers.append(number)
        cells = zip(*rows, strict=True) if rows else [()] * len(self.names)
        columns = [self._column(at, tokens, numbers) for at, tokens in enumerate(cells)]
        weighted = np.array([weights.get(number, 1.0) for number in numbers]) if weights else None
        return Table.of_columns(columns, np.array(numbers, np.int64), weights=weighted)

    def _with_polars(self, data: bytes, span: Span) -> Table | None:
        """The rows as Polars reads them, if they are plain CSV and hold only what is declared."""
        from novikoff.tables.formats import frames

        width, quote = len(self.names), "'" if b"'" in data else '"'
        if any(mark in data for mark in (b"{", b"%", b"\\")) or (quote == "'" and b'"' in data):
            return None
        if any(found.kind in ("string", "date") for found in self.attributes):
            return None
        if any("?" in values for values in self.declared.values()):  # Polars would lose the quotes
            return None
        numeric = {at for at, found in enumerate(self.attributes) if found.kind == "numeric"}
        frame = frames.read_csv(data, ",", quote, width, numeric, False, ["?"])
        if frame is None or len(frame) != span.n_rows:
            return None
        frame = frames.with_declared(frame, self.declared, missing="?")
        if frame is None:
            return None
        gaps = sum(frame.null_count().row(0))
        if gaps and gaps != occurrences(data, b"?"):  # a row is short, or has an empty cell
            return None
        table = frames.as_table(frame, span.rows(), "point")
        return None if large_columns(table.numbers) else table

    def _weight(self, number: int, token: str) -> float:
        weight = float(Column.of_cells([token], "point").parsed[0][0])
        if not 0 <= weight < np.inf:
            raise self.row_error(number, _("the weight in braces must be a number, 0 or more."))
        return weight

    def _cells(self, number: int, tokens: list[str]) -> list[str]:
        if tokens[0] != "{":
            if len(tokens) != len(self.names):
                cause = _("there are {found:,} values for {wanted:,} attributes.")
                raise self.row_error(
                    number, cause.format(found=len(tokens), wanted=len(self.names))
                )
            return tokens
        row, places = list(self.omitted), tokens[1:-1:2]
        fits = all(re.fullmatch("[0-9]{1,9}", at) and int(at) < len(row) for at in places)
        if tokens[-1] != "}" or len(tokens) % 2 or not fits or len({*places}) < len(places):
            cause = _("a sparse row needs pairs of a column, from 0 to {last}, and its value.")
            raise self.row_error(number, cause.format(last=len(row) - 1))
        for at, token in zip(places, tokens[2:-1:2], strict=True):
            row[int(at)] = token
        return row

    def _column(self, at: int, tokens: Sequence[str], numbers: list[int]) -> Column:
        values = self.attributes[at].values
        spelt = self.attributes[at].kind != "numeric"
        if not values and not any(map("".join(tokens).__contains__, "?'\"")):
            return Column.of_cells(tokens, "point", spelt)
        words = {token: None if token == "?" else _word(token) for token in set(tokens)}
        if not values:
            return Column.of_cells([words[token] for token in tokens], "point", spelt)
        places: dict[str | None, int] = {None: -1} | {v: place for place, v in enumerate(values)}
        codes = np.array([places.get(words[token], -2) for token in tokens], np.intp)
        if (undeclared := codes == -2).any():
            row = undeclared.argmax()
            cause = _("{word} is not among the values that {column} declares: {values}.").format(
                word=quoted(words[tokens[row]]), column=self.names[at], values=listed(values)
            )
            raise self.row_error(numbers[row], cause)
        return Column(codes, values, declared=True)


def _word(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1])
