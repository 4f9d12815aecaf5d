"""Every training parameter, stated once: its default, its range, its help and its flag.

The estimators inherit these classes, and the command makes its options of them. `--help` loads
this file, so it imports nothing heavy.
"""

import math
import re
import textwrap
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from novikoff.errors import InputError
from novikoff.util.language import N_, _
from novikoff.util.wording import series

ORDERS = ("shuffle", "cyclic", "shuffle-once", "restart", "random", "random-mistake")
KERNELS = ("linear", "poly", "rbf", "precomputed")
MAX_DEGREE = 1000  # any higher power of a value above 2 overflows


class Range(NamedTuple):
    """The values that a parameter may take beside its default."""

    kind: Any  # the type of the command's option
    wanted: str  # how a refusal words them
    holds: Callable[[Any], bool]
    choices: tuple[str, ...] = ()


class OutOfRange(InputError):
    """Its message names the parameter as Python does. The command words it again, by `naming`."""

    def __init__(self, parameter: Field[Any], value: Any) -> None:
        self.parameter, self.value = parameter, value
        super().__init__(self.naming(parameter.name))

    def naming(self, name: str) -> str:
        allowed = self.parameter.metadata["range"]
        wanted = _(allowed.wanted).format(choices=series(allowed.choices), most=MAX_DEGREE)
        refusal = _("{name} must be {wanted}, not {value!r}.")
        return refusal.format(name=name, wanted=wanted, value=self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args  # joblib sends errors between processes


def number(
    wanted: str, holds: Callable[[Any], bool], *words: str | None, kind: type = float
) -> Range:
    def allows(value: Any) -> bool:
        if isinstance(value, str | None):
            return value in words
        return isinstance(value, Real if kind is float else Integral) and holds(value)

    return Range(kind, wanted, allows)


def one_of(*choices: str, other: Callable[[Any], bool] = lambda value: False) -> Range:
    def allows(value: Any) -> bool:
        return value in choices if isinstance(value, str) else other(value)

    return Range(str, N_("one of {choices}"), allows, choices)


def _is_seed(value: Any) -> bool:
    if isinstance(value, Integral):
        return 0 <= int(value) < 1 << 32
    return value is None or hasattr(value, "standard_normal")  # a generator, new or old


SWITCH = Range(bool, "True or False", lambda value: type(value).__name__ == "bool")
COUNT = number(N_("1 or more"), lambda value: 0 < value < 1 << 62, kind=int)
NOT_NEGATIVE = number(N_("0 or more"), lambda value: 0 <= value < math.inf)
ANYTHING = Range(str, "", lambda value: True)  # it is checked where it is used


def parameter(default: Any, allowed: Range, text: str, **more: Any) -> Any:
    """`text` is the command's help and, unless `doc` is given, the docstring's too.

    `flag` is the command's name for it, if that is not its own, or None if it has none. `algorithm`
    says that another value spells out an algorithm, and so leaves no choice to a goal. `aside` says
    that it is no part of the update rule, so `partial_fit` goes on with its run when it changes.
    """
    return field(default=default, metadata={"range": allowed, "help": text, **more})


@dataclass(kw_only=True, eq=False, repr=False)
class Updates:
    """What every form of the perceptron takes."""

    eta0: float = parameter(
        1.0,
        number(N_("a step above 0"), lambda value: 0 < value < math.inf),
        N_("The step (default 1)."),
        flag="--eta STEP",
    )
    fit_intercept: bool = parameter(
        True,
        SWITCH,
        N_("Whether to learn a bias (default: yes)."),
        flag="--intercept/--no-intercept",
    )
    order: Any = parameter(
        None,
        one_of(*ORDERS, other=ANYTHING.holds),
        N_(
            "shuffle (default), cyclic, shuffle-once, restart, random, random-mistake, "
            "or row numbers such as 1,3,3,2."
        ),
        doc="The rows of each pass: one of these orders, or a sequence of row indices.",
        flag="--order ORDER",
        algorithm=True,
    )
    shuffle: bool = parameter(True, SWITCH, "Whether an order of None is shuffled.", flag=None)
    margin: float = parameter(
        0.0, NOT_NEGATIVE, N_("Update while y * score <= this (default 0)."), algorithm=True
    )
    zero_is_negative: bool = parameter(
        False, SWITCH, N_("Lin's convention: sign(0) = -1."), algorithm=True
    )
    multi_class: str | None = parameter(
        None, one_of("ovr", "joint"), N_("Each class against the rest, or one argmax model.")
    )
    class_weight: Any = parameter(
        None,
        ANYTHING,
        N_("'balanced', or weights such as yes=3,no=1."),
        doc='"balanced", or a dictionary of weights by label.',
        flag="--class-weight WEIGHTS",
    )
    max_iter: int | None = parameter(
        None, COUNT, N_("A cap on passes."), flag="--max-passes N", aside=True
    )
    max_updates: int | None = parameter(
        None, COUNT, N_("A cap on updates."), flag="--max-updates N", algorithm=True, aside=True
    )
    random_state: Any = parameter(
        0,
        Range(int, "0..2^32-1", _is_seed),
        N_("The seed of every random choice (default 0)."),
        flag="--seed N",
    )
    n_jobs: int | None = parameter(
        None,
        number(N_("a number of threads, or -1 for all"), bool, kind=int),
        N_("Threads to use (default: all cores)."),
        flag="--jobs N",
        aside=True,
    )
    trace: bool = parameter(False, SWITCH, "Record each update in `trace_`.", flag=None)
    history: bool = parameter(
        False, SWITCH, "Count the errors left after each pass in `history_`.", flag=None
    )
    verbose: int = parameter(0, ANYTHING, "Print a line for each pass.", flag=None, aside=True)


@dataclass(kw_only=True, eq=False, repr=False)
class Ending:
    """How a run ends, and which of its weights are returned. Votes take none of this."""

    goal: str = parameter(
        "auto",
        one_of("auto", "separate", "predict", "fewest-errors"),
        N_("What the model is for. By default: separate with few weights, else predict."),
    )
    keep: str | None = parameter(
        None,
        one_of("last", "pocket", "average", "vote"),
        N_("Which weights to return."),
        algorithm=True,
    )
    intercept_scaling: float = parameter(
        1.0,
        number(N_("from 0 to 1e150"), lambda value: 0 <= value <= 1e150),  # its square is a float
        N_("The constant that each row is given (default 1)."),
        flag="--x0 V",
        algorithm=True,
    )
    streak: int | None = parameter(
        None,
        COUNT,
        N_("Stop after M right rows in a row, not a clean pass."),
        doc="Stop after this many right rows in a row, and not after a clean pass.",
        flag="--streak M",
        algorithm=True,
        aside=True,
    )
    tol: float | str | None = parameter(
        "auto",
        number(N_('"auto", None, or 0 or more'), lambda value: value >= 0, "auto", None),
        N_("Stop once the loss falls by less than this."),
        doc="Stop once the loss falls by less than this. None goes on to a clean pass or a cap, "
        'and "auto" leaves it to the goal.',
        algorithm=True,
        aside=True,
    )
    n_iter_no_change: int = parameter(
        5,
        COUNT,
        N_("Passes without gain before --tol stops (5)."),
        doc="Passes without gain before `tol` stops.",
        flag="--patience N",
        aside=True,
    )
    early_stopping: bool = parameter(
        False, SWITCH, N_("Stop when accuracy on held-out rows stops rising."), algorithm=True
    )
    validation_fraction: float = parameter(
        0.1,
        number(N_("between 0 and 1"), lambda value: 0 < value < 1),
        N_("The share of rows held out (default 0.1)."),
        aside=True,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Primal:
    """What needs w itself."""

    init: str = parameter(
        "zeros",
        one_of("zeros", "random"),
        N_("The start: zeros (default), random, or w then b, such as 1,1,0."),
        doc="The weights to start from.",
        flag="--init START",
        algorithm=True,
        aside=True,
    )
    warm_start: bool = parameter(
        False, SWITCH, "Let `fit` go on from the last model.", flag=None, aside=True
    )
    penalty: str | None = parameter(
        None, one_of("l2", "l1", "elasticnet"), N_("Shrink w."), algorithm=True
    )
    alpha: float = parameter(1e-4, NOT_NEGATIVE, N_("The penalty's strength (default 0.0001)."))
    l1_ratio: float = parameter(
        0.15,
        number(N_("from 0 to 1"), lambda value: 0 <= value <= 1),
        N_("The elastic net's share of l1 (0.15)."),
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Kernels:
    kernel: Any = parameter(
        "linear",
        one_of(*KERNELS, other=callable),
        N_("The kernel; it implies --form dual."),
        doc="x·z; (gamma x·z + coef0)^degree; exp(-gamma |x - z|^2); or X is the Gram matrix. "
        "It may also be a function from two matrices of rows to the matrix of their kernel values.",
    )
    degree: int = parameter(
        3,
        number(
            N_("a whole number from 1 to {most}"), lambda value: 1 <= value <= MAX_DEGREE, kind=int
        ),
        N_("Of (gamma x.z + coef0)^degree (default 3)."),
    )
    gamma: float | str = parameter(
        "scale",
        number(
            N_('"scale", "auto", or above 0'), lambda value: 0 < value < math.inf, "scale", "auto"
        ),
        N_("The kernel's scale (default: from the data)."),
        doc='"scale" is 1 / (columns * X.var()), and "auto" is 1 / columns. Under the goal '
        '"predict", "scale" first standardises uneven columns.',
    )
    coef0: float = parameter(
        1.0,
        number(N_("a finite number"), math.isfinite),
        N_("The polynomial's constant (default 1)."),
    )
    cache_size: float = parameter(
        1024,
        number(N_("0 MB or more"), NOT_NEGATIVE.holds),
        N_("Memory for kernel values (default 1024)."),
        doc="Megabytes for kernel values.",
        flag="--cache-size MB",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Support:
    max_support: int | None = parameter(
        None, COUNT, N_("A cap on support rows."), flag="--max-support N"
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(Support, Kernels, Primal, Ending, Updates):
    """All of them. An estimator's class fixes its form."""

    form: str = parameter(
        "primal", one_of("primal", "dual"), N_("Learn w (primal, default) or alpha (dual).")
    )


PARAMETERS = {each.name: each for each in fields(Parameters)}


def changed(holder: Any) -> list[Field[Any]]:
    """The parameters of an estimator, or of the options, that are not at their defaults."""
    known = vars(holder)
    return [
        each
        for name, each in PARAMETERS.items()
        if known.get(name, each.default) is not each.default
    ]


def check_ranges(holder: Any) -> None:
    for each in changed(holder):
        if not each.metadata["range"].holds(value := getattr(holder, each.name)):
            raise OutOfRange(each, value)


def particular(holder: Any) -> list[str]:
    """The parameters given that spell out an algorithm, and so leave no choice to a goal."""
    given = [each for each in changed(holder) if each.metadata.get("algorithm")]
    return [
        each.name
        for each in given
        if each.default is None or getattr(holder, each.name) != each.default
    ]


def described(kind: Any) -> str:
    """The section Parameters of an estimator's docstring."""
    lines = []
    for each in sorted(fields(kind), key=lambda each: each.name != "goal"):
        about = each.metadata
        choices = ", ".join(f'"{name}"' for name in about["range"].choices if name != "vote")
        values = f"{{{choices}}}" if choices else str(getattr(each.type, "__name__", each.type))
        lines.append(f"{each.name} : {values}, default={each.default!r}")
        text = about.get("doc", re.sub(r" \((default:? [^)]*|[\d.]+)\)", "", about["help"]))
        lines.append(textwrap.indent(textwrap.fill(text, 84), "    "))
    return "\n".join(lines)
