"""A separability verdict, told in words. Rows are numbered as in the user's file."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.source import Array
from novikoff.model.linear import LinearModel
from novikoff.model.residue import Residue
from novikoff.proof import NOT_SEPARABLE, ONLY_BY_ROUNDING, SEPARABLE, UNDECIDED
from novikoff.proof.questions.separation import COMPLETE, OVERLAP, QUASI_COMPLETE
from novikoff.proof.separability import Separability
from novikoff.proof.tolerances import TIGHT
from novikoff.show.terminal import fewest as fewest_told
from novikoff.show.terminal.equation import equations
from novikoff.show.terminal.row_names import row_files, row_numbers, row_places
from novikoff.show.terminal.summary import commas, data_facts
from novikoff.show.terminal.verdict_json import (
    column_names,
    in_user_units,
    origin_of_integers,
    shared_point,
    verdict_json,
)
from novikoff.util.language import N_, _, ngettext, pgettext
from novikoff.util.text import number, table_lines
from novikoff.util.wording import clauses, headed, series

WITNESS_ROWS_SHOWN, ROWS_LISTED, VALUES_LISTED = 20, 12, 8
NOTABLE_CHANCE = 1e-3

Facts = list[tuple[str, str]]

# By whether there are two classes, and whether there is a bias.
MODELS = {
    (True, True): N_("hyperplane"),
    (True, False): N_("hyperplane through the origin"),
    (False, True): N_("argmax model"),
    (False, False): N_("argmax model through the origin"),
}
OVERLAPS = {
    (NOT_SEPARABLE, True): N_("the hulls of {a} and {b} share the point ({point})"),
    (NOT_SEPARABLE, False): N_("the cones of {a} and {b} share the point ({point})"),
    (ONLY_BY_ROUNDING, True): N_("the hulls of {a} and {b} all but share the point ({point})"),
    (ONLY_BY_ROUNDING, False): N_("the cones of {a} and {b} all but share the point ({point})"),
}
WEAK_KINDS = {
    COMPLETE: N_("complete separation, so logistic regression has no finite weights"),
    QUASI_COMPLETE: N_("quasi-complete separation, so logistic regression has no finite weights"),
    OVERLAP: N_("none: the classes overlap, so logistic regression has finite weights"),
    UNDECIDED: N_("undecided"),
}


def verdict_sentence(proof: Separability) -> str:
    model = _(MODELS[len(proof.classes) == 2, proof.fit_intercept])
    if proof.verdict == SEPARABLE:
        return _("Separable: one {model} gets every row right.").format(model=model)
    if proof.verdict == UNDECIDED:
        return _(
            "Undecided: the work allowed, or the precision of floats, gave out before a proof."
        )
    if proof.verdict == ONLY_BY_ROUNDING:
        return _(
            "Separable only by rounding: the gap between the classes is no wider than the "
            "rounding of the numbers, so treat them as touching."
        )
    assert proof.witness_rows is not None
    n = len(set(proof.witness_rows.tolist()))
    return ngettext(
        "Not separable: no {model} gets every row right, as {n:,} row can show.",
        "Not separable: no {model} gets every row right, as {n:,} rows can show.",
        n,
    ).format(model=model, n=n)


@dataclass(frozen=True, eq=False)
class Verdict:
    """Everything that `novikoff check` reports."""

    proof: Separability
    data: Any  # a Dataset, or a stream of files
    pairs: bool = False
    weak: bool = False
    fewest: bool = False

    def to_json(self) -> dict[str, Any]:
        return verdict_json(self.proof, self.data, self.pairs, self.weak, self.fewest)

    def headline(self) -> Facts:
        """What is known as soon as the verdict is."""
        proof, caveats = self.proof, [*self.data.rests_on()]
        read = [fact for fact in data_facts(self.data) if fact[1] not in caveats]
        if not proof.fit_intercept and proof.preparation.centres:
            caveats.append(_("The origin is that of the standardized columns."))
        verdict = _("Verdict"), verdict_sentence(proof)
        return [*read, self._classes(), verdict, *headed(_("Rests on"), caveats)]

    def details(self) -> Facts:
        proof, facts = self.proof, []
        if proof.separable:
            facts += self._plane() + self._bound() + self._chance()
        elif proof.margin_bounds and proof.margin_bounds[1] < inf:
            facts.append(
                ("gamma", _("at most {value}").format(value=number(proof.margin_bounds[1], 3)))
            )
        facts += self._overlap() + (self._weak() if self.weak else self._weak_hint())
        if self.fewest:
            facts += fewest_told.facts(proof.fewest, self.data, proof.classes)
        return facts + headed(_("Next"), self._next_steps())

    def tables(self) -> list[str]:
        proof, lines = self.proof, self._witness()
        if len(proof.classes) > 2:
            rest = [(split.label, _(split.verdict)) for split in proof.against_rest]
            lines += ["", *table_lines([_("class"), _("against the rest")], rest)]
            if proof.rationed and any(at.verdict == UNDECIDED for at in proof.against_rest):
                lines.append(_("--thorough goes on with the classes that are undecided."))
        if self.pairs:
            pairs = [(at.label, at.other, _(at.verdict)) for at in proof.pairs]
            lines += ["", *table_lines([_("class"), _("against"), _("verdict")], pairs)]
        return lines

    def _classes(self) -> tuple[str, str]:
        labels = self.proof.classes.tolist()
        two = _("{positive} is positive, {negative} is negative")
        if len(labels) == 2:
            return _("Classes"), two.format(positive=labels[1], negative=labels[0])
        return _("Classes"), commas(labels, 12)

    def _plane(self) -> Facts:
        proof = self.proof
        assert proof.support_rows is not None and proof.geometric_margin is not None
        margin = number(proof.geometric_margin)
        if not proof.widest:
            margin = _("at least {value}").format(value=margin)
        if proof.preparation.scales is not None:
            margin = _("{value} in standardized units").format(value=margin)
        title = _("Widest") if proof.widest else _("Plane")
        facts = [*self._equations(title, proof.coef, proof.intercept), (_("Margin"), margin)]
        rows, n = self._some(proof.support_rows), proof.n_near
        if not proof.widest and proof.rationed:  # the nearest rows of a rough plane mean little
            return facts
        if not proof.widest:
            return [*facts, (_("Nearest"), _("at about that margin, {rows}").format(rows=rows))]
        facts.append((_("Touching"), rows))
        if n != len(proof.support_rows):
            facts.append(("", _("{n:,} rows in all lie within 0.1% of the margin").format(n=n)))
        return facts

    def _bound(self) -> Facts:
        proof = self.proof
        assert proof.margin_bounds and proof.mistake_bound is not None
        (low, high), bound = proof.margin_bounds, proof.mistake_bound
        figures = "R = {radius}, gamma = {low}"
        if high > low * (1 + TIGHT):
            figures = _("R = {radius}, gamma between {low} and {high}")
        figures = figures.format(
            radius=number(proof.radius), low=number(low, 7), high=number(high, 7)
        )
        updates = f"{bound:,.0f}" if 1e6 <= bound < 1e15 else number(bound, 7)
        limit = _("a run from zero makes at most (R/gamma)^2 = {n} updates").format(n=updates)
        facts = [("Novikoff", figures), (_("Bound"), limit)]
        if origin_of_integers(proof) is not None:
            facts.append(("", _("R and gamma are for the large integers less their origin.")))
        return facts

    def _chance(self) -> Facts:
        proof = self.proof
        if proof.chance < NOTABLE_CHANCE:
            return []
        if len(proof.classes) > 2:
            text = _(
                "{n:,} rows are too few for {columns} and {k:,} classes: "
                "up to {share}% of random labellings separate too"
            )
        else:
            text = _(
                "with only {n:,} rows for {columns}, "
                "up to {share}% of random labellings separate too"
            )
        width, share = proof.n_features, number(100 * proof.chance, 3)
        columns = ngettext("{n:,} column", "{n:,} columns", width).format(n=width)
        text = text.format(n=proof.n_rows, columns=columns, k=len(proof.classes), share=share)
        return [(_("Chance"), text)]

    def _overlap(self) -> Facts:
        proof = self.proof
        if (point := shared_point(proof)) is None:
            return []
        assert proof.witness_labels is not None and proof.witness_rivals is not None
        a, b = np.union1d(proof.witness_labels, proof.witness_rivals).tolist()
        if (rows := getattr(self.data, "X", None)) is not None:
            witness = proof.preparation.values_in_user_units(rows[proof.witness_rows])
            point = Residue(witness).of_point(point)
        # Of many columns, such as words, those that are not zero tell what the point is.
        columns = np.arange(len(point)) if len(point) <= VALUES_LISTED else np.flatnonzero(point)
        shown = columns[:VALUES_LISTED]
        names = zip(column_names(proof, shown), point[shown], strict=True)
        values = [f"{name} = {number(value, 6)}" for name, value in names]
        values += ["..."] * (len(shown) < len(point))
        text = _(OVERLAPS[proof.verdict, proof.fit_intercept])
        return [(_("Overlap"), text.format(a=a, b=b, point=clauses(*values)))]

    def _next_steps(self) -> list[str]:
        proof, steps = self.proof, []
        if proof.verdict == NOT_SEPARABLE:
            if not self.weak and proof.weak_if_cheap is None:
                steps.append(_("--weak looks for columns that make logistic regression diverge."))
            if not self.fewest:
                steps.append(_("--fewest tells how many rows stand in the way."))
            steps.append(_("novikoff suspects ranks the labels that are likely to be wrong."))
        if proof.separable and proof.rationed:
            low, high = proof.margin_bounds or (0, 0)
            if not proof.widest or high > low * (1 + TIGHT):
                steps.append(_("--thorough spends longer on the margins."))
        return steps

    def _witness(self) -> list[str]:
        proof = self.proof
        rows, weights, labels = proof.witness_rows, proof.witness_weights, proof.witness_labels
        if rows is None or weights is None or labels is None or proof.witness_rivals is None:
            return []
        shown = slice(WITNESS_ROWS_SHOWN)
        columns: dict[str, list[Any]] = {}
        if files := row_files(rows[shown], self.data):
            columns[_("file")] = files
        columns |= {
            _("row"): row_numbers(rows[shown], self.data),
            _("label"): labels[shown].tolist(),
        }
        if proof.shared_point is None:
            columns[_("against")] = proof.witness_rivals[shown].tolist()
        columns[pgettext("of a witness", "weight")] = [number(share, 4) for share in weights[shown]]
        hidden = len(rows) - WITNESS_ROWS_SHOWN
        return [
            "",
            _("The rows in conflict, heaviest first:"),
            *table_lines(list(columns), zip(*columns.values(), strict=True)),
            *[_("... and {n:,} more, which --json lists").format(n=hidden)] * (hidden > 0),
        ]

    def _weak(self) -> Facts:
        weak = self.proof.weak
        facts = [(_("Weak"), _(WEAK_KINDS[weak.kind]))]
        if weak.coef is None:
            return facts
        names = column_names(self.proof, weak.columns)
        if weak.kind == COMPLETE:
            enough = _("any weight can diverge, and these are enough to separate: {names}")
            columns = enough.format(names=commas(names, 30))
        else:
            columns = _("the weights that diverge: {names}").format(names=series(names))
        facts.append((_("Columns"), columns))
        facts += self._equations(_("Weak plane"), weak.coef, weak.intercept)
        return facts + [(_("Off it"), self._some(weak.rows))] * (len(weak.rows) < self.proof.n_rows)

    def _weak_hint(self) -> Facts:
        if self.proof.verdict != NOT_SEPARABLE:
            return []
        weak = self.proof.weak_if_cheap
        if weak is None or weak.kind != QUASI_COMPLETE:
            return []
        hint = _(
            "quasi-complete separation in {names}, so logistic regression has no finite weights; "
            "--weak tells more"
        )
        return [(_("Weak"), hint.format(names=commas(column_names(self.proof, weak.columns))))]

    def _equations(self, title: str, coef: Any, intercept: Any) -> Facts:
        coef, intercept = in_user_units(self.proof, coef, intercept)
        plain = replace(self.proof.preparation, centres=None, scales=None)
        if (origin := origin_of_integers(self.proof)) is not None:
            moved = zip(plain.feature_names, origin, strict=True)
            names = [f"{name} {'-+'[at < 0]} {abs(at)}" if at else name for name, at in moved]
            plain = Preparation.plain(len(names), names)
        model = LinearModel(
            classes=self.proof.classes, preparation=plain, coef=coef, intercept=intercept
        )
        rows = getattr(self.data, "X", None)
        if rows is not None and origin is None:
            rows = self.proof.preparation.values_in_user_units(rows)
        return headed(title, equations(model, rows))

    def _some(self, rows: Array) -> str:
        places = commas(row_places(rows[: ROWS_LISTED + 1], self.data), ROWS_LISTED)
        text = ngettext("{n:,} row: {rows}", "{n:,} rows: {rows}", len(rows))
        return text.format(n=len(rows), rows=places)
