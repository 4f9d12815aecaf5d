"""The `novikoff` command. Commands import what they need when they run, to start quickly."""

import atexit
import gc
import io
import sys
from importlib import import_module
from itertools import pairwise, takewhile

import typer

from novikoff.cli import usage
from novikoff.cli.option_groups import Language, with_option_groups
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
    cls=usage.TranslatedGroup,
    help="The perceptron, with proofs: a separating hyperplane, or rows that prove there is none.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in COMMANDS:
    _command = getattr(import_module(f"novikoff.cli.{_name}"), _name)
    _summary = (_command.__doc__ or "").split("\n\n")[0]  # which Typer would cut short in its list
    _register = app.command(_name, cls=usage.TranslatedCommand, short_help=_summary)
    _register(with_option_groups(_command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"novikoff {version('novikoff')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
    lang: Language = None,
) -> None: ...


def main() -> None:
    # Or the collector walks all that Numba, SciPy and Polars import, many times and again at exit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A file gets every label whole, whatever the locale; a terminal, what it can show.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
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
        return app(prog_name="novikoff", standalone_mode=False) or 0
    except SystemExit as ending:
        # Typer turns a broken pipe into status 1, which here means "not verified".
        if isinstance(ending.__context__, BrokenPipeError):
            discard(sys.stdout)
            return 0
        raise
    except usage.UsageError as error:
        lines = usage.complaint(error)
    except typer.Abort:
        lines = [_("Error: {message}").format(message=_("the input ended early."))]
    except (InputError, OSError, MemoryError) as error:
        message = str(error) or _("not enough memory.")
        lines = _("Error: {message}").format(message=message).split("\n")
    from novikoff.show.terminal.console import note

    note(*lines)
    return BAD_INPUT
