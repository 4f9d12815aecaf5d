"""The text of --help: options in groups, the most used first, in the user's language.

Typer's own layout has no groups without Rich's slower panels, and cannot wrap Chinese.
"""

import re
import shutil
from typing import Any

from novikoff.util.language import N_, _

WIDEST_HELP = 80
NAMES_WIDTH = 30

# The options that most people need, for each command that has many. They are listed first.
MAIN_OPTIONS = {
    "fit": "--target --output --cv --goal --report --textbook --trace --points",
    "predict": "--output --threshold --top --explain --brief --points",
    "check": "--target --output --fewest --plot --report --hulls --points",
    "verify": "--points",
    "suspects": "--target --output --top --plot --report --points",
    "experiment": "--runs --fresh --dimensions --measure --order --max-updates --test --plot",
}
# The other options, by flag. One that is not named here is listed under "Other options".
GROUPS = {
    N_("Showing the work:"): """--table --table-file --trace-csv --history --bound --plot --curves
        --animate --report --hulls --target-line""",
    N_("Errors on new rows:"): "--test --test-labels --cv --groups --shuffles",
    N_("More about the verdict:"): "--pairs --weak --thorough --budget",
    N_("Reading the file:"): """--points --target --labels --sheet --header --separator --decimal
        --encoding --day-first --format""",
    N_("Columns and classes:"): """--drop --features --categorical --text --weights --case --na
        --missing --standardize --normalize --normalize-with-x0 --positive --classes""",
    N_("The algorithm:"): """--goal --textbook --from --form --order --eta --init --keep --margin
        --zero-is-negative --intercept --x0 --multi-class --class-weight --penalty --alpha
        --l1-ratio --seed""",
    N_("When to stop:"): """--max-passes --max-updates --streak --tol --patience --early-stopping
        --validation-fraction""",
    N_("Kernels:"): "--kernel --degree --gamma --coef0 --max-support --cache-size",
    N_("Large data:"): "--stream --scheduler --checkpoint --jobs",
}

Row = tuple[str, str]


def usage_line(ctx: Any) -> str:
    words = [ctx.command_path, *ctx.command.collect_usage_pieces(ctx)]
    return _("Usage: {usage}").format(usage=" ".join(words))


def format_help(ctx: Any) -> str:
    """The help of the command that `ctx` runs."""
    width = max(min(shutil.get_terminal_size().columns, WIDEST_HELP), 2 * NAMES_WIDTH) - 2
    lines = [usage_line(ctx), ""]
    lines += [f"  {line}".rstrip() for line in _wrapped(_(ctx.command.help), width - 2)]
    for heading, rows in _sections(ctx).items():
        if rows:
            lines += ["", heading, *_two_columns(rows, width)]
    return "\n".join(lines)


def _sections(ctx: Any) -> dict[str, list[Row]]:
    command = ctx.command
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = {
        max(each.opts, key=len): _option_row(each, ctx)
        for each in command.params
        if each not in arguments
    }
    options["--help"] = "--help", _("Show this message and exit.")
    below = getattr(command, "commands", {})
    sections = {
        _("Commands:"): [(name, _(each.help).split("\n\n")[0]) for name, each in below.items()],
        _("Arguments:"): [(each.metavar, _(each.help)) for each in arguments],
    }
    if command.name not in MAIN_OPTIONS:
        return sections | {_("Options:"): list(options.values())}
    for heading, flags in {N_("Main options:"): MAIN_OPTIONS[command.name], **GROUPS}.items():
        sections[_(heading)] = [options.pop(flag) for flag in flags.split() if flag in options]
    return sections | {_("Other options:"): list(options.values())}


def _option_row(option: Any, ctx: Any) -> Row:
    text = _(option.help)
    if option.required:
        text += " " + _("[required]")
    elif option.default is not None and not option.is_flag and "default" not in option.help:
        text += " " + _("[default: {value}]").format(value=option.default)
    return option.get_help_record(ctx)[0], text


def _two_columns(rows: list[Row], width: int) -> list[str]:
    lines = []
    indent = min(max(len(names) for names, _text in rows), NAMES_WIDTH) + 4
    for names, text in rows:
        first, *rest = _wrapped(text, width - indent)
        if len(names) + 4 > indent:
            first, rest = "", [first, *rest]
        lines += [f"  {names:<{indent - 2}}{first}".rstrip()]
        lines += [" " * indent + line for line in rest]
    return lines


def _wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells. Chinese breaks anywhere but before punctuation."""
    from rich.cells import cell_len

    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for piece in re.findall(r"（?(?:[!-~]+|.)[，。；：、）？]* *", paragraph):
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]
