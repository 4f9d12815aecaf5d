"""Errors in a command line, worded from the fields of Typer's exceptions so as to translate."""

import sys
from difflib import get_close_matches
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from typer import BadParameter
from typer.core import TyperCommand, TyperGroup

from novikoff.cli.help_text import format_help, usage_line
from novikoff.util.language import _
from novikoff.util.wording import clauses, listed, quoted, sentences

UsageError: Any = BadParameter.__base__  # Typer gives it no public name.


class _Translated:
    def get_help(self, ctx: Any) -> str:
        return format_help(ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)  # type: ignore[misc]
        except UsageError as error:
            raise UsageError(_reason(error, ctx), ctx) from error


class Command(_Translated, TyperCommand):
    """A command whose help and usage errors are in the user's language."""

    allow_extra_args = True  # They are refused below instead.

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if extra := super().parse_args(ctx, args):
            message = _("Too many arguments: {arguments}.")
            ctx.fail(message.format(arguments=listed([quoted(word) for word in extra])))
        return []


class Group(_Translated, TyperGroup):
    """The same for `novikoff` itself."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            message = _("There is no command {name}.").format(name=quoted(args[0]))
            ctx.fail(sentences(message, _suggestion(get_close_matches(args[0], self.commands))))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> None:
        super().invoke(ctx)
        if ctx.invoked_subcommand is None:
            print(ctx.get_help(), file=sys.stderr)
            ctx.exit(UsageError.exit_code)


def error_lines(error: Any) -> list[str]:
    """What to print for a command line that could not be read."""
    lines = _("Error: {message}").format(message=error.format_message()).split("\n")
    if not error.ctx:
        return lines
    hint = _("Try '{command} --help' for help.").format(command=error.ctx.command_path)
    return [usage_line(error.ctx), hint, "", *lines]


def _reason(error: Any, ctx: Any) -> str:
    if parameter := getattr(error, "param", None):
        is_option = parameter.param_type_name == "option"
        name = max(parameter.opts, key=len) if is_option else parameter.metavar
        if not error.message:
            return _("{name} is required.").format(name=name)
        if wanted := _wanted(signature(ctx.command.callback).parameters[parameter.name]):
            return _("{name} must be {wanted}.").format(name=name, wanted=wanted)
    elif name := getattr(error, "option_name", None):
        for option in ctx.command.get_params(ctx):
            if name in option.opts + option.secondary_opts:
                message = (
                    _("{name} takes no value.") if option.is_flag else _("{name} needs a value.")
                )
                return message.format(name=name)
        message = _("There is no option {name}.").format(name=quoted(name))
        return sentences(message, _suggestion(error.possibilities))
    return error.format_message()


def _wanted(parameter: Parameter) -> str | None:
    """The values that a parameter takes."""
    kind, least = parameter.annotation, parameter.default.min
    while get_args(kind) and get_origin(kind) is not Literal:
        kind = get_args(kind)[0]  # This unwraps `X | None` and `list[X]`.
    if get_origin(kind) is Literal:
        return listed([repr(choice) for choice in get_args(kind)], "or")
    nouns = {int: _("a whole number"), float: _("a number"), Path: _("a file that can be read")}
    return clauses(nouns.get(kind), least and _("at least {bound}").format(bound=least))


def _suggestion(names: list[str] | None) -> str | None:
    return _("Did you mean {names}?").format(names=listed(names, "or")) if names else None
