"""A certificate that holds: what it proves, and about which reading of the data."""

from typing import Any

from novikoff.data.dataset import Account
from novikoff.proof import NOT_SEPARABLE, ONLY_BY_ROUNDING, SEPARABLE, UNDECIDED
from novikoff.proof.checker import ends_meet
from novikoff.show.terminal.fewest import bracket
from novikoff.util.language import N_, _
from novikoff.util.wording import headed, listed

HOLDS = {
    SEPARABLE: N_("The certificate holds: separable{origin}."),
    NOT_SEPARABLE: N_("The certificate holds: not separable{origin}."),
    ONLY_BY_ROUNDING: N_("The certificate holds: separable only by rounding{origin}."),
    UNDECIDED: N_("The certificate holds: undecided{origin}."),
}


def sentence(claims: dict[str, Any]) -> str:
    origin = "" if claims["fit_intercept"] else _(" (with no intercept)")
    return _(HOLDS[claims["verdict"]]).format(origin=origin)


def facts(claims: dict[str, Any], data: Account, options: dict[str, Any]) -> list[tuple[str, str]]:
    told = []
    if fewest := _fewest(claims):
        told.append((_("Fewest"), bracket(**fewest, weighted="weights" in options)))
    fields = {
        "file": data.name,
        "rows": data.n_rows,
        "features": listed(data.features, most=8),
        "classes": listed(data.classes.tolist(), most=8),
        "label": data.preparation.target,
    }
    if data.preparation.target:
        about = _("{file}: {rows:,} rows; features: {features}; label: {label} ({classes})")
    else:
        about = _("{file}: {rows:,} rows; features: {features}; classes: {classes}")
    told.append((_("Data"), about.format(**fields)))
    if options:
        told.append((_("Read with"), " ".join(map(_as_typed, options, options.values()))))
    return told + headed(_("Rests on"), data.rests_on())


def to_json(claims: dict[str, Any], data: Account, options: dict[str, Any]) -> dict[str, Any]:
    return {
        "valid": True,
        "verdict": claims["verdict"],
        "fault": None,
        "fit_intercept": claims["fit_intercept"],
        "fewest": _fewest(claims),
        "rows": data.n_rows,
        "target": data.preparation.target,
        "classes": data.classes,
        "reading": options | ({"labels": str(options["labels"])} if "labels" in options else {}),
        "rests_on": data.rests_on(),
    }


def _fewest(claims: dict[str, Any]) -> dict[str, Any] | None:
    if "fewest" not in claims:
        return None
    low, high = claims["fewest"]["at_least"], claims["fewest"]["at_most"]
    return {"at_least": low, "at_most": high, "exact": ends_meet(low, high)}


def _as_typed(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name} {value}"
