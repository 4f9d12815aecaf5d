"""The `novikoff` command. Commands import what they need when they run, to start quickly."""

import atexit
import errno
import gc
import io
import sys
from importlib import import_module
from itertools import pairwise, takewhile
from typing import Any, TextIO

import typer

from novikoff import __version__
from novikoff.cli import usage
from novikoff.cli.option_groups import for_typer, switch
from novikoff.errors import InputError
from novikoff.util.files import discard
from novikoff.util.language import LANGUAGES, _, in_language, locale_language

# Each is the function of that name in the module of that name.
COMMANDS = (
    "fit",
    "predict",
    "check",
    "verify",
    "suspects",
    "experiment",
    "generate",
    "export",
    "play",
)
BAD_INPUT = 2
OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    cls=usage.Group,
    help="The perceptron, with proofs: a separating hyperplane, or rows that prove there is none.",
    add_completion=False,
    invoke_without_command=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in COMMANDS:
    _command = getattr(import_module(f"novikoff.cli.{_name}"), _name)
    app.command(_name, cls=usage.Command)(for_typer(_command))


@app.callback()
@for_typer
def _options(version: bool = switch("Show the version.")) -> None:
    if version:
        print(f"novikoff {__version__}")
        raise typer.Exit


class _WindowsPipe(io.FileIO):
    """Windows reports a closed pipe as EINVAL, where other systems raise BrokenPipeError."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, error.strerror) from error
            raise


def _set_up(stream: TextIO) -> TextIO:
    """Standard output or error, writing UTF-8 unless it is a terminal, whatever the locale."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if (
        sys.platform == "win32"
        and stream in (sys.__stdout__, sys.__stderr__)
        and not stream.isatty()
    ):
        pipe = io.BufferedWriter(_WindowsPipe(stream.fileno(), "w", closefd=False))
        stream = io.TextIOWrapper(pipe, line_buffering=stream.line_buffering)
    stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    return stream


def main() -> None:
    # The garbage collector would otherwise scan all that Numba, SciPy and Polars import, many
    # times over and again at exit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.stdout, sys.stderr = _set_up(sys.stdout), _set_up(sys.stderr)
    with in_language(_language_asked(sys.argv[1:]) or locale_language()):
        status = _run()
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except BrokenPipeError:
            discard(stream)
    sys.exit(status)


def _language_asked(arguments: list[str]) -> str | None:
    """The last --lang, before or after the command's name. Typer reports a wrong one."""
    words = [part for word in takewhile("--".__ne__, arguments) for part in word.split("=", 1)]
    asked = [code for flag, code in pairwise(words) if flag == "--lang" and code in LANGUAGES]
    return asked[-1] if asked else None


def _run() -> int:
    """Run the command, and give its exit status."""
    try:
        # On Windows, Typer would expand wildcards in every word, even the "?" of --na "?".
        return app(prog_name="novikoff", standalone_mode=False, windows_expand_args=False) or 0
    except SystemExit as ending:
        # Typer turns a broken pipe into status 1, which here means "not verified".
        if isinstance(ending.__context__, BrokenPipeError):
            discard(sys.stdout)
            return 0
        raise
    except usage.UsageError as error:
        lines = usage.error_lines(error)
    except typer.Abort:
        lines = [_("Error: {message}").format(message=_("the input ended early."))]
    except (InputError, OSError, MemoryError) as error:
        message = str(error) or _("not enough memory.")
        lines = _("Error: {message}").format(message=message).split("\n")
    from novikoff.show.console import note

    note(*lines)
    return BAD_INPUT
