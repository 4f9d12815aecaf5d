"""A certificate that holds: what it proves, and about which reading of the data."""

from collections.abc import Iterator
from typing import Any

from novikoff.data.dataset import Account
from novikoff.proof.checker import ends_meet
from novikoff.show.results.fewest import bracket
from novikoff.util.facts import Fact
from novikoff.util.language import _
from novikoff.util.wording import listed


def certificate_summary(
    claims: dict[str, Any], data: Account, options: dict[str, Any], typed: list[str]
) -> Iterator[Fact]:
    """`options` are those that the data was read with, and `typed` the same as flags."""
    verdict, fit_intercept = claims["verdict"], claims["fit_intercept"]
    origin = "" if fit_intercept else _(" (with no intercept)")
    holds = _("The certificate holds: {verdict}{origin}.").format(verdict=_(verdict), origin=origin)
    yield Fact("", holds, valid=True, verdict=verdict, fault=None, fit_intercept=fit_intercept)
    yield Fact(fewest=None)
    if "fewest" in claims:
        low, high = claims["fewest"]["at_least"], claims["fewest"]["at_most"]
        ends = {"at_least": low, "at_most": high, "exact": ends_meet(low, high)}
        yield Fact(_("Fewest"), bracket(**ends, weighted="weights" in options), fewest=ends)
    about = _("{file}: {rows:,} rows; features: {features}; classes: {classes}")
    if target := data.preparation.target:
        about = _("{file}: {rows:,} rows; features: {features}; label: {label} ({classes})")
    features, classes = listed(data.features, most=8), listed(data.classes.tolist(), most=8)
    about = about.format(
        file=data.name, rows=data.n_rows, features=features, classes=classes, label=target
    )
    yield Fact(_("Data"), about, rows=data.n_rows, target=target, classes=data.classes)
    yield Fact(_("Read with"), *[" ".join(typed)] * bool(typed), reading=options)
    yield Fact(_("Rests on"), *data.rests_on(), rests_on=data.rests_on())
