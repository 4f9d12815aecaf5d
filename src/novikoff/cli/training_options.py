"""The options that say how to train, shared by `fit` and `experiment`."""

from dataclasses import Field, asdict, dataclass, make_dataclass
from typing import TYPE_CHECKING, Any, Literal

from novikoff.cli.option_groups import flags_of, option, switch
from novikoff.errors import InputError
from novikoff.parameters import PARAMETERS, OutOfRange
from novikoff.util.language import _
from novikoff.util.wording import listed, series

if TYPE_CHECKING:
    from novikoff.data.source import Array
    from novikoff.learn.options import Options

NAMED_STARTS = (None, "zeros", "random")
KERNELS_WITH = {"gamma": ("poly", "rbf"), "degree": ("poly",), "coef0": ("poly",)}


def _option(parameter: Field[Any]) -> tuple[str, Any, Any]:
    """As a field of `Flags`. None says that the option was not given."""
    name, about, allowed = parameter.name, parameter.metadata, parameter.metadata["range"]
    if allowed.kind is bool:
        return name, bool, option(about["help"], about.get("flag", ""), parameter.default)
    only_choices = allowed.choices and not flags_of(name, parameter)[1]
    kind = Literal[allowed.choices] if only_choices else allowed.kind
    return name, kind | None, option(about["help"], about.get("flag", ""))


Flags: Any = make_dataclass(
    "Flags", [_option(each) for each in PARAMETERS.values() if each.metadata.get("flag", True)]
)


@dataclass
class Learning(Flags):
    textbook: bool = switch("Classic updates on rows in file order, to a clean pass.")

    @property
    def has_bias(self) -> bool:
        return self.fit_intercept and self.intercept_scaling != 0

    def options(self, data: Any, **more: Any) -> "Options":
        from novikoff.learn.options import Options, two_algorithms

        given = {name: value for name, value in asdict(self).items() if value is not None}
        if self.textbook and self.goal and self.goal != "auto":
            raise InputError(two_algorithms(self.goal, "--textbook"))
        if given.pop("textbook"):
            given = {"order": "cyclic", "tol": None} | given
        if self.init not in NAMED_STARTS:
            del given["init"]
            if self.goal in (None, "auto") and not (self.penalty or self.early_stopping):
                given.setdefault("tol", None)  # a student who gives a start wants its updates
        # These options are for work that is checked by hand.
        given["exact"] = "order" in given or self.init not in NAMED_STARTS
        if not self.has_bias and data.preparation.centres and not data.preparation.scales:
            raise InputError(_("These integers are too large to use without an intercept."))
        if self.kernel:
            given.setdefault("form", "dual")
        for name, kernels in KERNELS_WITH.items():
            if name in given and self.kernel not in kernels:
                needs = _("--{name} needs --kernel {kernels}.")
                raise InputError(needs.format(name=name, kernels=listed(kernels, "or")))
        if self.order and self.order[0].isdigit():
            given["order"] = _positions(self.order, data)
        if self.class_weight not in (None, "balanced"):
            given["class_weight"] = _class_weights(given["class_weight"], data)
        try:
            return Options(**given, **more)
        except OutOfRange as error:
            names, _value = flags_of(error.parameter.name, error.parameter)
            raise InputError(error.naming(names[0])) from None

    def start(self, data: Any) -> "Array | None":
        """The weights that --init spells out, if it does."""
        if self.init is None or self.init in NAMED_STARTS:
            return None
        if self.form == "dual" or self.kernel or self.keep == "vote":
            raise InputError(
                _("The dual and voted forms are sums of updates, so they start from zero.")
            )
        from novikoff.cli.typed import parse_start

        width = data.preparation.n_features
        return parse_start(self.init, width, len(data.classes), self.has_bias)


def _positions(order: str, data: Any) -> list[int]:
    if callable(data.row_numbers):
        raise InputError(_("A given --order needs every row in memory: leave out --stream."))
    places = {str(row): place for place, row in enumerate(data.row_numbers.tolist())}
    try:
        return [places[row] for row in order.replace(",", " ").split()]
    except KeyError as error:
        outside = _(
            "--order names row {row}, but the data is in rows {first} to {last} of its file."
        )
        first, last = data.row_numbers[[0, -1]]
        raise InputError(outside.format(row=error, first=first, last=last)) from None


def _class_weights(text: str, data: Any) -> dict[Any, float]:
    labels = {str(label): label for label in data.classes.tolist()}
    pairs = (pair.rpartition("=")[::2] for pair in text.split(","))
    try:
        return {labels[label.strip()]: float(weight) for label, weight in pairs}
    except (KeyError, ValueError):
        wanted = _("--class-weight is 'balanced', or LABEL=N,... with the labels {labels}.")
        raise InputError(wanted.format(labels=series(labels))) from None
