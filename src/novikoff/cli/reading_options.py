"""The options that say how to read a data file, shared by the commands."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from novikoff.cli.option_groups import flags_of, option, switch

if TYPE_CHECKING:
    from novikoff.data.dataset import Dataset
    from novikoff.tables.streaming import FileSource


@dataclass
class Opening:
    """How a file becomes a table. A model settles everything else."""

    labels: Path | None = option("Read the labels from a file of their own.")
    target: str | None = option("The label column: a name, or a number from 1.", "COLUMN")
    sheet: str | None = option("The sheet to read: a name, or a number from 1.", "SHEET")
    header: bool | None = option("Whether the first row names the columns.", "--header/--no-header")
    separator: str | None = option(
        "The separator of the cells; also 'tab' or 'space'.", "CHARACTER"
    )
    decimal: Literal["point", "comma"] | None = option("The decimal mark.")
    day_first: bool | None = option(
        "Whether 01/02/2024 is in February.", "--day-first/--month-first"
    )
    encoding: str | None = option("The text encoding, such as gbk or cp1252.", "NAME")
    format: Literal["text", "libsvm", "arff", "json"] | None = option(
        "What a text file holds, if that is not recognised."
    )

    def read(self, path: Any, like: Any = None, **more: Any) -> "Dataset":
        from novikoff.tables.reading import read

        return read(path, like=like, **self._options(like) | more)

    def stream(self, paths: Any, like: Any = None, **more: Any) -> "FileSource":
        from novikoff.tables.streaming import stream

        return stream(paths, like=like, **self._options(like) | more)

    def _options(self, like: Any) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Reading(Opening):
    drop: list[str] | None = option("Leave out these columns: A,B or 1,4-6.", "COLUMNS")
    features: list[str] | None = option("Use these columns and no others.", "COLUMNS")
    categorical: list[str] | None = option("Treat these columns' values as categories.", "COLUMNS")
    text: list[str] | None = option("Turn these columns' words into features.", "COLUMNS")
    weights: str | None = option(
        "How much each row counts, such as the size of its group.", "COLUMN"
    )
    groups: str | None = option("Rows with one value here stay in one fold.", "COLUMN")
    case: Literal["keep", "fold"] | None = option(
        "Whether values such as AA and Aa stay apart or become one."
    )
    na: str | None = option("The marks that mean a missing cell; '' for only an empty one.", "A,B")
    missing: Literal["fill", "drop", "error"] = option(
        "For a missing cell: fill it (default), drop its row, or stop.", default="fill"
    )
    standardize: bool = switch("Scale number columns to mean 0 and deviation 1.")
    normalize: bool = switch("Scale each row to length 1.")
    with_x0: bool = switch(
        "Put x0 = 1 before each row, then scale it to length 1.", "--normalize-with-x0"
    )
    positive: str | None = option("Set this class against all the others.", "LABEL")
    classes: str | None = option("Keep only the rows of these classes.", "A,B")

    def _options(self, like: Any) -> dict[str, Any]:
        from novikoff.tables.read_options import EARLIER

        if like is None or like is EARLIER:
            options = asdict(self)
            options["normalize"] = "x0" if options.pop("with_x0") else self.normalize
            return options
        # A second file has the first one's columns, through the model, but its own labels.
        shared = ("header", "separator", "decimal", "encoding", "format", "sheet", "missing")
        return {name: getattr(self, name) for name in (*shared, "weights", "day_first")}


def as_typed(options: dict[str, Any]) -> list[str]:
    """The words of a command line that give these fields of `Reading`."""
    words, declared = [], {each.name: each for each in fields(Reading)}
    for name, value in options.items():
        if value == declared[name].default:
            continue
        on, _slash, off = flags_of(name, declared[name])[0][0].partition("/")
        if isinstance(value, bool):
            words.append(on if value else off)
        else:
            for part in value if isinstance(value, list) else [value]:
                words += [on, str(part)]
    return words
