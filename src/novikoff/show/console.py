"""The terminal: results on stdout, notes and progress on stderr, users' text as text."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from rich.cells import cell_len

from novikoff.model.source import Progress

# Control characters, and the marks that reverse the direction of text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
QUIET_SECONDS = 0.5


def plain(text: object) -> str:
    """Text that cannot drive a terminal."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def number(value: float, digits: int = 8) -> str:
    return f"{value + 0.0:.{digits}g}"  # adding zero turns -0 into 0


def count(how_many: int, noun: str, plural: str | None = None) -> str:
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def say(*lines: object) -> None:
    print("\n".join(plain(line) for line in lines))


def note(*lines: object) -> None:
    print("\n".join(plain(line) for line in lines), file=sys.stderr)


def say_facts(facts: Iterable[tuple[str, object]]) -> None:
    say(*(f"{name:<12}{value}" for name, value in facts))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that a pipe gets every digit."""
    cells = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padded = zip(row, widths, strict=True)
        print("  ".join(" " * (width - cell_len(cell)) + cell for cell, width in padded))


def say_json(fields: dict[str, Any]) -> None:
    print(json.dumps(fields, allow_nan=False, default=lambda value: value.tolist()))


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar that appears on a terminal once the work has proved long, and leaves no trace."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task, began = bar.add_task("", total=None), time.monotonic()
    with ExitStack() as shown:

        def report(stage: str, done: int, total: int | None) -> None:
            bar.update(task, description=plain(stage), completed=done, total=total)
            if not bar.live.is_started and time.monotonic() - began > QUIET_SECONDS:
                shown.enter_context(bar)

        yield report
