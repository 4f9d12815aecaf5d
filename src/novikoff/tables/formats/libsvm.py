"""libsvm and svmlight files: one sparse row to a line."""

import re
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.features.table import EXACT_WHOLE, Column, Table, remainder
from novikoff.tables.formats import libsvm_parser as parser
from novikoff.tables.formats.plain_file import PlainFile, occurrences
from novikoff.tables.reader import Reader, Span, too_long
from novikoff.util.language import N_, _
from novikoff.util.limits import MAX_INDEX
from novikoff.util.wording import quoted

BOM = b"\xef\xbb\xbf"
# Python reads this much in the time it takes to import Numba, or to load the compiled parser.
SMALL_FILE, TINY_FILE = 1_500_000, 100_000
PAIR = re.compile(r"(qid|-?\d+):[^\s:,;]*")
LOADING = threading.Lock()
FAULTS = {
    parser.BAD_LABEL: N_("{word} is not a label. libsvm labels are single numbers."),
    parser.BAD_PAIR: N_("{word} is not of the form index:value."),
    parser.BAD_VALUE: N_("{word} does not have a finite number after its colon."),
    parser.REPEATED: N_("the index {word} comes twice."),
    parser.TOO_WIDE: N_("{word} has an index over {most:,}. Renumber or hash the features."),
}
KERNEL_ROWS = 20  # so many rows show whether a matrix is symmetric


def is_libsvm(head: str) -> bool:
    lines = [line.partition("#")[0].split(maxsplit=10)[:10] for line in head.split("\n", 200)[:200]]
    # Every word but a line's first, which is its label; or its only word, if that has a colon.
    words = [word for line in lines for word in line[1:]]
    words += [line[0] for line in lines if len(line) == 1 and ":" in line[0]]
    pairs = sum(PAIR.fullmatch(word) is not None for word in words)
    # A column of times, such as 10:30, is no more than one word in a line.
    return pairs > 0.8 * len(words)


class LibsvmReader(Reader):
    sparse = True
    own_label = "label"
    rising = True  # whether the indices have risen along every line so far
    skimmed: range | None = None  # the indices that the outlines have met
    kernel = False

    def __init__(self, file: PlainFile) -> None:
        self.file, self.name, self.n_bytes, self.names = file, file.name, file.size, []
        self.start = len(BOM) if file.read(0, 3) == BOM else 0
        head = file.read(self.start, 1 << 16)
        if re.match(rb"\s*\S+\s+0:[1-9]", head) and self._is_kernel():
            self.kernel = True
            self.note(
                _(
                    "Read a precomputed kernel, and left out the row numbers under index 0. "
                    "Give --kernel precomputed to train on it as one."
                )
            )

    def _is_kernel(self) -> bool:
        """Whether index 0 numbers the rows, and the other values are symmetric in those numbers."""
        n_bytes = self.file.start_of_line(KERNEL_ROWS + 1)
        X = self.table(next(self.spans(n_bytes - self.start - 1))).numbers
        serials = X[:, [0]].toarray().ravel()
        whole = (serials == serials.round()) & (serials >= 1) & (serials < X.shape[1])
        if len(set(serials[whole])) < max(len(serials), 2):
            return False
        gram = X[:, serials.astype(int)].toarray()
        return bool(np.triu(gram, 1).any() and np.allclose(gram, gram.T, rtol=1e-4, atol=0))

    def spans(self, n_bytes: int) -> Iterator[Span]:
        return self.file.lines(self.start, 1, n_bytes)

    def outline(self, span: Span) -> Table:
        """While indices rise, each line's first and last are enough to tell their range.

        Without this, one pass over a stream of a gigabyte takes a fifth longer.
        """
        table = self._parsed(span, skim=self.rising and not self.kernel)
        low, stop = int(table.numbers.indices.min(initial=1)), table.numbers.shape[1]
        with LOADING:
            met = self.skimmed or range(1, 2)
            self.skimmed = range(min(low, met.start), max(stop, met.stop))
        return table

    def table(self, span: Span) -> Table:
        table = self._parsed(span, skim=False)
        X, met = table.numbers, self.skimmed
        if met is None:
            return table
        if not self.rising and (unmet := (X.indices < met.start) | (X.indices >= met.stop)).any():
            cause = _(
                "the indices are out of order, unlike those of the first rows. "
                "Sort them, or leave out --stream."
            )
            raise self.row_error(table.rows[_rows_of(X.indptr, unmet.argmax())], cause)
        return table

    def _parsed(self, span: Span, skim: bool) -> Table:
        from scipy.sparse import csr_array

        data = self.file.read(span.start, span.stop)
        data = data if data.isascii() else data.replace("−".encode(), b"-")
        data += b"" if data.endswith(b"\n") else b"\n"
        text = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(text == ord("\n"))
        skim = skim and b"#" not in data
        room = 2 * len(ends) if skim else occurrences(data, b":")
        lines, labels = np.empty(len(ends), np.int64), np.empty(len(ends))
        starts = np.zeros(len(ends) + 1, np.int32)
        indices, values = np.empty(room, np.int32), np.empty(room)
        arrays = (lines, labels, starts, indices, values)
        if self.n_bytes > (TINY_FILE if "numba" in sys.modules else SMALL_FILE):
            with LOADING:  # the first call loads the compiled code, which one thread should do
                parser.parse_lines(text, ends[:0], skim, *arrays)
            found = parser.parse_lines(text, ends, skim, *arrays)
        else:
            found = parser.parse_lines.py_func(data, ends.tolist(), skim, *arrays)
        n_rows, n_doubts, rising, fault, at = found
        if fault:
            row = span.first_row + int(np.searchsorted(ends, at))
            raise self._error(row, data[at : at + 60].split()[0], fault)
        if not rising:
            self.rising = False
            if skim:
                return self._parsed(span, skim=False)
        starts, rows = starts[: n_rows + 1], span.first_row + lines[:n_rows]
        indices, values = indices[: starts[-1]], values[: starts[-1]]
        labels, shape = labels[:n_rows], (n_rows, indices.max(initial=0) + 1)
        X = csr_array((values, indices, starts), shape)
        if not skim and (n_doubts or (np.abs(labels) >= EXACT_WHOLE).any()):
            self._settle(data.split(b"\n"), span.first_row, rows, X, labels)
        if not rising:
            self._sort(X, rows)
        if self.kernel:
            X.data[X.indices == 0] = 0
            X.eliminate_zeros()
        return Table(X, rows, label=Column(labels))

    def _settle(
        self, lines: list[bytes], first: int, rows: Array, X: Matrix, labels: Array
    ) -> None:
        """Read the values that the parser was unsure of, and refuse digits that would be lost."""
        doubtful = _rows_of(X.indptr, np.flatnonzero(~(np.abs(X.data) < EXACT_WHOLE)))
        for at in np.union1d(doubtful, np.flatnonzero(np.abs(labels) >= EXACT_WHOLE)).tolist():
            words = re.findall(rb"[^\x00- ]+", lines[rows[at] - first].partition(b"#")[0])
            written = [word.rpartition(b":")[2].decode(errors="replace") for word in words]
            for text in written:
                if "." not in text and remainder(text):
                    raise self.row_error(rows[at], too_long(text))
            values = X.data[X.indptr[at] : X.indptr[at + 1]]
            values[:] = [*map(float, written[len(words) - len(values) :])]
            if np.isinf(values).any():
                pair = words[np.isinf(values).argmax() - len(values)]
                raise self._error(rows[at], pair, parser.BAD_VALUE)

    def _sort(self, X: Matrix, rows: Array) -> None:
        X.sort_indices()
        same = np.flatnonzero(X.indices[1:] == X.indices[:-1]) + 1
        if len(repeats := same[~np.isin(same, X.indptr)]):
            row = rows[_rows_of(X.indptr, repeats[0])]
            raise self._error(row, b"%d" % X.indices[repeats[0]], parser.REPEATED)

    def _error(self, row: int, word: bytes, fault: int) -> InputError:
        shown = quoted(word.decode(errors="replace"))
        return self.row_error(row, _(FAULTS[fault]).format(word=shown, most=MAX_INDEX))


def _rows_of(starts: Array, places: Any) -> Any:
    """The row that each stored value is in."""
    return np.searchsorted(starts, places, "right") - 1
