"""Text as it is usually shipped: a text on each line, with its label or not, or in a folder.

Each is copied to a temporary file of tab-separated cells, line for line, and read as that.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from novikoff.data.cells import is_number, key, name_key
from novikoff.errors import InputError
from novikoff.tables.formats.delimited import DelimitedReader
from novikoff.tables.formats.plain_file import PlainFile, as_utf8, decoded, plain_file, spooled
from novikoff.tables.read_options import Like, ReadOptions, find_name
from novikoff.tables.reader import Reader, row_error
from novikoff.tables.sniff.dialect import HEAD_LINES, SPACES, Dialect
from novikoff.tables.sniff.layout import Layout
from novikoff.util.language import _
from novikoff.util.wording import listed

FASTTEXT = re.compile(r"(?<!\S)__label__(\S+?),?(?!\S)")
TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".arff", ".npy", ".gz")  # such a file is no one text
LEAST_WORDS = 3  # in a line of text; a ragged table has fewer
LONE_LABELS = 0.1  # of the lines at most; the first words of bare sentences are rarer than labels

Split = Callable[[str], list[str]]  # a line as its text, after its label if it has one


def lines_reader(
    file: PlainFile, head: str, dialect: Dialect, options: ReadOptions, like: Like | None
) -> Reader | None:
    """A reader, if the file has a text on each line and is not a table."""
    lines = [line for line in head.split("\n") if line.strip()][:HEAD_LINES]
    name = (like and like.only_text) or "text"
    if options.separator or not lines:
        return None
    fasttext = 2 * sum(FASTTEXT.search(line) is not None for line in lines) > len(lines)
    if not fasttext and _is_table(dialect, head, lines, like):
        return None
    split: Split | None = _fasttext if fasttext else None
    if options.labels is None and not fasttext:
        split = next((own for own in (_label_first, _label_last) if _fits(own, lines, like)), None)
    headed = name_key(lines[0]) == name_key(name) if options.header is None else options.header

    def rows() -> Iterator[list[str]]:
        with open(file.path, "rb") as stream:
            for number, data in enumerate(stream, 1):
                line = decoded(file, data, number).strip()
                if fasttext and len(FASTTEXT.findall(line)) > 1:
                    cause = _("it has several labels, and a perceptron learns one for each row.")
                    raise row_error(file.name, number, cause)
                yield split(line) if split and line else [line]

    reader = _reader(file.name, rows(), ["label", name] if split else [name], start=1 + headed)
    if split and not fasttext:
        reader.note(_("Read each line as a label and a text."))
    return reader


def _is_table(dialect: Dialect, head: str, lines: list[str], like: Like | None) -> bool:
    if like is None or not like.only_text:
        words = [line.split(maxsplit=20)[:20] for line in lines]
        wordy = sum(
            len(own) >= LEAST_WORDS and 2 * sum(map(is_number, own)) < len(own) for own in words
        )
        return dialect.steady or len(lines) < 4 or 2 * wordy <= len(lines)
    # For a model of text, commas make a table only with the model's header or its classes.
    if dialect.separator in ("\t", SPACES):
        return dialect.separator != SPACES
    rows = [row for _number, row in dialect.rows(head) if row][:HEAD_LINES] or [[]]
    classes = {*map(key, like.class_names)}
    labelled = sum(len(row) > 1 and not classes.isdisjoint(map(key, row)) for row in rows)
    is_header = len(rows[0]) > 1 and find_name(like.only_text, rows[0]) is not None
    return is_header or 2 * labelled >= len(rows)


def _fasttext(line: str) -> list[str]:
    return ["".join(FASTTEXT.findall(line)), FASTTEXT.sub("", line)]


def _label_first(line: str) -> list[str]:
    return [*line.split(maxsplit=1), ""][:2]


def _label_last(line: str) -> list[str]:
    return ["", *line.rsplit(maxsplit=1)][::-1][:2]


def _fits(split: Split, lines: list[str], like: Like | None) -> bool:
    """Whether the word that `split` takes from each line is a label."""
    labels = Counter(key(split(line)[0]) for line in lines)
    if like is not None:  # a sentence may happen to begin with a class, but a whole file does not
        known = sum(labels[name] for name in {*map(key, like.class_names)})
        return known > (1 - LONE_LABELS) * len(lines) and not _may_be_bare(like, labels)
    lone = sum(times == 1 for times in labels.values())
    return lone <= LONE_LABELS * len(lines) and len(labels) <= max(2, len(lines) / 4)


def _may_be_bare(like: Like, labels: Counter[str]) -> bool:
    """Whether a few lines, such as `good film`, could as well be sentences with no label."""
    words = like.preparation.inputs[0].words or ()
    return labels.total() < 10 and all(label in words for label in labels)


def folder_reader(source: Any, options: ReadOptions, like: Like | None) -> Reader:
    """A folder for each class, with a text in each file. Files to predict need no folders."""
    root = Path(source).expanduser().resolve()
    found = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    paths = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    labelled = [path for path in paths if len(path.parts) > 1]
    loose = [path for path in paths if len(path.parts) == 1]
    has_tables = any(path.suffix.lower() in TABLES for path in labelled or loose)
    if has_tables or not (labelled or (loose and like)):
        message = _(
            "{file} is a folder. Name a file in it, or give it a folder of texts for each class."
        )
        raise InputError(message.format(file=root.name))

    def row(path: Path) -> list[str]:
        file = as_utf8(plain_file(root / path), options.encoding)[0]
        text = decoded(file, file.read(0, file.size), 1)
        return [path.as_posix(), text, *(path.parts[:1] if labelled else ())]

    names = ["id", (like and like.only_text) or "text", "label"][: 2 + bool(labelled)]
    reader = _reader(root.name, map(row, labelled or loose), names, start=1)
    if labelled and loose:
        note = _("Passed over {files}, outside the folders of the classes.")
        reader.note(note.format(files=listed(loose)))
    return reader


def _reader(name: str, rows: Iterable[list[str]], names: list[str], start: int) -> Reader:
    lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
    file, width = spooled(name, (line.encode(errors="replace") for line in lines)), len(names)
    layout = Layout(name, names, start, width, width, numeric=[], decimal=None, titles=[])
    reader = DelimitedReader(file, Dialect("\t", ""), layout)
    reader.texts = [min(1, width - 1)]
    return reader
