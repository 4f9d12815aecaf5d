"""Names, numbers and equations as a picture prints them."""

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Matrix
from novikoff.model.base import Model
from novikoff.model.kernel import Support
from novikoff.model.linear import LinearModel
from novikoff.model.voted import VotedModel
from novikoff.show.terminal.alpha import support_of
from novikoff.show.terminal.equation import Notation, equations
from novikoff.util.language import _, ngettext
from novikoff.util.text import number, plain

DIGITS = 5
MOST_VALUES = 6
LONGEST_NAME = 28
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def short(name: object, most: int = LONGEST_NAME) -> str:
    """A name of bounded length. Long names often differ only at the end, so the middle goes."""
    text = plain(name)
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[1 - most // 3 :]}"


def numeral(value: float, digits: int = DIGITS) -> str:
    whole = 10 ** max(digits - 1, 4) <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else number(value, digits)).replace("-", "−")


def vector(values: Array, digits: int = DIGITS, most: int = MOST_VALUES) -> str:
    shown = [numeral(value, digits).replace(",", "") for value in values[:most].tolist()]
    return f"({', '.join(shown + ['…'] * (len(values) > most))})"


def rows_counted(n: int) -> str:
    return ngettext("{n:,} row", "{n:,} rows", n).format(n=n)


def updates_counted(n: int) -> str:
    return ngettext("{n:,} update", "{n:,} updates", n).format(n=n)


def label_text(label: object, most: int = LONGEST_NAME) -> str:
    return str(label).replace("-", "−") if type(label) is int else short(label, most)


def class_names(classes: Array, preparation: Preparation) -> list[str]:
    """Labels such as 1 or "no" say little without the name of their column."""
    labels = list(map(label_text, classes.tolist()))
    if max(map(len, labels)) > 5:
        return labels
    column = short(preparation.target, 20) if preparation.named and preparation.target else "y"
    return [f"{column} = {label}" for label in labels]


def units_notes(preparation: Preparation) -> list[str]:
    """For numbers that are shown as the run saw them, if that is not as the file has them."""
    if preparation.scales is not None:
        return [_("These numbers are in standardized units.")]
    return [_("These numbers are of the centred columns.")] * (preparation.centres is not None)


def digits_needed(model: Model, scores: Array) -> int:
    """Far from the origin, w·x and b nearly cancel, and the usual digits would hide the score."""
    if not isinstance(model, LinearModel) or not (size := abs(scores).max()):
        return DIGITS
    lost = np.log10(max(abs(model.in_user_units()[1]).max() / size, 1.0))
    return int(min(DIGITS + lost, 16))


def equations_of(model: Model, digits: int = DIGITS, rows: Matrix | None = None) -> list[str]:
    """Given the prepared `rows`, a long sum keeps the terms that move their scores most."""
    if isinstance(model, LinearModel):
        return equations(model, rows, Notation("−", "·", digits, short))
    kernel = [] if (support := support_of(model)) is None else [_kernel_formula(support)]
    if not isinstance(model, VotedModel):
        return kernel
    n = len(model.votes)
    vote = ngettext("A vote of {n:,} weight vector", "A vote among {n:,} weight vectors", n)
    return [vote.format(n=n), *kernel * (model.support.kernel.name != "linear")]


def _kernel_formula(support: Support) -> str:
    kernel = support.kernel
    gamma = "" if kernel.gamma == 1 else f"{numeral(kernel.gamma, 4)} "
    power = str(kernel.degree).translate(RAISED)
    constant = f" {'−+'[kernel.coef0 > 0]} {numeral(abs(kernel.coef0), 4)}" if kernel.coef0 else ""
    formula = {
        "linear": "K(x, z) = x·z",
        "poly": f"K(x, z) = ({gamma}x·z{constant}){power}",
        "rbf": f"K(x, z) = exp(−{gamma}|x − z|²)",
        "precomputed": _("K(x, z) is precomputed"),
    }.get(kernel.name, _("K(x, z) is a given function"))
    if kernel.scaling is not None:
        formula = _("{formula} on standardized columns").format(formula=formula)
    return ngettext(
        "{formula}, with {n:,} support row", "{formula}, with {n:,} support rows", len(support)
    ).format(formula=formula, n=len(support))
