"""How a command declares its options. Those that commands share are the fields of a dataclass."""

import glob
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import Field, field, fields, is_dataclass
from functools import wraps
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args

import typer

from novikoff.errors import InputError
from novikoff.util.language import _

SHELL_EXPANDS = sys.platform != "win32"  # Windows leaves ~ and wildcards to the program.


def option(text: str, flag: str = "", default: Any = None, least: int | None = None) -> Any:
    """`flag` has its names, if they are not the parameter's own, and any name for its value."""
    return field(default=default, metadata={"help": text, "flag": flag, "least": least})


def switch(text: str, flag: str = "") -> Any:
    return option(text, flag, default=False)


def argument(text: str, name: str) -> Any:
    return field(default=None, metadata={"help": text, "argument": name})


JSON = switch("Print the result as JSON.", "--json")
POINTS = option('Points in place of DATA, such as "(3,3) +1; (1,1) -1".', "POINTS")
# Every command takes it, but `main` has acted on it already: help and errors need it first.
LANGUAGE = option("The language: English or Chinese (default: the locale's).")


def flags_of(name: str, declared: Field[Any]) -> tuple[list[str], str | None]:
    """An option's names on the command line, and any name for its value."""
    words = declared.metadata.get("flag", "").split()
    names = [word for word in words if word.startswith("-")] or ["--" + name.replace("_", "-")]
    return names, next((word for word in words if word not in names), None)


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass.

    Every command gains --lang. One that takes DATA gains --points, which reaches it as a file.
    """
    groups: dict[str, Any] = {}
    flat, data = [], None
    for name, parameter in inspect.signature(command).parameters.items():
        kind, declared = parameter.annotation, parameter.default
        if is_dataclass(kind):
            groups[name] = kind
            flat += [_parameter(each.name, each.type, each) for each in fields(kind)]
        elif declared.metadata.get("argument") == "DATA":
            data = parameter
            flat += [_parameter(name, kind | None, declared)]
            flat += [_parameter("points", str | None, POINTS)]
        else:
            flat.append(_parameter(name, kind, declared))
    flat.append(_parameter("lang", Literal["en", "zh"] | None, LANGUAGE))

    @wraps(command)
    def gathered(lang: str | None, points: str | None = None, **options: Any) -> None:
        if not SHELL_EXPANDS:
            for name, value in options.items():
                options[name] = _expanded(value, wildcards=bool(data and name == data.name))
        with _limited_to(options.get("n_jobs")), ExitStack() as files:
            if data:
                options[data.name] = _data(data, points, options, files)
            for name, group in groups.items():
                options[name] = group(**{f.name: options.pop(f.name) for f in fields(group)})
            command(**options)

    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    return gathered


def _parameter(name: str, kind: Any, declared: Field[Any]) -> inspect.Parameter:
    """As Typer takes it. One that has no default, and cannot be None, is required."""
    about = declared.metadata
    default = ... if declared.default is None and not _is_optional(kind) else declared.default
    if "argument" in about:
        mark = typer.Argument(default, metavar=about["argument"], help=about["help"])
    else:
        names, value = flags_of(name, declared)
        value = value or ("FILE" if Path in get_args(kind) else None)
        mark = typer.Option(default, *names, metavar=value, help=about["help"], min=about["least"])
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=mark, annotation=kind)


def _is_optional(kind: Any) -> bool:
    return NoneType in get_args(kind)


def _expanded(value: Any, wildcards: bool) -> Any:
    """An option's value with ~ expanded in its paths, and with `wildcards` also * and ?."""

    def matches(path: Path) -> list[Path]:
        name = os.path.expanduser(path)
        found = glob.glob(name, recursive=True) if wildcards and not os.path.exists(name) else []
        return [Path(each) for each in sorted(found) or [name]]

    if isinstance(value, Path):
        first, *others = matches(value)
        if others:
            raise InputError(_("{pattern} matches several files. Name one.").format(pattern=value))
        return first
    if isinstance(value, list) and wildcards:
        return [found for path in value for found in matches(path)]
    return value


def _data(
    parameter: inspect.Parameter, points: str | None, options: dict[str, Any], files: ExitStack
) -> Any:
    """The argument DATA: the files that were named, or one that holds the typed points."""
    named = options[parameter.name]
    if points is None:
        if not named and not _is_optional(parameter.annotation):
            raise InputError(_("Name a data file, or type the points after --points."))
        return named
    if named:
        raise InputError(_("Give a data file or --points, not both. Put the points in quotes."))
    from novikoff.cli.typed import points_file

    # Without labels, the last coordinate would be taken for one. Only a model needs none.
    labelled = not any(options.get(name) for name in ("model_file", "labels", "target"))
    path = files.enter_context(points_file(points, labelled))
    return [path] if parameter.annotation == list[Path] else path


def _limited_to(n_jobs: int | None) -> AbstractContextManager[None]:
    """--jobs covers all that a command does, reading included."""
    if n_jobs is None:
        return nullcontext()
    from novikoff.util.threads import limited_to, threads_for

    if "numpy" not in sys.modules:  # These libraries start their threads as they load.
        pools = "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"
        os.environ.update(dict.fromkeys(pools, str(threads_for(n_jobs))))
    return limited_to(n_jobs)
