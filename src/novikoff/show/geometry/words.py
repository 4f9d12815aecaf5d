"""Names, numbers and equations as a picture prints them."""

import re
from collections.abc import Sequence

import numpy as np

from novikoff.model.base import Model
from novikoff.model.kernel import Support
from novikoff.model.linear import LinearModel
from novikoff.model.preparation import NumberedNames, Preparation
from novikoff.model.source import Array
from novikoff.model.text import count, number, plain
from novikoff.model.voted import VotedModel
from novikoff.show.summary import MOST_CLASSES, MOST_TERMS, equation

MOST_VALUES = 6
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def short(name: object, most: int = 28) -> str:
    """A name of bounded length. Long names often differ only at the end, so the middle goes."""
    text = plain(name)
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[1 - most // 3 :]}"


def figure(value: float, digits: int = 5) -> str:
    whole = 10 ** max(digits - 1, 4) <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else number(value, digits)).replace("-", "−")


def vector(values: Array, digits: int = 5) -> str:
    shown = [figure(value, digits).replace(",", "") for value in values[:MOST_VALUES].tolist()]
    return f"({', '.join(shown + ['…'] * (len(values) > MOST_VALUES))})"


def label_text(label: object) -> str:
    return str(label).replace("-", "−") if type(label) is int else short(label)


def class_names(classes: Array, preparation: Preparation) -> list[str]:
    """Labels such as 1 or "no" say little without the name of their column."""
    labels = list(map(label_text, classes.tolist()))
    if max(map(len, labels)) > 5:
        return labels
    column = short(preparation.target, 20) if preparation.named and preparation.target else "y"
    return [f"{column} = {label}" for label in labels]


def support_of(model: Model) -> Support | None:
    return getattr(model, "support", None)


def equations_of(model: Model) -> list[str]:
    if isinstance(model, LinearModel):
        return _formulas(model)
    kernel = [] if (support := support_of(model)) is None else [_kernel_formula(support)]
    if not isinstance(model, VotedModel):
        return kernel
    vote = f"A vote among {count(len(model.votes), 'weight vector')}"
    return [vote, *kernel * (model.support.kernel.name != "linear")]


def _formulas(model: LinearModel, digits: int = 5) -> list[str]:
    """The score of each of the first hyperplanes, in the user's units."""
    coef, intercept = model.in_user_units()
    labels = model.classes.tolist()[:MOST_CLASSES]
    titles = ["score"] if len(coef) == 1 else [f"score[{short(label)}]" for label in labels]
    return [
        f"{title} = {_formula(w, b, model.preparation.feature_names, digits)}"
        for title, w, b in zip(titles, coef, intercept, strict=False)
    ]


def _kernel_formula(support: Support) -> str:
    kernel = support.kernel
    gamma = "" if kernel.gamma == 1 else f"{figure(kernel.gamma, 4)} "
    power = str(kernel.degree).translate(RAISED)
    constant = f" {'−+'[kernel.coef0 > 0]} {figure(abs(kernel.coef0), 4)}" if kernel.coef0 else ""
    formula = {
        "linear": "= x·z",
        "poly": f"= ({gamma}x·z{constant}){power}",
        "rbf": f"= exp(−{gamma}|x − z|²)",
        "precomputed": "is precomputed",
    }.get(kernel.name, "is a given function")
    return f"K(x, z) {formula}, with {count(len(support), 'support row')}"


def _formula(w: Array, b: float, names: Sequence[str], digits: int) -> str:
    w, shown = w.copy(), np.argsort(-abs(w), kind="stable")[:MOST_TERMS]
    w[shown] = [float(number(value, digits)) for value in w[shown]]
    # The names go in last, so that no sign in them is taken for arithmetic.
    text = equation(w, float(number(b, digits)), NumberedNames(range(len(w))))

    def name(found: re.Match[str]) -> str:
        given = short(names[int(found[1])])
        return given if given.isidentifier() else f"[{given}]"

    return re.sub(r"x(\d+)", name, text.replace("*", "·").replace("-", "−"))
