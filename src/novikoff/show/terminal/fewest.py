"""The fewest errors of any plane, told in words and as JSON. Rows are numbered as in the file."""

from typing import TYPE_CHECKING, Any

from novikoff.data.source import Array
from novikoff.model.linear import LinearModel
from novikoff.show.terminal.equation import equations
from novikoff.show.terminal.row_names import row_files, row_numbers, row_places
from novikoff.util.language import _, ngettext
from novikoff.util.wording import headed, listed

if TYPE_CHECKING:
    from novikoff.proof.questions.fewest import Fewest

ROWS_LISTED = 20


def bracket(at_least: float, at_most: float, exact: bool, weighted: bool = False) -> str:
    ends = {"low": _amount(at_least), "high": _amount(at_most)}
    if weighted and exact:
        text = _("The best hyperplane gets a weight of exactly {high} wrong.")
    elif weighted:
        text = _("The best hyperplane gets a weight of at least {low} and at most {high} wrong.")
    elif exact:
        text = ngettext(
            "The best hyperplane makes exactly {high} error.",
            "The best hyperplane makes exactly {high} errors.",
            int(at_most),
        )
    else:
        text = ngettext(
            "The best hyperplane makes at least {low} and at most {high} error.",
            "The best hyperplane makes at least {low} and at most {high} errors.",
            int(at_most),
        )
    return text.format(**ends)


def sentence(fewest: "Fewest") -> str:
    weighted = fewest.at_most != len(fewest.rows)
    return bracket(fewest.at_least, fewest.at_most, fewest.exact, weighted)


def facts(fewest: "Fewest", data: Any, classes: Array) -> list[tuple[str, str]]:
    """`data` is a Dataset, or a stream of files."""
    told = [(_("Fewest"), sentence(fewest))]
    if fewest.interrupted:
        told.append(("", _("The search was interrupted. Both ends are proved all the same.")))
    elif not fewest.exact:
        told.append(("", _("Both ends are proved. A larger --budget may bring them closer.")))
    if len(fewest.rows):
        lines = equations(_model(fewest, data, classes), getattr(data, "X", None))
        told += headed(_("Best found"), lines)
        rows = listed(row_places(fewest.rows, data), most=ROWS_LISTED)
        wrong = ngettext("{n:,} row: {rows}", "{n:,} rows: {rows}", len(fewest.rows))
        told.append((_("Its errors"), wrong.format(n=len(fewest.rows), rows=rows)))
    return told


def to_json(fewest: "Fewest", data: Any, classes: Array) -> dict[str, Any]:
    """With the plane in the user's units."""
    coef, intercept = _model(fewest, data, classes).in_user_units()
    if len(coef) == 1:
        coef, intercept = coef[0], intercept[0]
    fields = fewest.to_json() | {"coef": coef, "intercept": intercept}
    files = row_files(fewest.rows, data)
    return fields | {"rows": row_numbers(fewest.rows, data)} | ({"files": files} if files else {})


def _model(fewest: "Fewest", data: Any, classes: Array) -> LinearModel:
    coef, intercept = fewest.plane[:, :-1], fewest.plane[:, -1]
    return LinearModel(
        classes=classes, preparation=data.preparation, coef=coef, intercept=intercept
    )


def _amount(errors: float) -> str:
    return f"{errors:,}" if isinstance(errors, int) else f"{errors:,.9g}"
